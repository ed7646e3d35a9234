package planning

import (
	"cmp"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga/stages"
	"github.com/gridbroker/gridbroker/units"
)

// allot gives a stage its part of the limits: its end and its cost in an
// outline, stretched as far as the whole outline could be.
func (g *graph) allot(s schedule, stage int, whole limits) limits {
	own := whole
	if whole.time != noDeadline && s.outline.Makespan > 0 {
		own.time = scale(whole.time, s.outline.Stages[stage].End/s.outline.Makespan)
	}
	if whole.money == noBudget || s.cost == 0 {
		return own
	}
	own.money = whole.money.Share(int64(min(g.costIn(s, stage), s.cost)), int64(s.cost))
	if g.Optimize == api.OptimizeCost {
		// It spends no more than its end calls for, so to keep that it may use all that the others can spare.
		spare := whole.money
		for other, m := range g.stages {
			if other != stage {
				spare -= m[0].leastCost()
			}
		}
		own.money = max(own.money, spare)
	}
	return own
}

// costIn gives what is left of a stage's cost in an outline.
func (g *graph) costIn(s schedule, stage int) units.Credits {
	return fromCredits(s.outline.Stages[stage].Cost) + g.stages[stage][0].tailCost()
}

// tailCost is what the running tasks will still cost.
func (p *planner) tailCost() (cost units.Credits) {
	for i, tail := range p.tails {
		cost += p.Leases[i].Rate.Cost(tail)
	}
	return cost
}

// leastCost is what the stage needs to finish at all, with its margin.
func (p *planner) leastCost() units.Credits {
	var credits float64
	for k, kind := range p.kinds {
		var prices []float64
		for i, pl := range p.pools {
			if task := p.times[k][i]; task.fits {
				prices = append(prices, perSecond(units.Credits(pl.packedRate))*task.expected.Seconds())
			}
		}
		if len(prices) > 0 {
			credits += slices.Min(prices) * float64(kind.unstarted)
		}
	}
	return fromCredits(credits*(1+p.excess())) + p.tailCost()
}

// purseOf shares the free money between a stage and those that can start beside it and are planned after it.
func (g *graph) purseOf(s schedule, stage int, later []int, free units.Credits) units.Credits {
	own := g.costIn(s, stage)
	all := own
	for _, other := range later {
		if g.Stages[other].Ready && g.Stages[other].Unstarted.Len() > 0 {
			all = addCredits(all, g.costIn(s, other))
		}
	}
	if own == 0 || all <= own {
		return free
	}
	return free.Share(int64(own), int64(all))
}

// runsBeside reports whether a stage of known length has to share the clusters with another that can start.
func (g *graph) runsBeside(stage int) bool {
	for other, work := range g.Stages {
		if other != stage && work.Ready && work.Unstarted.Len() > 0 {
			return g.stages[stage][0].known()
		}
	}
	return false
}

// inOrder lists the stages as an outline starts them.
func inOrder(outline stages.Plan) []int {
	order := make([]int, len(outline.Stages))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(outline.Stages[a].Start, outline.Stages[b].Start) })
	return order
}
