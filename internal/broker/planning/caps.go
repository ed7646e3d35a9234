package planning

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/units"
)

// Cap is a limit on what an application spends at one site.
type Cap struct {
	// Free can be held now. Left can be spent in all, as it counts the holds that should return.
	Free, Left units.Credits
}

// limit gives the tighter of a site's caps, or nil if it has none.
func (s Site) limit() *Cap {
	if s.Budget == nil || s.Allocation == nil {
		return cmp.Or(s.Budget, s.Allocation)
	}
	return &Cap{min(s.Budget.Free, s.Allocation.Free), min(s.Budget.Left, s.Allocation.Left)}
}

// describeCap says what is left of the cap that binds at a site.
func (s Site) describeCap() string {
	if s.Budget != nil && s.Budget.Left == s.limit().Left {
		return fmt.Sprintf("%s credits of the budget for %s", s.Budget.Left, s.Name)
	}
	return fmt.Sprintf("%s credits of the allocation of %s", s.Allocation.Left, s.Name)
}

// DescribeCaps lists what is left at the sites that have a cap. It is empty if none has.
func (s Snapshot) DescribeCaps() string {
	var parts []string
	for _, site := range s.Sites {
		if site.Exclusion == "" && site.limit() != nil {
			parts = append(parts, site.describeCap())
		}
	}
	return firstFew(parts, ", ")
}

// CapsWorth gives what the work that the budgets by site pay for would cost on the cheapest cluster. A lone task can use only one of them.
func (s Snapshot) CapsWorth() (worth units.Credits) {
	if len(s.SiteBudgets) == 0 || len(s.Stages) == 0 {
		return 0
	}
	first := s.Stages[0]
	for i, site := range s.Sites {
		rate := LeastRate(first, s.Sites[i:i+1], s.Class)
		if rate == 0 {
			continue
		}
		own := s.SiteBudgets[site.Name].Share(int64(min(first.LeastRate, rate)), int64(rate))
		if len(s.Stages) == 1 && first.toRun() == 1 {
			worth = max(worth, own)
		} else {
			worth += own
		}
	}
	return worth
}

// purse has the money that is left at each of a snapshot's Sites, and +Inf where there is no cap.
// A last entry stands for co-allocations. The purse is nil if no site has a cap.
type purse []credits

func (s Snapshot) purse() purse {
	if !slices.ContainsFunc(s.Sites, func(site Site) bool { return site.limit() != nil }) {
		return nil
	}
	money := slices.Repeat(purse{math.Inf(1)}, len(s.Sites)+1)
	for i, site := range s.Sites {
		if limit := site.limit(); limit != nil {
			money[i] = limit.Left.Float()
		}
	}
	return money
}

func (money purse) caps(site int) bool { return money != nil && !math.IsInf(money[site], 1) }

// reach is the money at all the sites that some stage can use.
func (g *graph) reach() credits {
	if g.money == nil {
		return math.Inf(1)
	}
	usable := make(purse, len(g.money))
	for _, options := range g.options {
		for _, p := range options {
			for _, site := range p.siteIndexes() {
				usable[site] = g.money[site]
			}
		}
	}
	var sum credits
	for _, money := range usable {
		sum += money
	}
	return sum
}

// funds is the money of a stage's unstarted tasks.
type funds struct {
	// money is all that the running tasks and the earlier stages leave. fair leaves the later stages their part too, and is passed only if it must be.
	money, fair purse
}

// fundsFor gives what a stage may plan with. A later stage that can run at one site only keeps all that it needs there.
// The others share each site's money by their work, so that each can use all the sites at once.
func (g *graph) fundsFor(stage int, planned []*stagePlan) funds {
	if g.money == nil {
		return funds{}
	}
	money, kept, laterWork := slices.Clone(g.money), make(purse, len(g.money)), make([]seconds, len(g.money))
	for i, options := range g.options {
		p := options[0]
		for _, pl := range p.pools {
			money[pl.siteIndex] -= pl.runningCost
		}
		switch sites := p.siteIndexes(); {
		case i == stage:
		case planned[i] != nil:
			for site := range money {
				money[site] -= planned[i].costAt(site)
			}
		case len(sites) == 1:
			kept[sites[0]] += p.work() * p.leastWorkPrice * p.level(g.Policy.TargetChance)
		default:
			for _, site := range sites {
				laterWork[site] += p.work()
			}
		}
	}
	fair, own := slices.Clone(money), g.options[stage][0]
	for site := range fair {
		fair[site] -= kept[site]
		if len(own.siteIndexes()) > 1 && own.work() > 0 {
			fair[site] *= own.work() / (own.work() + laterWork[site])
		}
	}
	return funds{money, fair}
}

// siteIndexes lists the sites of a stage's pools.
func (p *planner) siteIndexes() (sites []int) {
	for _, pl := range p.pools {
		sites = append(sites, pl.siteIndex)
	}
	return slices.Compact(sites)
}

// costAt gives the cost of a stage's unstarted tasks at one site.
func (plan *stagePlan) costAt(site int) (cost credits) {
	for _, l := range plan.loads {
		if plan.by.pools[l.pool].siteIndex == site {
			cost += l.running + l.startups
		}
	}
	return cost
}

// costBySite gives what is left to pay at each site, by its name.
func (pl *plan) costBySite() map[string]units.Credits {
	costs := map[string]units.Credits{}
	for _, stage := range pl.stages {
		for _, pool := range stage.by.pools {
			costs[pool.site] += fromCredits(pool.runningCost)
		}
		for _, l := range stage.loads {
			costs[stage.by.pools[l.pool].site] += fromCredits(l.running + l.startups)
		}
	}
	return costs
}

// fullSites names the sites that would have had more tasks with more money.
func (plan *stagePlan) fullSites() (names []string) {
	for site, full := range plan.full {
		if full {
			names = append(names, plan.by.Sites[site].Name)
		}
	}
	return names
}
