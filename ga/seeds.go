package ga

import (
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/ga/internal/ranking"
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
	case p.tasks > exactTasks && p.goal.Objective == Time && math.IsInf(p.goal.Budget, 1):
		return []Algorithm{HEFT, MET} // DBC would be MCT
	case p.tasks > exactTasks:
		return []Algorithm{HEFT, DBC, MET}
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
func (c *crew) seeds(options Options, known *prices) []*placement {
	p := c.planners[0]
	first := []*placement{p.mct()}
	p.overhead = ranking.BalancedOverhead * first[0].running
	if options.Start != nil {
		first = append(first, p.resume(options.Start))
	}
	if len(p.wanted) == 1 {
		first = append(first, p.fillers()[0].candidates()...)
		if p.settled(p.fittest(first...)) {
			return first
		}
	}
	if options.Hasty && len(p.wanted) <= fewKinds {
		return append(first, p.fills()...)
	}
	rivals := p.rivals()
	made := make([][]*placement, 1+len(rivals))
	c.each(len(made), len(p.wanted)*len(p.Pools) >= heavyCells, func(p *planner, job int) {
		if job == 0 {
			made[job] = p.ownSeeds(first, known)
		} else if rival := rivals[job-1]; len(p.wanted) <= exactTasks || rival == MET || rival == DBC || !c.stop() {
			// However late it is, MET gives a quick plan and DBC one within the limit.
			if placed := p.heuristic(rival, c.stop); placed != nil {
				made[job] = []*placement{placed}
			}
		}
	})
	return slices.Concat(made...)
}

// fills gives those of several kinds. The one fill of a single kind is among the first seeds.
func (p *planner) fills() (all []*placement) {
	if len(p.wanted) == 1 {
		return nil
	}
	for _, f := range p.fillers() {
		all = append(all, f.candidates()...)
	}
	return all
}

// ownSeeds adds the fills and the rounded relaxations to the given seeds.
func (p *planner) ownSeeds(seeds []*placement, known *prices) []*placement {
	if len(p.wanted) == 1 || len(p.wanted) > exactTasks && known.stop() {
		return seeds
	}
	few, unlimited := len(p.wanted) <= fewKinds, math.Inf(1)
	if few {
		seeds = append(seeds, p.fills()...)
	}
	deadline := p.goal.Deadline
	if few && p.goal.Objective != Time && p.goal.Objective != Balanced && deadline < unlimited && p.goal.inTime(p.fittest(seeds...).outcome) {
		return append(seeds, p.thriftySeed(deadline, known)) // the earliest end is of no interest
	}
	known.earliest = p.earliestTariff(known.stop)
	least := p.fluidEnd(known.earliest, 0)
	earliest := p.newRounder(known.earliest, known.stop).earliest(least, unlimited)
	seeds = append(seeds, earliest)
	switch p.goal.Objective {
	case Time:
		const plenty = 0.95
		known.rich = earliest.cost <= plenty*p.goal.Budget
		if known.rich {
			return seeds
		}
		cheapest := p.newRounder(p.plainTariff(p.weights(p.poolPrice)), known.stop)
		seeds = append(seeds, cheapest.by(unlimited))
		known.deadline = p.fittest(seeds...).end
		known.thrifty = p.budgetTariff(p.goal.Budget, known.deadline, known)
		thrifty := p.newRounder(known.thrifty, known.stop)
		return append(seeds, thrifty.earliest(p.fluidEnd(known.thrifty, p.goal.Budget), p.goal.Budget))
	case Balanced:
		deadline = p.fittest(seeds...).end
	}
	return append(seeds, p.thriftySeed(max(deadline, least), known))
}

// thriftySeed rounds the cheapest relaxed placement by the deadline, and ends as little later as it must.
func (p *planner) thriftySeed(deadline float64, known *prices) *placement {
	known.deadline, known.thrifty = deadline, p.deadlineTariff(deadline, known.stop)
	r := p.newRounder(known.thrifty, known.stop)
	if timely := r.by(deadline); timely != nil {
		return timely
	}
	return r.earliest(deadline, math.Inf(1))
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
