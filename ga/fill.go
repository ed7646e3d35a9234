package ga

import (
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/ga/internal/ranking"
)

// A filler makes greedy plans: each kind in turn fills the pools that it
// prefers, up to a horizon. With one kind that prefers the cheapest pools, no
// plan that ends by the horizon has a lower running cost.
type filler struct {
	*planner
	order     []int   // of the kinds
	preferred [][]int // by kind, the pools in order
}

// fillers lists the ways to fill that differ on this problem.
func (p *planner) fillers() []filler {
	cheapest, quickest := make([][]int, len(p.Kinds)), make([][]int, len(p.Kinds))
	for _, kind := range p.wanted {
		quickest[kind] = p.quickest(kind)
		cheapest[kind] = sortedBy(quickest[kind], func(pool int) float64 { return p.price(kind, pool) })
	}
	longest := sortedBy(p.wanted, func(kind int) float64 { return -p.time(kind, quickest[kind][0]) })
	mostConstrained := sortedBy(longest, func(kind int) float64 { return float64(len(cheapest[kind])) })
	fillers := []filler{{p, mostConstrained, cheapest}}
	if !slices.Equal(longest, mostConstrained) {
		fillers = append(fillers, filler{p, longest, cheapest})
	}
	if len(p.wanted) > 1 && !slices.EqualFunc(cheapest, quickest, slices.Equal) {
		fillers = append(fillers, filler{p, mostConstrained, quickest})
	}
	return fillers
}

// fill returns nil if the tasks do not all fit by the horizon.
func (f filler) fill(horizon float64) *placement {
	horizon *= 1 + ranking.Rounding/2
	f.begin()
	for _, kind := range f.order {
		if f.fillInOrder(kind, f.Kinds[kind].Tasks, f.preferred[kind], horizon) > 0 {
			return nil
		}
	}
	return f.finish()
}

// candidates are the fills that suit the goal.
func (f filler) candidates() []*placement {
	unbounded := f.fill(math.Inf(1))
	if f.goal.Objective == Time {
		if f.goal.inBudget(unbounded.outcome) {
			return []*placement{f.earliestFill(unbounded, f.goal.inBudget)}
		}
		return []*placement{f.reduceStartups(f.earliestAtSameCost(unbounded)), f.reduceStartups(unbounded)}
	}
	timely := f.fill(f.goal.Deadline)
	if timely == nil {
		return []*placement{f.reduceStartups(f.earliestFill(unbounded, func(outcome) bool { return true }))}
	}
	cheapest := f.earliestAtSameCost(timely)
	if !f.goal.inBudget(cheapest.outcome) {
		return []*placement{f.reduceStartups(cheapest), f.reduceStartups(timely)}
	}
	if f.goal.Objective == Balanced {
		return []*placement{f.balance(f.earliestFill(cheapest, f.goal.inBudget), cheapest)}
	}
	return []*placement{cheapest}
}

// earliestFill bisects the horizon for the earliest fill that is acceptable, given one that is.
func (f filler) earliestFill(best *placement, acceptable func(outcome) bool) *placement {
	return f.bisect(0, best, func(horizon float64) *placement {
		if placed := f.fill(horizon); placed != nil && acceptable(placed.outcome) {
			return placed
		}
		return nil
	})
}

// earliestAtSameCost ends the work sooner where pools of the same price allow it.
func (f filler) earliestAtSameCost(placed *placement) *placement {
	return f.earliestFill(placed, func(o outcome) bool { return ranking.Within(o.running, placed.running) })
}

// balance finds the best fill for the Balanced objective. It tries horizons between the ends of two
// fills, in ever finer steps around the best.
func (f filler) balance(earliest, cheapest *placement) *placement {
	const rounds, steps = 4, 6
	best := f.fittest(earliest, cheapest)
	low, high := earliest.end, cheapest.end
	for round := 0; round < rounds && 0 < low && low < high; round++ {
		ratio := math.Pow(high/low, 1.0/steps)
		for step := 1.0; step < steps; step++ {
			if placed := f.fill(low * math.Pow(ratio, step)); placed != nil {
				best = f.fittest(best, placed)
			}
		}
		low, high = max(low, best.end/ratio), min(high, best.end*ratio)
	}
	return best
}

// bisect returns the earliest placement that try gives, or best if it gives
// none earlier and none is before low. Try returns nil when a horizon is too early.
func (p *planner) bisect(low float64, best *placement, try func(horizon float64) *placement) *placement {
	// Fills of several kinds are not exact, so a finer search would be wasted on them.
	precision := 1e-3
	switch kinds := len(p.wanted); {
	case kinds == 1:
		precision = 1e-10
	case kinds > exactTasks:
		precision = 1.5e-2
	case kinds*len(p.Pools) >= heavyCells:
		precision = 5e-3
	}
	const maxSteps = 100
	high := best.end
	horizon := high * (1 - precision) // often nothing is earlier, and one try shows it
	if low > 0 {
		horizon = min((low+high)/2, 1.02*low)
	}
	for step := 0; step < maxSteps && high-low > 1.5*precision*high; step++ {
		if placed := try(horizon); placed != nil {
			best, high = placed, min(horizon, placed.end)
		} else {
			low = horizon
		}
		horizon = (low + high) / 2
	}
	return best
}

// reduceStartups rescues a placement that only its start-ups put over the budget: it
// runs the same tasks on fewer slots, and ends as early as the budget allows.
func (p *planner) reduceStartups(placed *placement) *placement {
	if p.goal.inBudget(placed.outcome) || placed.running > p.goal.Budget {
		return placed
	}
	try := func(horizon float64) *placement {
		loads := slices.Clone(placed.loads)
		for pool, l := range loads {
			if packed, ok := p.pack(pool, l.batches, horizon); ok && packed.cost < l.cost {
				loads[pool] = packed
			}
		}
		if narrow := newPlacement(loads); p.goal.inBudget(narrow.outcome) {
			return narrow
		}
		return nil
	}
	narrowest := try(p.goal.Deadline * (1 + ranking.Rounding/2))
	if narrowest == nil && p.goal.Objective == Time {
		narrowest = try(math.Inf(1))
	}
	if narrowest == nil {
		return placed
	}
	return p.bisect(0, narrowest, try)
}
