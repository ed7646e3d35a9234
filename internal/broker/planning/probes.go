package planning

import (
	"math"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

// speedDoubt is the deviation of a pool's speed for this program, once so many more tasks have run there.
func (p *planner) speedDoubt(pl *pool, more int) float64 {
	runs, scatter := p.model.RunsOn(pl.name)+float64(more), max(p.scatter, 0.01)
	return p.claimDoubt / math.Sqrt(1+runs*p.claimDoubt*p.claimDoubt/(scatter*scatter))
}

// probes gives single tasks to run on the clusters that may prove cheaper than those of a plan.
// A program can be much quicker on one cluster than its claim says, and only a try can show that.
// The tasks have to run somewhere, so a probe costs only the difference in price.
func (plan *stagePlan) probes(drafts []draft) (probes []draft) {
	const tasksPerProbe, mostPerPool, hope, settled = 8, 12, 1.5, 0.5
	// Where claims have proved this close, tries would cost more than they find.
	const leastDoubt = 0.11
	p := plan.by
	if !p.Capped && p.Optimize != api.OptimizeCost || p.unknown || len(p.pools) < 2 || p.claimDoubt < leastDoubt {
		return nil
	}
	var usualPrice credits
	for _, l := range plan.loads {
		usualPrice += p.pools[l.pool].workPrice() * float64(l.tasks) / float64(p.Unstarted.Len())
	}
	underWay, busyLeases := make([]int, len(p.pools)), map[int]bool{}
	for _, d := range drafts {
		if d.state != started {
			underWay[d.pool] += d.slots
		}
		busyLeases[d.node] = busyLeases[d.node] || d.state == queued
	}
	for i, pl := range p.pools {
		underWay[i] += pl.running
	}
	left, k := p.Unstarted.Len()/tasksPerProbe, len(p.kinds)-1
	perPool := min(math.Sqrt(float64(left)), mostPerPool)
	for _, i := range p.cheapestFirst() {
		pl, task := p.pools[i], p.times[k][i]
		if !task.fits || pl.needsWholeLeases || pl.workPrice()*math.Exp(-hope*p.speedDoubt(pl, 0)) >= usualPrice {
			continue
		}
		wanted := min(min(int(perPool-p.model.RunsOn(pl.name)), pl.slots())-underWay[i], left-len(probes))
		// A probe that is still queued keeps its place.
		for _, state := range []slotState{queued, vacant} {
			for _, g := range pl.groups {
				for _, s := range g.seats {
					if g.state != state || wanted <= 0 || g.ready > max(task.expected/2, 2*time.Minute) || p.speedDoubt(pl, underWay[i]) < settled*p.claimDoubt {
						break
					}
					if state == queued && busyLeases[s.node] {
						continue
					}
					d := draft{pool: i, slots: 1, state: state, node: s.node, until: s.until, ready: g.ready, end: fromSeconds(g.start) + task.expected, counts: make([]int, len(p.kinds)), longestTask: task}
					d.counts[k], wanted, underWay[i] = 1, wanted-1, underWay[i]+1
					probes = append(probes, d)
				}
			}
		}
	}
	return probes
}
