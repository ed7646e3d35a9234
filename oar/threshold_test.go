package oar

import (
	"maps"
	"slices"
	"testing"

	"github.com/gridbroker/gridbroker/oar/internal/selection"
	"github.com/gridbroker/gridbroker/oar/topology"
	"github.com/gridbroker/gridbroker/units"
)

// useBandwidth gives a trial unlike buses, and jobs that ask for them.
func (r *trial) useBandwidth(selector Selector) {
	r.hungry = true
	r.options.Selector, r.options.Penalty = selector, r.oneIn(2)
	if selector == MC1x1 || selector == MC1x1Inc {
		r.options.Topology = &topology.Spec{Kind: topology.Torus, Width: len(r.options.Nodes), Height: 1}
	}
	for i := range r.options.Nodes {
		node := &r.options.Nodes[i]
		node.Size.Bandwidth, node.Size.Disk = units.Bandwidth(2000+1000*r.random.IntN(3))*units.MBps, 8*units.GiB
		node.Speed = float64(1 + r.random.IntN(2))
	}
	r.manager = mustNew(r.T, r.options)
}

func (r *trial) askForBandwidth(job *Job) {
	each := units.Resources{Bandwidth: units.Bandwidth(r.random.IntN(6)) * 400 * units.MBps, Disk: units.Bytes(r.random.IntN(3)) * units.GiB}
	job.Threshold = []units.Slowdown{0, 1, 1.1, 1.2, 2}[r.random.IntN(5)]
	if job.Cores > 0 {
		job.Cores, job.PerCore = (job.Cores+1)/2, each
	} else {
		job.PerNode = job.PerNode.Plus(each)
	}
	for i := range job.Alternatives {
		job.Alternatives[i].PerCore = each
	}
}

// held is what a process has of the node at an index of its booking.
func (p *process) held(i int) units.Resources {
	held := p.Job.PerNode.Plus(p.Job.PerCore.Times(p.Cores[i]))
	held.Cores = p.Cores[i]
	return held
}

// checkPenalties works them out from the trial's own record, and counts the jobs that are slowed.
func (r *trial) checkPenalties() (slowed int) {
	demand, users, has := map[string]units.Bandwidth{}, map[string]int{}, map[string]units.Bandwidth{}
	for _, p := range r.begun {
		for i, node := range p.Nodes {
			if asked := p.held(i).Bandwidth; asked > 0 && !p.stopped {
				demand[node] += asked
				users[node]++
			}
		}
	}
	for _, node := range r.options.Nodes {
		name := node.Name
		has[name] = node.Size.Bandwidth
		r.require(r.manager.Demand(name) == demand[name], "node %s is asked for %v, not %v", name, demand[name], r.manager.Demand(name))
		r.require(r.options.Penalty || users[name] < 2 || demand[name] <= has[name], "the jobs of node %s slow each other", name)
	}
	for id, p := range r.begun {
		penalty := units.Slowdown(1)
		for i, node := range p.Nodes {
			if p.held(i).Bandwidth > 0 && !p.stopped {
				penalty = max(penalty, units.Slowdown(demand[node])/units.Slowdown(has[node]))
			}
		}
		r.require(p.Job.Threshold == 0 || penalty <= p.Job.Threshold, "%s: %+v is slowed by %v", r.options.Selector, p.Booking, penalty)
		r.require(r.manager.Penalty(id) == penalty, "job %s is slowed by %v, not %v", id, penalty, r.manager.Penalty(id))
		if penalty > 1 && p.Job.Threshold > 0 {
			slowed++
		}
	}
	return slowed
}

// restart hands the running jobs to a new manager, and forgets those that wait.
func (r *trial) restart() {
	r.manager = mustNew(r.T, r.options)
	for node, away := range r.away {
		r.setAway(node, away)
	}
	for _, id := range slices.Sorted(maps.Keys(r.begun)) {
		r.require(r.manager.Adopt(r.begun[id].Booking) == nil, "job %s is not adopted", id)
	}
	clear(r.waiting)
}

func TestNoPenaltyExceedsItsThreshold(t *testing.T) {
	others := selection.Names()
	for _, policy := range []Policy{FCFS, EASY, Conservative, MPFS, Gang} {
		slowed := 0
		for seed := range uint64(2 * seeds) {
			r, selector := newTrial(t, seed, policy), LessConsume
			if seed >= seeds {
				selector = Selector(others[int(seed)%len(others)])
			}
			r.useBandwidth(selector)
			r.rough, r.reserves = !r.oneIn(3), policy != Gang && r.oneIn(2)
			r.play(func() {
				slowed += r.checkPenalties()
				if policy != Gang && r.oneIn(40) {
					r.restart()
				}
			})
		}
		if slowed == 0 {
			t.Errorf("under %s no job with a threshold was ever slowed", policy)
		}
	}
}

func TestPromisesHoldWhenBandwidthCounts(t *testing.T) {
	for seed := range uint64(seeds) {
		r := newTrial(t, seed, Conservative)
		r.useBandwidth(LessConsume)
		r.play(func() { r.notePromises(len(r.waiting)) })
		r = newTrial(t, seed, EASY)
		r.useBandwidth(LessConsume)
		r.play(func() { r.notePromises(1) })
	}
}
