package ga

import (
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/ga/internal/patterns"
	"github.com/gridbroker/gridbroker/ga/internal/ranking"
)

// This file plans and bounds with the configuration linear program. The shadow prices let a task
// be cut anywhere, which is far from true when a slot holds only a few. Patterns keep tasks whole.

const (
	// nearlyBest is the ratio to its bound within which a plan is not worth much more work, by default.
	nearlyBest = 1.005
	// tieEffort is what such a plan still gets, for the figure that breaks ties.
	tieEffort = 64
)

// A proof is what the program has shown about a problem. The zero value shows nothing.
type proof struct {
	values      []float64 // by wanted kind; they bound the running cost by any deadline
	running     float64   // their bound for the deadline that they were found for
	budget, end float64   // no plan within this budget has an earlier end
}

func (f proof) earliestEnd(budget float64) float64 {
	if budget > f.budget {
		return 0
	}
	return f.end
}

// suitsPatterns says that the program is worth its time. The fills solve one kind exactly, and the
// work of each of its steps grows with the square of the kinds.
func (p *planner) suitsPatterns() bool {
	const mostCells = 50_000
	return len(p.wanted) > 1 && len(p.wanted) <= fewKinds && p.groupCells() <= mostCells
}

// groupCells is the number of groups of slots times the number of kinds.
func (p *planner) groupCells() (cells int) {
	for pool := range p.timelines {
		cells += len(p.timelines[pool].idle) * len(p.wanted)
	}
	return cells
}

// searchAllowance is the most work for one use of the program in a search. For 20 kinds on 300
// groups it is about 50 ms, of which most problems need a tenth.
func (p *planner) searchAllowance(known *pricings) *patterns.Allowance {
	const leastSteps, stepsPerCell = 500_000, 150
	return &patterns.Allowance{Steps: leastSteps + stepsPerCell*p.groupCells(), Stop: known.stop}
}

// A patternProblem is the problem as the program takes it, with the way back.
type patternProblem struct {
	patterns.Problem
	planner       *planner
	pools, groups []int // by the program's group
}

// patternProblem counts start-ups as costs if it is asked to.
func (p *planner) patternProblem(withStartups bool) patternProblem {
	q := patternProblem{planner: p}
	for _, kind := range p.wanted {
		q.Tasks = append(q.Tasks, p.Kinds[kind].Tasks)
	}
	for pool := range p.Pools {
		times := make([]float64, len(p.wanted))
		for i, kind := range p.wanted {
			times[i] = p.time(kind, pool)
		}
		for _, l := range p.timelines[pool].idle {
			g := patterns.Group{Slots: l.slots, Times: times, Start: l.end, Price: p.Pools[pool].Price}
			if withStartups {
				g.Fee = g.Price * p.Pools[pool].Slots[l.group].Startup
			}
			q.Groups, q.pools, q.groups = append(q.Groups, g), append(q.pools, pool), append(q.groups, int(l.group))
		}
	}
	return q
}

// placements gives the lanes as they are, and with each pool's tasks spread over its slots where
// that ends them sooner. It gives none for nil.
func (q patternProblem) placements(lanes []patterns.Lane) []*placement {
	if lanes == nil {
		return nil
	}
	p := q.planner
	loads := make([]load, len(p.Pools))
	for _, from := range lanes {
		pool, busy := q.pools[from.Group], 0.0
		l, lane := &loads[pool], Lane{Group: q.groups[from.Group], Slots: from.Slots}
		for i, count := range from.Counts {
			if kind := p.wanted[i]; count > 0 {
				lane.Batches = append(lane.Batches, Batch{kind, count})
				l.batches = append(l.batches, Batch{kind, count * lane.Slots})
				busy += float64(count) * p.time(kind, pool)
			}
		}
		lane.End = q.Groups[from.Group].Start + busy
		price := float64(lane.Slots) * p.Pools[pool].Price
		l.lanes = append(l.lanes, lane)
		l.outcome = outcome{max(l.end, lane.End), l.running + price*busy, l.cost + price*(busy+p.Pools[pool].Slots[lane.Group].Startup)}
	}
	spread := slices.Clone(loads)
	for pool := range loads {
		wide := p.spread(pool, loads[pool].batches)
		loads[pool].batches = wide.batches
		if spread[pool] = loads[pool]; wide.end < loads[pool].end {
			spread[pool] = wide
		}
	}
	return []*placement{newPlacement(loads), newPlacement(spread)}
}

// patternSeeds tries to beat the best seed with plans made of patterns. It stores in known what it proves.
func (p *planner) patternSeeds(best *placement, known *pricings) (seeds []*placement) {
	// Many kinds of only a few tasks have many patterns, and annealing finds their plans far sooner.
	const manyKinds = 16
	if !p.suitsPatterns() || p.canAnneal() && len(p.wanted) > manyKinds {
		return nil
	}
	allowance := p.searchAllowance(known)
	switch {
	case p.goal.Objective == Time && !p.goal.inBudget(best.outcome):
		return nil
	case p.goal.Objective == Time:
		return p.earliestPatterns(p.goal.Budget, best.end, known, allowance)
	case !p.goal.inTime(best.outcome):
		seeds = p.earliestPatterns(math.Inf(1), best.end, known, allowance)
		best = p.fittest(append(seeds, best)...)
	}
	deadline := max(p.goal.Deadline, best.end)
	if p.goal.Objective == Balanced {
		deadline = best.end
	}
	if math.IsInf(deadline, 1) || reached(best.running, p.pricedWork(p.weights(p.poolPrice))) {
		return seeds // each task can simply go where it is cheapest
	}
	q := p.patternProblem(false)
	program := q.Cheapest(deadline, allowance)
	proven := &known.proven
	proven.values = program.Values()
	proven.running = q.LeastCost(proven.values, deadline)
	return append(seeds, q.placements(program.Round(proven.running*nearlyBest))...)
}

// earliestPatterns looks for plans within the budget that end before found, or else for a
// cheaper one that ends with it.
func (p *planner) earliestPatterns(budget, found float64, known *pricings, allowance *patterns.Allowance) []*placement {
	low := p.longestTask(0)
	if known.earliest != nil {
		low = max(low, p.relaxedEnd(known.earliest, 0))
	}
	budget *= 1 + 3*ranking.Rounding // so that the proof covers the plans that Within forgives
	q := p.patternProblem(true)
	end, lanes := q.Earliest(budget, low, found, allowance)
	known.proven.budget, known.proven.end = budget, end
	if lanes == nil && p.goal.Objective == Time {
		lanes = q.Cheapest(found, allowance).Round(budget)
	}
	return q.placements(lanes)
}

// isNearProof says that breeding has next to nothing left to gain. That is never known for
// Balanced, whose bound says nothing of other ends.
func (p *planner) isNearProof(best *placement, known *pricings) bool {
	switch {
	case p.goal.Objective == Balanced || !p.goal.keptBy(best.outcome):
		return false
	case p.goal.Objective == Time:
		return best.end < nearlyBest*known.proven.end
	}
	return best.running < nearlyBest*known.proven.running
}

// patternCost is a lower bound on the running cost of ending by the deadline. It is zero unless the
// search has used patterns.
func (p *planner) patternCost(deadline float64, known *pricings) float64 {
	if known.proven.values == nil {
		return 0
	}
	return p.patternProblem(false).LeastCost(known.proven.values, deadline)
}

// patternEnd raises a lower bound on the end within the budget, if no search has done so already.
// found is the end of a known plan. The bound must be wide and the problem small, or this would
// take longer than the plan did.
func (p *planner) patternEnd(budget, bound, found float64, known *pricings) float64 {
	const wide, mostCells = 1.02, 400
	if known.proven.earliestEnd(budget) > 0 || found <= bound*wide || !p.suitsPatterns() || p.groupCells() > mostCells {
		return bound
	}
	const leastSteps, stepsPerSquare = 8000, 100 // 0.3 ms with 4 kinds, and 6 ms with 40
	allowance := &patterns.Allowance{Steps: leastSteps + stepsPerSquare*len(p.wanted)*len(p.wanted), Stop: neverStop}
	return p.patternProblem(true).LeastEnd(budget, bound, found, allowance)
}
