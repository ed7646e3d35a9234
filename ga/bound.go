package ga

import (
	"math"

	"github.com/gridbroker/gridbroker/ga/internal/ranking"
	"github.com/gridbroker/gridbroker/ga/internal/shadowprice"
)

// The bounds in this file are Lagrangian. Put any surcharge on each pool's time. A plan that ends
// by a horizon then costs at least what the tasks cost on their cheapest pools, minus the surcharge
// on all the time that the pools have until that horizon.

// roundingMargin is taken off each bound, so that rounding cannot lift the bound above the true
// optimum.
const roundingMargin = 1e-11

// bound gives Plan.Bound and Plan.Gap.
func (p *planner) bound(o outcome, known *pricings) (bound, gap float64) {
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
func reached(value, bound float64) bool { return value <= bound*(1+100*roundingMargin) }

// leastCost is a lower bound on the running cost of ending by the deadline. found is the running
// cost of a known plan.
func (p *planner) leastCost(deadline, found float64, known *pricings) float64 {
	deadline *= 1 + ranking.Rounding
	bound := p.integerCost(p.plainPricing(p.weights(p.poolPrice)), deadline)
	if len(p.wanted) == 1 || reached(found, bound) {
		return bound
	}
	byPatterns := p.patternCost(deadline, known)
	bound = max(bound, byPatterns)
	if found <= nearlyBest*byPatterns {
		return bound
	}
	const closeEnough = 0.002
	t := known.costAware
	if t == nil || !(math.Abs(known.deadline/deadline-1) < closeEnough) {
		t = p.deadlinePricing(deadline, known.stop)
	}
	return max(bound, p.integerCost(t, deadline))
}

// leastEnd is a lower bound on the end of a plan within the budget. found is the end of a known
// plan.
func (p *planner) leastEnd(budget, found float64, known *pricings) float64 {
	budget *= 1 + ranking.Rounding
	limited := !math.IsInf(budget, 1) && !known.ampleBudget
	var costAware *pricing
	bound := known.proven.earliestEnd(budget)
	if len(p.wanted) > 1 {
		if known.earliest == nil {
			known.earliest = p.earliestPricing(known.stop)
		}
		bound = max(bound, p.relaxedEnd(known.earliest, 0))
		// A pricing spreads start-ups over its own deadline, so it says nothing of later plans.
		costAware = known.costAware
		if limited && (costAware == nil || known.deadline < found) {
			costAware = p.budgetPricing(budget, found, known)
		}
	}
	if costAware != nil {
		bound = max(bound, p.relaxedEnd(costAware, budget))
	}
	if len(p.wanted) > fewKinds {
		return p.longestTask(bound)
	}
	plain := p.plainPricing(p.pricesWithStartups(found))
	tooEarly := func(horizon float64) bool {
		return known.earliest != nil && p.integerCost(known.earliest, horizon) > 0 ||
			costAware != nil && p.integerCost(costAware, horizon) > budget ||
			(limited || known.earliest == nil) && p.integerCost(plain, horizon) > min(budget, math.MaxFloat64)
	}
	const precision = 1e-4
	high := found
	for horizon := found * (1 - 10*roundingMargin); high-bound > precision*high; horizon = (bound + high) / 2 {
		if tooEarly(horizon) {
			bound = horizon
			continue
		}
		high = horizon
		if high < found/maxAmount {
			break
		}
	}
	return p.patternEnd(budget, bound, found, known)
}

// relaxedEnd bounds the end within the budget, for tasks that may be cut anywhere.
func (p *planner) relaxedEnd(t *pricing, budget float64) float64 {
	pools := shadowprice.Problem{Pools: p.relaxedPools(t.prices)}
	return pools.Horizon(t.weights, t.work*(1-roundingMargin)-budget) * (1 - roundingMargin)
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

// integerCost bounds the cost, at the pricing's prices, of ending by the horizon.
// With few kinds it knows that tasks are whole, and is +Inf if they cannot fit.
func (p *planner) integerCost(t *pricing, horizon float64) float64 {
	work, few := t.work, len(p.wanted) <= fewKinds
	if few {
		work = p.integerWork(t, horizon)
	}
	worth := 0.0
	for pool := range p.Pools {
		switch surcharge := t.surcharge(pool); {
		case surcharge == 0:
		case few:
			worth += surcharge * p.integerCapacity(pool, horizon)
		default:
			worth += surcharge * p.timelines[pool].capacity(horizon)
		}
	}
	if cost := work*(1-roundingMargin) - worth; cost > 0 {
		return cost
	}
	return 0
}

// integerWork is like pricing.work, but no pool takes more whole tasks of a kind than it could end
// by the horizon.
func (p *planner) integerWork(t *pricing, horizon float64) (work float64) {
	open := make([]float64, len(p.Pools))
	for _, kind := range p.wanted {
		copy(open, t.weights)
		for left := p.Kinds[kind].Tasks; left > 0; {
			pool, each := p.leastBy(kind, open)
			if math.IsInf(each, 1) {
				return each
			}
			tasks := byEndOf(p.time(kind, pool)).tally(p.timelines[pool].idle, horizon, left).tasks
			work += float64(tasks) * each
			left, open[pool] = left-tasks, math.Inf(1)
		}
	}
	return work
}

// integerCapacity is the most work that a pool can end by the horizon. A slot
// holds no more tasks than of the shortest kind, and none that is too long for it.
func (p *planner) integerCapacity(pool int, horizon float64) (work float64) {
	for _, l := range p.timelines[pool].idle {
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
