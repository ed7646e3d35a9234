package ga

import (
	"math"
	"slices"
)

// heuristic returns nil if it is stopped, which only the quadratic ones can be.
func (p *planner) heuristic(algorithm Algorithm, stop func() bool) *placement {
	switch algorithm {
	case MET:
		return p.met()
	case MECT:
		return p.mect()
	case OLB:
		return p.olb()
	case MinMin:
		return p.byEarliestEnd(1, stop)
	case MaxMin:
		return p.byEarliestEnd(-1, stop)
	case Sufferage:
		return p.sufferage(stop)
	case DBC:
		return p.dbc()
	case MemoryQoS:
		return p.memoryQoS()
	case HEFT:
		return p.heft()
	}
	return p.mct()
}

// rivals lists the heuristics that seed the GA beside MCT. Up to exactTasks they are all whose plans may differ from its own.
func (p *planner) rivals() []Algorithm {
	switch {
	case p.tasks > exactTasks && len(p.wanted) <= fewKinds:
		return []Algorithm{MET, HEFT} // the fills do the work of the others
	case p.tasks > exactTasks:
		return []Algorithm{HEFT, DBC, MET, MECT}
	}
	rivals := []Algorithm{DBC, MET, MECT, OLB}
	if slices.ContainsFunc(p.Pools, func(pool Pool) bool { return pool.Memory > 0 }) {
		rivals = append(rivals, MemoryQoS)
	}
	if len(p.wanted) > 1 {
		rivals = append(rivals, HEFT, MinMin, MaxMin, Sufferage)
	}
	return rivals
}

// seeds are the plans that the GA starts from. It leaves in known the tariffs that it has worked out.
func (c *crew) seeds(start [][]int, known *prices) []*placement {
	p := c.planners[0]
	first := []*placement{p.mct()}
	p.overhead = balancedOverhead * first[0].running
	if start != nil {
		first = append(first, p.resume(start))
	}
	if len(p.wanted) == 1 {
		first = append(first, p.fillers()[0].candidates()...)
		if p.settled(p.fittest(first...)) {
			return first
		}
	}
	rivals := p.rivals()
	made := make([][]*placement, 1+len(rivals))
	const heavyCells = 1000
	c.each(len(made), len(p.wanted)*len(p.Pools) >= heavyCells, func(p *planner, job int) {
		if job == 0 {
			made[job] = p.ownSeeds(first, known)
		} else if len(p.wanted) <= exactTasks || !c.stop() {
			if placed := p.heuristic(rivals[job-1], c.stop); placed != nil {
				made[job] = []*placement{placed}
			}
		}
	})
	return slices.Concat(made...)
}

// ownSeeds adds the fills and the rounded relaxations to the given seeds.
func (p *planner) ownSeeds(seeds []*placement, known *prices) []*placement {
	if len(p.wanted) == 1 {
		return seeds
	}
	if len(p.wanted) <= fewKinds {
		for _, f := range p.fillers() {
			seeds = append(seeds, f.candidates()...)
		}
	}
	known.earliest = p.earliestTariff(known.stop)
	least, unlimited := p.fluidEnd(known.earliest, 0), math.Inf(1)
	seeds = append(seeds, p.newRounder(known.earliest).earliest(least, unlimited))
	switch {
	case p.goal.Objective == Time && math.IsInf(p.goal.Budget, 1):
		return seeds
	case p.goal.Objective == Time:
		seeds = append(seeds, p.newRounder(p.plainTariff(p.weights(p.poolPrice))).by(unlimited))
		known.deadline = p.fittest(seeds...).end
		known.thrifty = p.budgetTariff(p.goal.Budget, known.deadline, known)
		return append(seeds, p.newRounder(known.thrifty).earliest(p.fluidEnd(known.thrifty, p.goal.Budget), p.goal.Budget))
	case p.goal.Objective == Balanced:
		known.deadline = p.fittest(seeds...).end
	default:
		known.deadline = max(p.goal.Deadline, least)
	}
	known.thrifty = p.deadlineTariff(known.deadline, known.stop)
	r := p.newRounder(known.thrifty)
	if timely := r.by(known.deadline); timely != nil {
		return append(seeds, timely)
	}
	return append(seeds, r.earliest(known.deadline, unlimited))
}

// resume repairs the counts of an earlier plan. Each kind keeps its proportions
// on the pools that can still run it, and what is left goes where it ends first.
func (p *planner) resume(counts [][]int) *placement {
	var steps []step
	left := make([]int, len(p.Kinds))
	for _, kind := range p.wanted {
		tasks := p.Kinds[kind].Tasks
		earlier := func(pool int) int {
			if kind >= len(counts) || pool >= len(counts[kind]) || !p.runs(kind, pool) {
				return 0
			}
			return min(max(counts[kind][pool], 0), maxCount)
		}
		total := 0
		for pool := range p.Pools {
			total += earlier(pool)
		}
		left[kind] = tasks
		for pool := range p.Pools {
			if share := earlier(pool) * tasks / max(total, tasks); share > 0 {
				steps = append(steps, step{pool, Batch{kind, share}})
				left[kind] -= share
			}
		}
	}
	p.begin()
	for pool, batches := range byPool(steps, len(p.Pools)) {
		for _, b := range p.longestFirst(pool, batches) {
			p.place(b.Kind, pool, b.Count)
		}
	}
	for _, kind := range p.wanted {
		p.endFirst(kind, left[kind])
	}
	return p.finish()
}
