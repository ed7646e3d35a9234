package stages

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/ga"
)

// A relaxation holds what is true of every schedule of a graph.
type relaxation struct {
	*planner
	// No stage could start before its head, start a task before its first, or
	// end less than its tail before the plan does.
	heads, firsts, tails []float64
	// speeds weighs a core of each pool. Any weights give a valid bound, and true speeds a close one.
	speeds   []float64
	works    []float64 // by stage, the least weighed core-time
	end      float64   // before which no plan ends
	arrivals []arrival // of all pools, earliest first
}

// bound gives the value of a schedule that the goal minimises, and a lower bound on it.
func (r *relaxation) bound(goal ga.Goal, o outcome) (value, bound float64) {
	switch {
	case goal.Objective == ga.Time && within(o.cost, goal.Budget):
		return o.end, r.leastEnd(goal.Budget)
	case goal.Objective == ga.Time:
		return o.running, r.leastCost(math.Inf(1))
	case !within(o.end, goal.Deadline):
		return o.end, r.end
	case goal.Objective == ga.Balanced:
		return o.running, r.leastCost(o.end)
	}
	return o.running, r.leastCost(goal.Deadline)
}

func (p *planner) relax() *relaxation {
	n := len(p.Stages)
	r := &relaxation{planner: p, heads: make([]float64, n), firsts: make([]float64, n), tails: make([]float64, n)}
	r.arrivals = arrivals(p.Pools)
	r.findSpeeds()
	for stage := range n {
		r.works = append(r.works, r.leastWork(stage, r.speeds, math.Inf(1)))
	}
	r.findTails()
	r.findHeads()
	for pivot := range n {
		var later, earlier []int
		for stage := range n {
			if r.firsts[stage] >= r.firsts[pivot] {
				later = append(later, stage)
			}
			if r.tails[stage] >= r.tails[pivot] {
				earlier = append(earlier, stage)
			}
		}
		r.end = max(r.end, r.areaEnd(later), r.areaEnd(earlier)+r.tails[pivot])
	}
	return r
}

// findSpeeds compares each pool's core-time with the least, over all the tasks that it can run.
func (r *relaxation) findSpeeds() {
	r.speeds = make([]float64, len(r.Pools))
	spent := make([]float64, len(r.Pools))
	for stage := range r.Stages {
		f := r.cheapest(stage)
		for _, b := range f.bags {
			least := math.Inf(1)
			for _, pool := range b.hosts {
				least = min(least, b.coreTime(f, pool))
			}
			for _, pool := range b.hosts {
				r.speeds[pool] += least
				spent[pool] += b.coreTime(f, pool)
			}
		}
	}
	for pool := range r.speeds {
		if spent[pool] > 0 {
			r.speeds[pool] /= spent[pool]
		}
	}
}

func (b *bag) coreTime(f *form, pool int) float64 {
	return float64(b.tasks) * float64(f.Widths[pool]) * b.times[pool]
}

// findTails follows the critical path backwards, with every core free at once.
func (r *relaxation) findTails() {
	for pool, idle := range r.idle {
		r.gantts[pool] = append(r.gantts[pool][:0], step{free: idle.cores()})
	}
	for _, stage := range slices.Backward(r.ranked) {
		if before := r.Stages[stage].After; len(before) > 0 {
			tail := r.tails[stage] + r.endAlone(stage, 0)
			for _, earlier := range before {
				r.tails[earlier] = max(r.tails[earlier], tail)
			}
		}
	}
}

// findHeads follows the critical path forwards. A stage also waits for the area of all before it.
func (r *relaxation) findHeads() {
	r.clearGantts()
	ends, ancestors := make([]float64, len(r.Stages)), make([][]int, len(r.Stages))
	for _, stage := range r.ranked {
		head, all := r.Stages[stage].NotBefore, []int(nil)
		for _, before := range r.Stages[stage].After {
			head, all = max(head, ends[before]), append(append(all, before), ancestors[before]...)
		}
		slices.Sort(all)
		ancestors[stage] = slices.Compact(all)
		r.heads[stage] = max(head, r.areaEnd(ancestors[stage]))
		r.firsts[stage] = r.heads[stage] + r.leastWait(stage)
		ends[stage] = max(r.endAlone(stage, r.heads[stage]), r.areaEnd([]int{stage}))
		r.end = max(r.end, ends[stage]+r.tails[stage])
	}
}

func (r *relaxation) leastWait(stage int) float64 {
	wait := math.Inf(1)
	for _, f := range r.forms[stage] {
		if len(f.hosts) == 0 {
			return 0
		}
		for _, pool := range f.hosts {
			wait = min(wait, f.Delays[pool]+f.Startups[pool])
		}
	}
	return wait
}

// endAlone is the earliest end of a stage if each of its kinds had the gantts to itself.
func (r *relaxation) endAlone(stage int, release float64) float64 {
	earliest := math.Inf(1)
	for _, f := range r.forms[stage] {
		r.clear(f, release)
		end := release
		for i := range f.bags {
			end = max(end, r.earliestEnd(&f.bags[i], f.bags[i].tasks, f.bags[i].hosts))
		}
		earliest = min(earliest, end)
	}
	return earliest
}

// areaEnd is the earliest end of some stages if their work could be cut anywhere.
func (r *relaxation) areaEnd(stages []int) float64 {
	from, work := math.Inf(1), 0.0
	for _, stage := range stages {
		from, work = min(from, r.firsts[stage]), work+r.works[stage]
	}
	return r.pour(work, r.speeds, from)
}

// pour is when the idle pools, with their cores weighed, would have done some work.
func (r *relaxation) pour(work float64, weights []float64, from float64) float64 {
	if work <= 0 {
		return 0
	}
	rate := 0.0
	for _, a := range r.arrivals {
		if a.Ready > from {
			if rate*(a.Ready-from) >= work {
				break
			}
			work, from = work-rate*(a.Ready-from), a.Ready
		}
		rate += weights[a.pool] * float64(a.Count)
	}
	if rate == 0 {
		return 0
	}
	return from + work/rate
}

// leastWork is a stage's least weighed core-time, on the pools that could end a task of it in time.
func (r *relaxation) leastWork(stage int, weights []float64, deadline float64) float64 {
	least := math.Inf(1)
	for _, f := range r.forms[stage] {
		work := 0.0
		for i := range f.bags {
			b, lightest := &f.bags[i], math.Inf(1)
			for _, pool := range b.hosts {
				if within(r.heads[stage]+f.Delays[pool]+f.Startups[pool]+b.times[pool]+r.tails[stage], deadline) {
					lightest = min(lightest, weights[pool]*b.coreTime(f, pool))
				}
			}
			work += lightest
		}
		least = min(least, work)
	}
	return least
}

// An arrival is cores that become free.
type arrival struct {
	Cores
	pool int
}

func arrivals(pools []Pool) []arrival {
	var all []arrival
	for i, pool := range pools {
		for _, group := range pool.Cores {
			all = append(all, arrival{group, i})
		}
	}
	slices.SortStableFunc(all, func(a, b arrival) int { return cmp.Compare(a.Ready, b.Ready) })
	return all
}
