package ga

import (
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/ga/internal/ranking"
)

// heuristic runs one of the classic heuristics. It returns nil if it is stopped, which only the
// quadratic ones can be.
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

// seedHeuristics lists the heuristics that seed the GA besides MCT. Up to exactTasks, it and
// lateSeeds have every heuristic whose plan may differ from MCT's.
func (p *planner) seedHeuristics() []Algorithm {
	switch {
	case p.tasks > exactTasks && len(p.wanted) <= fewKinds:
		return []Algorithm{MET, HEFT} // the fills do the work of the others
	case p.tasks > exactTasks && p.goal.Objective == Time && math.IsInf(p.goal.Budget, 1):
		return []Algorithm{HEFT, MET} // DBC would be MCT
	case p.tasks > exactTasks:
		return []Algorithm{HEFT, DBC, MET}
	}
	heuristics := []Algorithm{DBC, MET, MECT, OLB}
	if slices.ContainsFunc(p.Pools, func(pool Pool) bool { return pool.Memory > 0 }) {
		heuristics = append(heuristics, MemoryQoS)
	}
	if len(p.wanted) > 1 {
		heuristics = append(heuristics, HEFT)
	}
	if len(p.wanted) > 1 && !p.isFullMatrix() {
		heuristics = append(heuristics, quadraticHeuristics()...)
	}
	return heuristics
}

func quadraticHeuristics() []Algorithm { return []Algorithm{MinMin, MaxMin, Sufferage} }

// lateSeeds gives the plans of the quadratic heuristics, where seedHeuristics leaves them out. There
// they take as long as a good search and hardly ever beat it, so the search goes first.
func (c *workerPool) lateSeeds() []*placement {
	if !c.planners[0].isFullMatrix() {
		return nil
	}
	heuristics := quadraticHeuristics()
	made := make([]*placement, len(heuristics))
	c.each(len(made), true, func(p *planner, job int) { made[job] = p.heuristic(heuristics[job], c.stop) })
	return slices.DeleteFunc(made, func(placed *placement) bool { return placed == nil })
}

// seedPopulation makes the plans that the GA starts from. It stores in known the pricings that it
// computes.
func (c *workerPool) seedPopulation(options Options, known *pricings) []*placement {
	p := c.planners[0]
	// The heuristics would take several times as long as the rounded plans, which are nearly always
	// better. Only Balanced needs the MCT plan to compare any.
	var rounded []*placement
	if p.isHuge() && p.goal.Objective != Balanced && options.Start == nil {
		rounded = p.addFillAndRoundedSeeds(nil, known)
		if len(rounded) > 0 && p.closeEnough(p.fittest(rounded...), known) {
			return rounded
		}
	}
	first := []*placement{p.mct()}
	p.overhead = ranking.BalancedOverhead * first[0].running
	if options.Start != nil {
		first = append(first, p.resume(options.Start))
	}
	if len(p.wanted) == 1 {
		first = append(first, p.fillers()[0].candidates()...)
		if p.isOptimal(p.fittest(first...)) {
			return first
		}
	}
	if options.Hasty && len(p.wanted) <= fewKinds {
		return append(first, p.fills()...)
	}
	heuristics := p.seedHeuristics()
	made := make([][]*placement, 1+len(heuristics))
	c.each(len(made), len(p.wanted)*len(p.Pools) >= heavyCells, func(p *planner, job int) {
		if job == 0 && rounded != nil {
			made[job] = append(first, rounded...)
		} else if job == 0 {
			made[job] = p.addFillAndRoundedSeeds(first, known)
		} else if algorithm := heuristics[job-1]; len(p.wanted) <= exactTasks || algorithm == MET || algorithm == DBC || !c.stop() {
			// However late it is, MET gives a quick plan and DBC one within the limit.
			if placed := p.heuristic(algorithm, c.stop); placed != nil {
				made[job] = []*placement{placed}
			}
		}
	})
	return slices.Concat(made...)
}

// fills gives the greedy plans of a problem with several kinds. With one kind, seedPopulation has
// already made the only one.
func (p *planner) fills() (all []*placement) {
	if len(p.wanted) == 1 {
		return nil
	}
	for _, f := range p.fillers() {
		all = append(all, f.candidates()...)
	}
	return all
}

// addFillAndRoundedSeeds adds the fills and the rounded relaxations to the given seeds.
func (p *planner) addFillAndRoundedSeeds(seeds []*placement, known *pricings) []*placement {
	if len(p.wanted) == 1 || len(p.wanted) > exactTasks && known.stop() {
		return seeds
	}
	few, unlimited := len(p.wanted) <= fewKinds, math.Inf(1)
	if few {
		seeds = append(seeds, p.fills()...)
	}
	deadline := p.goal.Deadline
	if few && p.goal.Objective != Time && p.goal.Objective != Balanced && deadline < unlimited && p.goal.inTime(p.fittest(seeds...).outcome) {
		return append(seeds, p.cheapestSeedBy(deadline, known)) // the earliest end is of no interest
	}
	known.earliest = p.earliestPricing(known.stop)
	least := p.relaxedEnd(known.earliest, 0)
	earliest := p.newRounder(known.earliest, known.stop).earliest(least, unlimited)
	seeds = append(seeds, earliest)
	switch p.goal.Objective {
	case Time:
		const plenty = 0.95
		known.ampleBudget = earliest.cost <= plenty*p.goal.Budget
		if known.ampleBudget {
			return seeds
		}
		cheapest := p.newRounder(p.plainPricing(p.weights(p.poolPrice)), known.stop)
		seeds = append(seeds, cheapest.by(unlimited))
		known.deadline = p.fittest(seeds...).end
		known.costAware = p.budgetPricing(p.goal.Budget, known.deadline, known)
		costAware := p.newRounder(known.costAware, known.stop)
		return append(seeds, costAware.earliest(p.relaxedEnd(known.costAware, p.goal.Budget), p.goal.Budget))
	case Balanced:
		deadline = p.fittest(seeds...).end
	}
	return append(seeds, p.cheapestSeedBy(max(deadline, least), known))
}

// cheapestSeedBy rounds the cheapest relaxed placement that keeps the deadline. If whole tasks do
// not fit, it ends as soon after the deadline as it can.
func (p *planner) cheapestSeedBy(deadline float64, known *pricings) *placement {
	known.deadline, known.costAware = deadline, p.deadlinePricing(deadline, known.stop)
	r := p.newRounder(known.costAware, known.stop)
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
