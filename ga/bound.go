package ga

import (
	"math"

	"github.com/gridbroker/gridbroker/ga/internal/ranking"
	"github.com/gridbroker/gridbroker/ga/internal/shadow"
)

// Each bound here is one argument. Whatever the surcharges, a plan that ends
// by a horizon costs at least the tasks' least weighed times, less the
// surcharge on all the time that the pools have until then.

// caution is the part of a sum that a bound gives up, lest rounding lift it above the truth.
const caution = 1e-11

// bound gives Plan.Bound and Plan.Gap.
func (p *planner) bound(o outcome, known *prices) (bound, gap float64) {
	value := o.running
	if p.goal.Objective == Time {
		value = o.end
	}
	switch {
	case value == 0:
		return 0, 0
	case p.goal.Objective == Time:
		bound = p.leastEnd(max(p.goal.Budget, o.cost), o.end, known)
	case p.goal.Objective == Balanced:
		bound = p.leastCost(o.end, o.running, known)
	default:
		bound = p.leastCost(max(p.goal.Deadline, o.end), o.running, known)
	}
	if reached(value, bound) {
		return value, 0
	}
	return bound, min(value/bound-1, maxAmount)
}

// reached says that a value is at its bound, but for rounding.
func reached(value, bound float64) bool { return value <= bound*(1+100*caution) }

// leastCost bounds the running cost by the deadline, given a plan that has the found one.
func (p *planner) leastCost(deadline, found float64, known *prices) float64 {
	deadline *= 1 + ranking.Rounding
	bound := p.wholeCost(p.plainTariff(p.weights(p.poolPrice)), deadline)
	if len(p.wanted) == 1 || reached(found, bound) {
		return bound
	}
	const closeEnough = 0.002
	t := known.thrifty
	if t == nil || !(math.Abs(known.deadline/deadline-1) < closeEnough) {
		t = p.deadlineTariff(deadline, known.stop)
	}
	return max(bound, p.wholeCost(t, deadline))
}

// leastEnd bounds the end within the budget, given a plan that has the found one.
func (p *planner) leastEnd(budget, found float64, known *prices) float64 {
	budget *= 1 + ranking.Rounding
	limited := !math.IsInf(budget, 1) && !known.rich
	plain := p.plainTariff(p.pricesWithStartups(found))
	var thrifty *tariff
	bound := 0.0
	if len(p.wanted) > 1 {
		if known.earliest == nil {
			known.earliest = p.earliestTariff(known.stop)
		}
		bound = p.fluidEnd(known.earliest, 0)
		// A tariff spreads start-ups over its own deadline, so it says nothing of later plans.
		thrifty = known.thrifty
		if limited && (thrifty == nil || known.deadline < found) {
			thrifty = p.budgetTariff(budget, found, known)
		}
	}
	if thrifty != nil {
		bound = max(bound, p.fluidEnd(thrifty, budget))
	}
	if len(p.wanted) > fewKinds {
		return p.longestTask(bound)
	}
	tooEarly := func(horizon float64) bool {
		return known.earliest != nil && p.wholeCost(known.earliest, horizon) > 0 ||
			thrifty != nil && p.wholeCost(thrifty, horizon) > budget ||
			(limited || known.earliest == nil) && p.wholeCost(plain, horizon) > min(budget, math.MaxFloat64)
	}
	const precision = 1e-4
	high := found
	for horizon := found * (1 - 10*caution); high-bound > precision*high; horizon = (bound + high) / 2 {
		if tooEarly(horizon) {
			bound = horizon
		} else if high = horizon; high < found/maxAmount {
			break
		}
	}
	return p.packedEnd(bound, found, known.earliest)
}

// fluidEnd bounds the end within the budget, for tasks that may be cut anywhere.
func (p *planner) fluidEnd(t *tariff, budget float64) float64 {
	pools := shadow.Problem{Pools: p.relaxedPools(t.prices)}
	return pools.Horizon(t.weights, t.work*(1-caution)-budget) * (1 - caution)
}

// longestTask raises an end to the latest that any task would have if it ran alone.
func (p *planner) longestTask(end float64) float64 {
	p.begin()
	for _, kind := range p.wanted {
		alone := math.Inf(1)
		for pool := 0; pool < len(p.Pools) && alone > end; pool++ {
			alone = min(alone, p.free[pool]+p.time(kind, pool))
		}
		end = max(end, alone)
	}
	return end
}

// wholeCost bounds the cost, at the tariff's prices, of ending by the horizon.
// With few kinds it knows that tasks are whole, and is +Inf if they cannot fit.
func (p *planner) wholeCost(t *tariff, horizon float64) float64 {
	work, few := t.work, len(p.wanted) <= fewKinds
	if few {
		work = p.wholeWork(t, horizon)
	}
	worth := 0.0
	for pool := range p.Pools {
		switch surcharge := t.surcharge(pool); {
		case surcharge == 0:
		case few:
			worth += surcharge * p.wholeCapacity(pool, horizon)
		default:
			worth += surcharge * p.racks[pool].capacity(horizon)
		}
	}
	if cost := work*(1-caution) - worth; cost > 0 {
		return cost
	}
	return 0
}

// wholeWork is tariff.work when no pool takes more tasks of a kind than it could end by the horizon.
func (p *planner) wholeWork(t *tariff, horizon float64) (work float64) {
	open := make([]float64, len(p.Pools))
	for _, kind := range p.wanted {
		copy(open, t.weights)
		for left := p.Kinds[kind].Tasks; left > 0; {
			pool, each := p.leastBy(kind, open)
			if math.IsInf(each, 1) {
				return each
			}
			tasks := byEndOf(p.time(kind, pool)).tally(p.racks[pool].idle, horizon, left).tasks
			work += float64(tasks) * each
			left, open[pool] = left-tasks, math.Inf(1)
		}
	}
	return work
}

// wholeCapacity is the most work that a pool can end by the horizon. A slot
// holds no more tasks than of the shortest kind, and none that is too long for it.
func (p *planner) wholeCapacity(pool int, horizon float64) (work float64) {
	for _, l := range p.racks[pool].idle {
		shortest, longest := math.Inf(1), 0.0
		for _, kind := range p.wanted {
			if time := p.time(kind, pool); time > 0 && l.end+time <= horizon {
				shortest, longest = min(shortest, time), max(longest, time)
			}
		}
		if longest > 0 {
			tasks := byEndOf(shortest).fits(l.end, horizon, p.tasks)
			// The sum may have absorbed a task that is tiny beside the start.
			work += float64(l.slots) * min(horizon*(1+ranking.Rounding)-l.end, float64(tasks)*longest)
		}
	}
	return work
}
