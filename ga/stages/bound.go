package stages

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/ga/internal/ranking"
)

// A relaxation holds what is true of every schedule of a graph.
type relaxation struct {
	// No stage could start before its head, start a task before its first, or
	// end less than its tail before the plan does.
	heads, firsts, tails []float64
	spans                []float64 // by stage, the least time from its start to its end
	works                []float64 // by stage, the least weighed core-time
	soonest              float64   // before which no plan ends
	arrivals             []arrival // of all pools, earliest first
}

// bound gives the value of a schedule that the goal minimises, and a lower bound on it.
func (p *planner) bound(goal ga.Goal, o outcome) (value, bound float64) {
	switch {
	case goal.Objective == ga.Time && ranking.Within(o.cost, goal.Budget):
		return o.end, p.leastEnd(goal.Budget)
	case goal.Objective == ga.Time:
		return o.running, p.leastCost(math.Inf(1))
	case !ranking.Within(o.end, goal.Deadline):
		return o.end, p.soonest
	case goal.Objective == ga.Balanced:
		return o.running, p.leastCost(o.end)
	}
	return o.running, p.leastCost(goal.Deadline)
}

func (p *planner) relax() {
	n := len(p.Stages)
	p.heads, p.firsts, p.tails = make([]float64, n), make([]float64, n), make([]float64, n)
	p.spans, p.arrivals = make([]float64, n), arrivals(p.Pools)
	for stage := range n {
		p.works = append(p.works, p.leastWork(stage, p.speeds, math.Inf(1)))
	}
	p.findTails()
	p.findHeads()
	for pivot := range n {
		var later, earlier []int
		for stage := range n {
			if p.firsts[stage] >= p.firsts[pivot] {
				later = append(later, stage)
			}
			if p.tails[stage] >= p.tails[pivot] {
				earlier = append(earlier, stage)
			}
		}
		p.soonest = max(p.soonest, p.areaEnd(later), p.areaEnd(earlier)+p.tails[pivot])
	}
}

// findTails follows the critical path backwards, with every core free at once.
func (p *planner) findTails() {
	for pool, idle := range p.idle {
		p.gantts[pool] = append(p.gantts[pool][:0], step{free: idle.cores()})
	}
	for _, stage := range slices.Backward(p.ranked) {
		p.spans[stage] = p.endAlone(stage, 0)
		for _, before := range p.Stages[stage].After {
			p.tails[before] = max(p.tails[before], p.tails[stage]+p.spans[stage])
		}
	}
}

// findHeads follows the critical path forwards. A stage also waits for the area of all before it.
func (p *planner) findHeads() {
	p.clearGantts()
	ends, ancestors := make([]float64, len(p.Stages)), make([][]int, len(p.Stages))
	for _, stage := range p.ranked {
		head, all := p.Stages[stage].NotBefore, []int(nil)
		for _, before := range p.Stages[stage].After {
			head, all = max(head, ends[before]), append(append(all, before), ancestors[before]...)
		}
		slices.Sort(all)
		ancestors[stage] = slices.Compact(all)
		p.heads[stage] = max(head, p.areaEnd(ancestors[stage]))
		p.firsts[stage] = p.heads[stage] + p.leastWait(stage)
		ends[stage] = max(p.endAlone(stage, p.heads[stage]), p.areaEnd([]int{stage}))
		p.soonest = max(p.soonest, ends[stage]+p.tails[stage])
	}
}

func (p *planner) leastWait(stage int) float64 {
	wait := math.Inf(1)
	for _, f := range p.shapeInfos[stage] {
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
func (p *planner) endAlone(stage int, release float64) float64 {
	earliest := math.Inf(1)
	for _, f := range p.shapeInfos[stage] {
		p.clear(f, release)
		end := release
		for i := range f.bags {
			end = max(end, p.earliestEnd(&f.bags[i], f.bags[i].tasks, f.bags[i].hosts))
		}
		earliest = min(earliest, end)
	}
	return earliest
}

// areaEnd is the earliest end of some stages if their work could be cut anywhere.
func (p *planner) areaEnd(stages []int) float64 {
	from, work := math.Inf(1), 0.0
	for _, stage := range stages {
		from, work = min(from, p.firsts[stage]), work+p.works[stage]
	}
	return p.relaxedEnd(work, p.speeds, from)
}

// relaxedEnd is when the idle pools, with their cores weighed, would have done some work.
func (p *planner) relaxedEnd(work float64, weights []float64, from float64) float64 {
	if work <= 0 {
		return 0
	}
	rate := 0.0
	for _, a := range p.arrivals {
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
func (p *planner) leastWork(stage int, weights []float64, deadline float64) float64 {
	least := math.Inf(1)
	for _, f := range p.shapeInfos[stage] {
		work := 0.0
		for i := range f.bags {
			b, lightest := &f.bags[i], math.Inf(1)
			for _, pool := range b.hosts {
				if ranking.Within(p.heads[stage]+f.Delays[pool]+f.Startups[pool]+b.times[pool]+p.tails[stage], deadline) {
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
