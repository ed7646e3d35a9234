package ga

import (
	"math"

	"github.com/gridbroker/gridbroker/ga/internal/ranking"
)

func (p *planner) dbc() *placement {
	prices := p.weights(p.poolPrice)
	if p.goal.Objective == Time {
		return p.withinShares(prices)
	}
	deadline := p.goal.Deadline * (1 + ranking.Rounding/2)
	return p.inOrder(p.wanted, func(kind, tasks int) {
		p.endFirst(kind, p.fillBy(kind, tasks, prices, deadline))
	})
}

// withinShares sends each task where it ends first for its share of the money
// left, or else where it is cheapest. Shares go by the tasks' least prices.
func (p *planner) withinShares(prices []float64) *placement {
	if math.IsInf(p.goal.Budget, 1) {
		return p.mct()
	}
	money, owed := p.goal.Budget, p.pricedWork(prices)
	affordable := make([]float64, len(p.Pools))
	return p.inOrder(p.wanted, func(kind, tasks int) {
		_, least := p.leastBy(kind, prices)
		// What a task saves raises the later shares, so a kind goes in a few rounds.
		const rounds = 4
		for round := (tasks + rounds - 1) / rounds; tasks > 0; tasks -= round {
			round = min(round, tasks)
			share := least
			if owed > 0 && money > owed {
				share = max(least, money*(least/owed))
			}
			for pool, time := range p.Kinds[kind].Times {
				affordable[pool] = 1
				if time*prices[pool] > share {
					affordable[pool] = math.Inf(1)
				}
			}
			placed := len(p.steps)
			p.leastScoreFirst(kind, round, 0, affordable)
			for _, s := range p.steps[placed:] {
				money -= float64(s.Count) * p.price(kind, s.pool)
			}
			owed -= float64(round) * least
		}
	})
}
