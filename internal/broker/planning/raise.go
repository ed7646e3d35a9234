package planning

import (
	"maps"
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
)

// capsBind reports whether a site's cap has shaped any plan.
func (g *graph) capsBind() bool {
	return slices.ContainsFunc(g.considered, func(pl *plan) bool {
		return slices.ContainsFunc(pl.stages, func(stage *stagePlan) bool { return stage.fullSites() != nil })
	})
}

// raisedCaps gives budgets for the same sites that would do, and the time that the work should then take.
// They are nil if the application has no budgets by site, or if allocations stand in the way.
func (g *graph) raisedCaps() (api.SiteBudgets, seconds, error) {
	if len(g.SiteBudgets) == 0 {
		return nil, 0, nil
	}
	s := g.withoutBudget()
	s.Optimize = api.OptimizeCost
	lifted := newGraph(s, 0)
	chosen, err := lifted.choose()
	if err != nil {
		return nil, 0, err
	}
	f := chosen.play(full)
	if chance, _ := f.chances(noLimits()); chance < g.Policy.WarningChance {
		return nil, 0, nil
	}
	costs, margin := chosen.costBySite(), f.cost.quantile(g.Policy.FlagsChance)/max(chosen.cost(), 1e-12)
	raised, _ := g.raise(func(site int) credits { return costs[g.Sites[site].Name].Float() * margin })
	return raised, g.wait + f.end.quantile(g.Policy.FlagsChance), nil
}

// raise lifts the budget of each site to what is needed there, as far as its allocation allows. It gives the money that they then leave.
func (g *graph) raise(needed func(site int) credits) (api.SiteBudgets, purse) {
	raised, money := maps.Clone(g.SiteBudgets), slices.Clone(g.money)
	for i, site := range g.Sites {
		if site.Budget == nil {
			continue
		}
		used, wanted := raised[site.Name]-site.Budget.Left, fromCredits(needed(i))
		budget := roundUpCredits(used + wanted)
		if site.Allocation != nil {
			budget = min(budget, used+site.Allocation.Left)
		}
		if wanted > site.Budget.Left && budget > raised[site.Name] {
			raised[site.Name], money[i] = budget, (budget - used).Float()
		}
	}
	return raised, money
}

// capsToBuy gives the budgets by site that buy a plan, and its chance of keeping them and a deadline. They are nil if the present ones do.
func (g *graph) capsToBuy(pl *plan, deadline seconds) (_ api.SiteBudgets, chance float64) {
	f := pl.play(full)
	if enough, _ := f.chances(noLimits()); len(g.SiteBudgets) == 0 || enough >= g.Policy.FlagsChance {
		return nil, 0
	}
	costs := make([]series, len(g.money))
	for _, stage := range pl.stages {
		for site, own := range stage.play(full).bySite {
			for d := range drawCount {
				costs[site][d] += own[d]
			}
		}
	}
	raised, money := g.raise(func(site int) credits { return costs[site].quantile(g.Policy.FlagsChance) })
	bought := futures{end: f.end}
	for site := range costs {
		for d, cost := range costs[site] {
			bought.stranded[d] = bought.stranded[d] || cost > money[site]
		}
	}
	chance, _ = bought.chances(limits{deadline, math.Inf(1)})
	return raised, chance
}
