package agentcore

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// catalogueState is what the local manager last described.
type catalogueState struct {
	capacities map[string]agent.Capacity
	// names has their keys, in the order of the description.
	names       []string
	describedAt time.Time
	// demands is by cluster. A change in it alone sends no catalogue.
	demands map[string]demand
	// triedAt is the end of the latest description, and failure its error. None has succeeded since failingSince.
	triedAt, failingSince time.Time
	failure               error
	// wanted says that the broker asks for a new description, and outdated that a submission has shown the need for one.
	wanted, outdated bool
	// mustSend says that the broker needs the catalogue, and sentAt when it last went.
	mustSend bool
	sentAt   time.Time
}

// tried reports whether any description has come back.
func (c *catalogueState) tried() bool { return c.capacities != nil || c.failure != nil }

func (a *Agent) described(described []agent.Capacity, err error) {
	a.callEnded()
	c := &a.catalogue
	if c.failure == nil {
		c.failingSince = a.now
	}
	c.triedAt, c.failure, c.outdated = a.now, err, false
	if err != nil {
		return
	}
	capacities := make(map[string]agent.Capacity, len(described))
	c.names = nil
	for _, capacity := range described {
		capacities[capacity.Cluster], c.names = capacity, append(c.names, capacity.Cluster)
	}
	if a.pace.QuietDescribe > 0 || !reflect.DeepEqual(capacities, c.capacities) || a.now.Sub(c.sentAt) >= a.offerLifetime()/3 {
		c.mustSend, a.link.reportNow = true, true
	}
	if c.demands == nil {
		c.demands = map[string]demand{}
	}
	c.capacities, c.describedAt = capacities, a.now
	for _, capacity := range described {
		a.sampleLoad(capacity)
		if a.reprice(capacity.Cluster) {
			c.mustSend, a.link.reportNow = true, true
		}
	}
}

// offerLifetime lets offers outlast a few failed descriptions or reports, once the next is due.
func (a *Agent) offerLifetime() time.Duration {
	return max(6*a.pace.Describe, 6*a.pace.IdleReport, time.Minute)
}

// offersLeft is how much longer the latest description can be sold from.
func (a *Agent) offersLeft() time.Duration {
	if a.catalogue.capacities == nil {
		return 0
	}
	return max(a.pace.QuietDescribe+a.offerLifetime()-a.now.Sub(a.catalogue.describedAt), 0)
}

// catalogueToSend gives the catalogue for a report, if that needs one.
func (a *Agent) catalogueToSend() *wire.Catalogue {
	c := &a.catalogue
	if !c.mustSend || a.offersLeft() == 0 {
		return nil
	}
	c.mustSend, c.sentAt = false, a.now
	catalogue := &wire.Catalogue{
		Manager:       string(a.site.Manager),
		Allow:         a.site.Allow,
		Owner:         a.site.Owner,
		Allocation:    a.site.Allocation,
		Data:          slices.Sorted(maps.Keys(a.site.Data)),
		Detached:      a.site.SSH != "",
		CannotConfine: a.confinement.Lack,
		NoShells:      a.site.NoShells,
		Bandwidth:     a.site.Bandwidth,
		MaxCores:      a.site.Limits.Cores,
		MaxJobs:       a.maxJobs(),
		MaxQueued:     a.site.Limits.QueuedLeases,
	}
	for _, name := range c.names {
		if cluster, known := a.cluster(name); known {
			capacity, billing := c.capacities[name], a.billingTerms(name)
			catalogue.Offers = append(catalogue.Offers, market.Offer{
				Cluster:     name,
				Price:       a.pricesOf(name).Price(a.now),
				Later:       a.pricesOf(name).Later(a.now),
				GPUPrice:    cluster.GPUPrice,
				Auction:     cluster.Tariff.Auction.Duration(),
				Premiums:    a.site.Premiums,
				LatePenalty: a.site.LatePenalty,
				Speed:       cluster.Speed,
				NodeSize:    capacity.NodeSize,
				Nodes:       capacity.Nodes,
				Load:        a.expectedLoad(name),
				// A lease reaches the agent only in the answer to its next report.
				StartDelay:  a.pace.IdleReport + a.site.Poll.Duration() + capacity.StartDelay,
				MaxPaid:     a.maxPaid(capacity),
				MaxNodes:    capacity.MaxNodes,
				CoresOnly:   capacity.CoresOnly,
				WholeNodes:  billing.WholeNodes,
				CoreStep:    billing.CoreStep,
				Weights:     billing.Weights,
				Corrections: billing.Corrections,
				Overhead:    billing.Overhead,
				TiedGPUs:    capacity.TiedGPUs,
				GPUType:     cmp.Or(capacity.GPUType, cluster.GPUType),
				KeptForGPUs: capacity.KeptForGPUs,
				CoreMemory:  capacity.CoreMemory,
				Labels:      cluster.Labels,
				Classes:     capacity.Classes,
				Reserves:    capacity.Reserves,
				Lifetime:    a.offersLeft(),
			})
		}
	}
	if a.pace.QuietDescribe > 0 {
		catalogue.Refresh, catalogue.Age = a.pace.Describe, a.now.Sub(c.describedAt)
	}
	return catalogue
}

// maxPaid is the longest lease that the site sells on a cluster. Zero is no limit.
func (a *Agent) maxPaid(capacity agent.Capacity) time.Duration {
	limit := a.site.Limits.Walltime.Duration()
	queue := capacity.MaxWalltime - margin(capacity)
	if capacity.MaxWalltime > 0 && (limit == 0 || queue < limit) {
		return queue
	}
	return limit
}

// margin is what a job's walltime adds to the paid time, so that the worker can
// start, and end its tasks, before the manager kills it.
func margin(capacity agent.Capacity) time.Duration {
	const usual = 30 * time.Second
	if capacity.MaxWalltime > 0 {
		return min(usual, capacity.MaxWalltime/4)
	}
	return usual
}

// cluster gives the settings of what an offer or a lease names, under that name.
func (a *Agent) cluster(name string) (sites.Cluster, bool) {
	cluster, known := a.site.Cluster(name)
	cluster.Name = name
	return cluster, known
}
