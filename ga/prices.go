package ga

import (
	"math"

	"github.com/gridbroker/gridbroker/ga/internal/shadowprice"
)

// A pricing is what a relaxation charges for a unit of each pool's time: a price
// in money, and a surcharge where time is scarce. A weight is their sum.
type pricing struct {
	prices, weights []float64
	work            float64 // the sum, over the tasks, of the least time x weight
}

func (t *pricing) surcharge(pool int) float64 {
	if math.IsInf(t.weights[pool], 1) {
		return 0
	}
	return t.weights[pool] - t.prices[pool]
}

// pricings caches the shadow prices that have been computed for a goal. They guide the search and
// prove the bound.
type pricings struct {
	stop        func() bool
	earliest    *pricing // of the earliest end, at any cost
	costAware   *pricing // of the least cost by the deadline, or the earliest end within the budget
	ampleBudget bool     // the budget is too large to matter
	deadline    float64  // the deadline that costAware was computed for; with a budget, the latest end that it covers
	proven      proof
}

// relaxed is the problem with tasks that may be cut anywhere.
func (p *planner) relaxed(prices []float64, stop func() bool) shadowprice.Problem {
	relaxed := shadowprice.Problem{Kinds: make([]shadowprice.Kind, len(p.wanted)), Pools: p.relaxedPools(prices), Stop: stop}
	for i, kind := range p.wanted {
		relaxed.Kinds[i] = shadowprice.Kind{Tasks: float64(p.Kinds[kind].Tasks), Times: p.Kinds[kind].Times}
	}
	return relaxed
}

func (p *planner) relaxedPools(prices []float64) []shadowprice.Pool {
	pools := make([]shadowprice.Pool, len(p.Pools))
	for pool := range p.Pools {
		groups := make([]shadowprice.Group, len(p.timelines[pool].idle))
		for i, l := range p.timelines[pool].idle {
			groups[i] = shadowprice.Group{Slots: float64(l.slots), Start: l.end}
		}
		if len(groups) > 0 {
			pools[pool] = shadowprice.Pool{Price: prices[pool], Groups: groups}
		}
	}
	return pools
}

func (p *planner) pricedWork(weights []float64) (work float64) {
	for _, kind := range p.wanted {
		_, least := p.leastBy(kind, weights)
		work += float64(p.Kinds[kind].Tasks) * least
	}
	return work
}

func (p *planner) newPricing(prices, weights []float64) *pricing {
	return &pricing{prices, weights, p.pricedWork(weights)}
}

// plainPricing has no surcharge.
func (p *planner) plainPricing(prices []float64) *pricing { return p.newPricing(prices, prices) }

func (p *planner) earliestPricing(stop func() bool) *pricing {
	free := make([]float64, len(p.Pools))
	return p.newPricing(free, p.relaxed(free, stop).Earliest())
}

func (p *planner) deadlinePricing(deadline float64, stop func() bool) *pricing {
	prices := p.weights(p.poolPrice)
	if math.IsInf(deadline, 1) {
		return p.plainPricing(prices)
	}
	return p.newPricing(prices, p.relaxed(prices, stop).ByDeadline(deadline))
}

// budgetPricing is for plans that end no later than latest, and near it if they keep the budget.
func (p *planner) budgetPricing(budget, latest float64, known *pricings) *pricing {
	prices := p.pricesWithStartups(latest)
	least := p.relaxedEnd(known.earliest, 0)
	return p.newPricing(prices, p.relaxed(prices, known.stop).WithinBudget(budget, least, latest))
}

// pricesWithStartups spreads a slot's start-up over the most work that it can do by the horizon.
func (p *planner) pricesWithStartups(horizon float64) []float64 {
	return p.weights(func(pool int) float64 {
		markup := math.Inf(1)
		for _, l := range p.timelines[pool].idle {
			if startup := p.Pools[pool].Slots[l.group].Startup; startup == 0 {
				markup = 0
			} else if l.end < horizon {
				markup = min(markup, startup/(horizon-l.end))
			}
		}
		if markup > maxAmount {
			markup = 0 // no slot starts in time
		}
		return p.Pools[pool].Price * (1 + markup)
	})
}
