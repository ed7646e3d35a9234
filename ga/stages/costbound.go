package stages

import (
	"iter"
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/ga/internal/ranking"
)

// leastEnd bounds the makespan under a budget.
func (p *planner) leastEnd(budget float64) float64 {
	end := p.soonest
	if !math.IsInf(budget, 1) && len(p.Stages) > 0 {
		for surcharges, cost := range p.lagrangianPrices(math.Inf(1)) {
			end = max(end, p.relaxedEnd(cost-budget*(1+2*ranking.Rounding), surcharges, slices.Min(p.firsts)))
		}
	}
	return end
}

// leastCost bounds the running cost under a deadline that some plan keeps.
func (p *planner) leastCost(deadline float64) float64 {
	p.clearGantts()
	least := 0.0
	for stage := range p.Stages {
		least += p.costAlone(stage, deadline*(1+2*ranking.Rounding)-p.tails[stage])
	}
	if math.IsInf(deadline, 1) || len(p.Stages) == 0 {
		return least
	}
	from := slices.Min(p.firsts)
	for surcharges, cost := range p.lagrangianPrices(deadline) {
		for _, a := range p.arrivals {
			cost -= surcharges[a.pool] * float64(a.Count) * max(0, deadline*(1+2*ranking.Rounding)-max(from, a.Ready))
		}
		least = max(least, cost)
	}
	return least
}

// costAlone is the least running cost of a stage if each of its kinds had the pools to itself.
func (p *planner) costAlone(stage int, due float64) float64 {
	least := math.Inf(1)
	for _, f := range p.shapeInfos[stage] {
		p.clear(f, p.heads[stage])
		cost := 0.0
		for i := range f.bags {
			b, left := &f.bags[i], f.bags[i].tasks
			for _, tier := range p.tiers(f, b, 0) {
				tasks := min(left, p.capacityBy(b, left, tier, due).room)
				cost, left = cost+float64(tasks)*b.times[tier[0]]*p.slotPrice(f, tier[0]), left-tasks
			}
			if left > 0 {
				cost = math.Inf(1)
			}
		}
		least = min(least, cost)
	}
	return least
}

// lagrangianPrices yields one set of surcharges for each pool's price level. They raise the cheaper
// pools to that level. With each set comes the least that the tasks would cost at the raised
// prices. No plan costs less than that, minus the surcharge on all the cores until its end.
func (p *planner) lagrangianPrices(deadline float64) iter.Seq2[[]float64, float64] {
	return func(yield func([]float64, float64) bool) {
		surcharges, prices := make([]float64, len(p.Pools)), make([]float64, len(p.Pools))
		const most = 16 // of many pools, an even sample will do
		for i := len(p.levels) - 1; i >= 0; i -= (len(p.levels) + most - 1) / most {
			for pool := range prices {
				prices[pool] = p.surchargedPrice(pool, p.levels[i])
				surcharges[pool] = prices[pool] - p.Pools[pool].Price
			}
			cost := 0.0
			for stage := range p.Stages {
				cost += p.leastWork(stage, prices, deadline)
			}
			if !yield(surcharges, cost) {
				return
			}
		}
	}
}
