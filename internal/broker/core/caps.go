package core

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	appfile "github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// A site has up to two caps: an application's own budget there, and the allocation that all applications share.
// Both go by the site's name, on every grid, so that a change to the grid's file does not renew them.

// siteUse is what some applications have spent and hold at a site, and the rate of their open leases there.
type siteUse struct {
	spent, held units.Credits
	rate        market.Rate
}

func (u *siteUse) add(leases []*lease, site string) {
	for _, l := range leases {
		if l.site.id.Name == site {
			u.held, u.rate = u.held+l.Hold, u.rate+l.Rate
		}
	}
}

// free gives what is neither spent nor held of a cap. An allocation may have been lowered below its use.
func (u siteUse) free(limit units.Credits) units.Credits { return max(limit-u.spent-u.held, 0) }

func (a *application) spentAt(site string) units.Credits {
	if at := slices.IndexFunc(a.Sites, func(s api.SiteShare) bool { return s.Name == site }); at >= 0 {
		return a.Sites[at].Spent
	}
	return 0
}

func (a *application) useAt(site string) siteUse {
	use := siteUse{spent: a.spentAt(site)}
	use.add(a.leases, site)
	return use
}

// accruedAt gives what an application's open leases at a site have used so far.
func (a *application) accruedAt(now time.Time, site string) (accrued units.Credits) {
	for _, l := range a.leases {
		if l.site.id.Name == site {
			accrued += l.Rate.Cost(l.elapsed(now))
		}
	}
	return accrued
}

func (a *application) usedAt(now time.Time, site string) units.Credits {
	return a.spentAt(site) + a.accruedAt(now, site)
}

func (c *Core) allocationUse(site string) siteUse {
	use := siteUse{spent: c.spentAt[site]}
	for _, app := range c.active {
		use.add(app.leases, site)
	}
	return use
}

// headroom is the free money under one cap, and the rate of the leases that draw on it.
type headroom struct {
	free units.Credits
	rate market.Rate
}

// siteHeadroom gives an entry for each cap that an application has at a site.
func (c *Core) siteHeadroom(app *application, s *site) (caps []headroom) {
	if len(app.SiteBudgets) > 0 {
		use := app.useAt(s.id.Name)
		caps = append(caps, headroom{use.free(app.SiteBudgets[s.id.Name]), use.rate})
	}
	if s.allocation != nil {
		use := c.allocationUse(s.id.Name)
		caps = append(caps, headroom{use.free(*s.allocation), use.rate})
	}
	return caps
}

// canHoldAt is the most that an application can hold at a site now.
func (c *Core) canHoldAt(app *application, s *site) units.Credits {
	free := c.canHold(app)
	for _, room := range c.siteHeadroom(app, s) {
		free = min(free, room.free)
	}
	return free
}

// tasksWithinCaps is how many more tasks a lease may be given, so that its site's money does not end in the
// middle of them. The first task of each slot is exempt, as the plan has weighed that.
func (c *Core) tasksWithinCaps(now time.Time, l *lease) int {
	tasks, cost := l.stage.Total, l.taskCost()
	within := func(free units.Credits, apps ...*application) {
		for _, app := range apps {
			for _, other := range app.leases {
				if other.site.id.Name == l.site.id.Name {
					free += other.Hold - other.Rate.Cost(other.elapsed(now)) - other.taskCost()*units.Credits(len(other.Assignments))
				}
			}
		}
		tasks = min(tasks, int(free/cost))
	}
	if limit, capped := l.app.SiteBudgets[l.site.id.Name]; capped && cost > 0 {
		within(l.app.useAt(l.site.id.Name).free(limit), l.app)
	}
	if limit := l.site.allocation; limit != nil && cost > 0 {
		within(c.allocationUse(l.site.id.Name).free(*limit), c.active...)
	}
	return max(tasks, l.Slots-int(l.LastTicket-l.Withheld), 0)
}

// taskCost is what a lease should allow for a task like those that its stage has done. It is zero before the first.
func (l *lease) taskCost() units.Credits {
	const margin = 1.2
	mean := margin * l.stage.Worked / float64(max(l.stage.ran(), 1)) / l.Speed
	return l.Rate.Cost(time.Duration(mean*float64(time.Second))) / units.Credits(l.Slots)
}

// siteCaps gives the caps of an application at a site, for the planner. Each is nil if there is none.
func (c *Core) siteCaps(now time.Time, app *application, s *site) (budget, allocation *planning.Cap) {
	name := s.id.Name
	if limit, capped := app.SiteBudgets[name]; capped {
		budget = &planning.Cap{Free: app.useAt(name).free(limit), Left: limit - app.usedAt(now, name)}
	}
	if s.allocation == nil {
		return budget, nil
	}
	allocation = &planning.Cap{Free: c.allocationUse(name).free(*s.allocation), Left: *s.allocation - c.spentAt[name] - c.claimsBefore(now, app, name)}
	for _, other := range c.active {
		allocation.Left -= other.accruedAt(now, name)
	}
	allocation.Left = max(allocation.Left, 0)
	return budget, allocation
}

// claimsBefore is what the applications that came earlier still plan to spend at a site. They have the first call on its allocation.
func (c *Core) claimsBefore(now time.Time, app *application, site string) (claims units.Credits) {
	for _, other := range c.active {
		// An application that is only quoted has no ID yet.
		if other.buying() && (other.ID < app.ID || app.ID == 0) {
			claims += max(other.plan.expectedAt[site]-other.usedAt(now, site), 0)
		}
	}
	return claims
}

// awaitedAllocation names a site whose allocation may yet pay for more of an application, once others are done with it.
func (c *Core) awaitedAllocation(now time.Time, app *application) string {
	for _, s := range c.grids[app.Grid] {
		usable := func(stage *stage) bool { return !stage.ended() && stage.exclusion(s) == "" }
		if s.allocation == nil || s.whyBarred(app) != "" || !slices.ContainsFunc(app.stages, usable) {
			continue
		}
		name, own := s.id.Name, c.fundsOf(app).free
		budget, allocation := c.siteCaps(now, app, s)
		if budget != nil {
			own = min(own, budget.Free)
		}
		// More of the allocation is of no use to an application whose own money ends first.
		if min(allocation.Free, allocation.Left) < own && c.allocationUse(name).held+c.claimsBefore(now, app, name) > 0 {
			return name
		}
	}
	return ""
}

// amendedBudget gives an application's total budget and its caps by site, as an amendment would leave them.
func (a *application) amendedBudget(change api.Amendment, grid []*site) (*units.Credits, api.SiteBudgets, error) {
	total, bySite := change.Budget, a.SiteBudgets
	if len(change.SiteBudgets) > 0 {
		bySite = api.SiteBudgets{}
		// A site that gets no cap keeps what it has had, and gets no more.
		for _, share := range a.siteShares() {
			bySite[share.Name] = share.Spent + share.Held
		}
		maps.Copy(bySite, a.SiteBudgets)
		for _, site := range change.SiteBudgets.Sites() {
			if err := a.checkSiteBudget(site, change.SiteBudgets[site], bySite.Sites(), grid); err != nil {
				return nil, nil, err
			}
		}
		maps.Copy(bySite, change.SiteBudgets)
	} else if total == nil {
		return a.Budget, bySite, nil
	}
	if err := appfile.CheckBudget(total, bySite); err != nil {
		return nil, nil, fmt.Errorf("budget: %w", err)
	}
	total = api.Application{Budget: total, SiteBudgets: bySite}.TotalBudget()
	if *total < a.Spent+a.held {
		return nil, nil, fmt.Errorf("a budget of %s is below the %s credits that are already spent (%s) or held (%s)", total, a.Spent+a.held, a.Spent, a.held)
	}
	return total, bySite, nil
}

// checkSiteBudget checks a new cap for one site. known has the sites that the application has used, or has a cap for.
func (a *application) checkSiteBudget(site string, budget units.Credits, known []string, grid []*site) error {
	for _, s := range grid {
		if !slices.Contains(known, s.id.Name) {
			known = append(known, s.id.Name)
		}
	}
	switch use := a.useAt(site); {
	case !slices.Contains(known, site) && len(grid) == 0:
		return fmt.Errorf("budget: application %s has not used a site %.64q, and its grid is not open; to add a site, give its cap to resume", a.ID, site)
	case !slices.Contains(known, site):
		return fmt.Errorf("budget: there is no site %.64q; %s", site, spelling.Suggest(site, known, "%q"))
	case budget < use.spent+use.held:
		return fmt.Errorf("a budget of %s at %s is below the %s credits that are already spent (%s) or held (%s) there", budget, site, use.spent+use.held, use.spent, use.held)
	}
	return nil
}

// siteShares describes each site that an application has used, holds money at, or has a cap for.
func (a *application) siteShares() []api.SiteShare {
	view := application{Application: Application{Sites: append([]api.SiteShare{}, a.Sites...)}}
	for _, site := range a.SiteBudgets.Sites() {
		view.share(site).Budget = new(a.SiteBudgets[site])
	}
	for _, l := range a.leases {
		view.share(l.site.id.Name).Held += l.Hold
	}
	return view.Sites
}
