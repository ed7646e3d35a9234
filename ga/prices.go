package ga

import (
	"math"

	"github.com/gridbroker/gridbroker/ga/internal/shadow"
)

// A tariff is what a relaxation charges for a unit of each pool's time: a price
// in money, and a surcharge where time is scarce. A weight is their sum.
type tariff struct {
	prices, weights []float64
	work            float64 // the sum, over the tasks, of the least time x weight
}

func (t *tariff) surcharge(pool int) float64 {
	if math.IsInf(t.weights[pool], 1) {
		return 0
	}
	return t.weights[pool] - t.prices[pool]
}

// prices are the tariffs that have been worked out for a goal. They guide the search and prove the bound.
type prices struct {
	stop     func() bool
	earliest *tariff // of the earliest end, at any cost
	thrifty  *tariff // of the least cost by the deadline, or the earliest end within the budget
	rich     bool    // the budget is too large to matter
	deadline float64 // that thrifty is for; with a budget, the latest end that it allows for
}

// relaxed is the problem with tasks that may be cut anywhere.
func (p *planner) relaxed(prices []float64, stop func() bool) shadow.Problem {
	relaxed := shadow.Problem{Kinds: make([]shadow.Kind, len(p.wanted)), Pools: p.relaxedPools(prices), Stop: stop}
	for i, kind := range p.wanted {
		relaxed.Kinds[i] = shadow.Kind{Tasks: float64(p.Kinds[kind].Tasks), Times: p.Kinds[kind].Times}
	}
	return relaxed
}

func (p *planner) relaxedPools(prices []float64) []shadow.Pool {
	pools := make([]shadow.Pool, len(p.Pools))
	for pool := range p.Pools {
		groups := make([]shadow.Group, len(p.racks[pool].idle))
		for i, l := range p.racks[pool].idle {
			groups[i] = shadow.Group{Slots: float64(l.slots), Start: l.end}
		}
		if len(groups) > 0 {
			pools[pool] = shadow.Pool{Price: prices[pool], Groups: groups}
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

func (p *planner) newTariff(prices, weights []float64) *tariff {
	return &tariff{prices, weights, p.pricedWork(weights)}
}

// plainTariff has no surcharge.
func (p *planner) plainTariff(prices []float64) *tariff { return p.newTariff(prices, prices) }

func (p *planner) earliestTariff(stop func() bool) *tariff {
	free := make([]float64, len(p.Pools))
	return p.newTariff(free, p.relaxed(free, stop).Earliest())
}

func (p *planner) deadlineTariff(deadline float64, stop func() bool) *tariff {
	prices := p.weights(p.poolPrice)
	if math.IsInf(deadline, 1) {
		return p.plainTariff(prices)
	}
	return p.newTariff(prices, p.relaxed(prices, stop).ByDeadline(deadline))
}

// budgetTariff is for plans that end no later than latest, and near it if they keep the budget.
func (p *planner) budgetTariff(budget, latest float64, known *prices) *tariff {
	prices := p.pricesWithStartups(latest)
	least := p.fluidEnd(known.earliest, 0)
	return p.newTariff(prices, p.relaxed(prices, known.stop).WithinBudget(budget, least, latest))
}

// pricesWithStartups spreads a slot's start-up over the most work that it can do by the horizon.
func (p *planner) pricesWithStartups(horizon float64) []float64 {
	return p.weights(func(pool int) float64 {
		markup := math.Inf(1)
		for _, l := range p.racks[pool].idle {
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
