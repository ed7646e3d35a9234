package agentcore

import (
	"time"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/predict/forecast"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// demandPeriod is the step of a load forecast.
const demandPeriod = 10 * time.Minute

// demand is the history of one cluster's load, as the mean of each period.
type demand struct {
	past forecast.Series
	// The period that began at since has had this many samples, with this sum.
	since   time.Time
	samples int
	sum     float64
}

func (d *demand) sample(now time.Time, load float64) {
	if d.samples == 0 || now.Sub(d.since) >= demandPeriod {
		*d = demand{past: d.series(), since: now}
	}
	d.samples, d.sum = d.samples+1, d.sum+load
}

// series ends with the present period, as far as it has gone.
func (d *demand) series() forecast.Series {
	series := d.past
	if d.samples > 0 {
		series.Add(d.sum / float64(d.samples))
	}
	return series
}

// expectedLoad forecasts a cluster's load, as [market.Offer.Load] has it.
func (a *Agent) expectedLoad(cluster string) float64 {
	d := a.catalogue.demands[cluster]
	series := d.series()
	load, _ := series.Next()
	return min(max(load, 0), market.MaxLoad)
}

// sampleLoad takes note of a cluster's load, unless all its nodes are down.
func (a *Agent) sampleLoad(capacity agent.Capacity) {
	cores := len(capacity.Nodes) * capacity.NodeSize.Cores
	if cores <= 0 {
		return
	}
	wanted := 0
	for _, node := range capacity.Nodes {
		wanted += node.BusyCores(capacity.NodeSize)
	}
	for _, l := range a.leases {
		if terms := &l.contract.Terms; terms.Cluster == capacity.Cluster && (l.wanted() || l.claim == claimedByWorker && !l.over()) {
			wanted += a.cores(*terms)
		}
	}
	d := a.catalogue.demands[capacity.Cluster]
	d.sample(a.now, float64(wanted)/float64(cores))
	a.catalogue.demands[capacity.Cluster] = d
}
