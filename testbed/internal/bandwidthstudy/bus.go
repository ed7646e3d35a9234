package bandwidthstudy

import (
	"time"

	"github.com/gridbroker/gridbroker/testbed/internal/elastic"
	"github.com/gridbroker/gridbroker/units"
)

// buses models the nodes' memory buses. A job is slowed by the penalty of its most loaded node.
type buses struct {
	// bandwidth is what each node has, and demand what each is asked for.
	bandwidth units.Bandwidth
	demand    []units.Bandwidth
	// jobs, shares and worst are indexed by job. worst is the highest penalty that the job has met.
	jobs   []job
	shares [][]elastic.Share
	worst  []units.Slowdown
}

func newBuses(nodes int, bandwidth units.Bandwidth, jobs []job) *buses {
	return &buses{
		bandwidth: bandwidth, demand: make([]units.Bandwidth, nodes),
		jobs: jobs, shares: make([][]elastic.Share, len(jobs)), worst: make([]units.Slowdown, len(jobs)),
	}
}

func (b *buses) Start(_ time.Duration, job int, on []elastic.Share) {
	b.shares[job] = on
	b.add(on, b.jobs[job].bandwidth)
}

func (b *buses) Stop(_ time.Duration, job int) { b.add(b.shares[job], -b.jobs[job].bandwidth) }

func (b *buses) Pace(job int) float64 {
	penalty := units.Slowdown(1)
	for _, share := range b.shares[job] {
		penalty = max(penalty, b.bandwidth.Penalty(b.demand[share.Node]))
	}
	b.worst[job] = max(b.worst[job], penalty)
	return 1 / float64(penalty)
}

func (b *buses) add(on []elastic.Share, perCore units.Bandwidth) {
	for _, share := range on {
		b.demand[share.Node] += perCore * units.Bandwidth(share.Cores)
	}
}
