package agentcore

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// billedAgent sells nodes of 8 cores, whose manager bills 2 units a core and 10 a GPU, and takes 5 jobs.
func billedAgent(cluster sites.Cluster) *Agent {
	cluster.Name, cluster.Speed, cluster.Price = "c", 1, units.Credit
	a := New(time.Unix(1_800_000_000, 0), Options{Site: sites.Site{Manager: sites.Slurm, Clusters: []sites.Cluster{cluster}}, Pace: testPace()})
	a.described([]agent.Capacity{{
		Cluster: "c", NodeSize: units.Resources{Cores: 8}, Weights: &market.Weights{Core: 2, GPU: 10, Factor: 1}, Overhead: 4 * time.Second, MaxJobs: 5,
	}}, nil)
	return a
}

// bill has a lease of one core end after a minute, and gives its record.
func (a *Agent) bill(usage agent.Usage) wire.Record {
	terms := wire.Terms{Cluster: "c", Slots: 1}
	terms.Program.Resources.Cores = 1
	l := newLease("a", record.Contract{Terms: terms})
	l.elapsed, l.workerEnd = time.Minute, &wire.End{}
	l.bill.update([]agent.JobStatus{{ID: "1", State: agent.JobEnded, Usage: &usage}})
	a.learnBilling(l)
	return *a.record(l)
}

func TestOffersFollowTheManagersRecords(t *testing.T) {
	for name, c := range map[string]struct {
		cluster sites.Cluster
		usage   agent.Usage
		// The record has billed, which a later lease of one core is offered too. One of 8 cores is offered full.
		billed, full float64
	}{
		"as foreseen":            {sites.Cluster{DefaultPrice: true}, agent.Usage{Cores: 1, Units: 2}, 2, 16},
		"no units told":          {sites.Cluster{DefaultPrice: true}, agent.Usage{}, 2, 16},
		"dearer":                 {sites.Cluster{DefaultPrice: true}, agent.Usage{Cores: 1, Units: 6}, 6, 48},
		"a whole node":           {sites.Cluster{DefaultPrice: true}, agent.Usage{Cores: 8, Units: 16}, 16, 16},
		"a price":                {sites.Cluster{}, agent.Usage{Cores: 1, Units: 6}, 1, 8},
		"a price, a whole node":  {sites.Cluster{}, agent.Usage{Cores: 8, Units: 16}, 8, 8},
		"a price for GPUs alone": {sites.Cluster{DefaultPrice: true, GPUPrice: units.Credit}, agent.Usage{Cores: 1, Units: 2}, 1, 8},
	} {
		a := billedAgent(c.cluster)
		record, offer := a.bill(c.usage), a.catalogueToSend().Offers[0]
		offered := func(cores int) float64 { return offer.Billed(offer.Takes(units.Resources{Cores: cores}, 0), 1) }
		if record.Billed != c.billed || offered(1) != c.billed || offered(8) != c.full || offer.Check() != nil {
			t.Errorf("%s: the record is %+v, and the offer %+v", name, record, offer)
		}
	}
}

func TestTheOverheadFollowsASlowProlog(t *testing.T) {
	a := billedAgent(sites.Cluster{})
	a.catalogueToSend()
	a.bill(agent.Usage{Elapsed: 100 * time.Second})
	if got := a.catalogueToSend().Offers[0].Overhead; got != 41*time.Second {
		t.Errorf("after a slow start, the overhead is %s", got)
	}
	for range 10 {
		a.bill(agent.Usage{Elapsed: time.Minute})
	}
	if got := a.catalogueToSend().Offers[0].Overhead; got != 4*time.Second {
		t.Errorf("after quick starts, the overhead is %s", got)
	}
}

func TestTheManagersLimitOnJobsIsOffered(t *testing.T) {
	if got := billedAgent(sites.Cluster{}).catalogueToSend().MaxJobs; got != 5 {
		t.Errorf("it takes %d jobs", got)
	}
}
