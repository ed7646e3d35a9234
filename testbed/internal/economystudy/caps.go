package economystudy

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

// cappedSites is how many sites an application of the capped mix has money at.
const cappedSites = 3

// part is the work that the cap of one site is meant to pay for.
type part struct {
	grid idleGrid
	application
}

// withCaps gives an application a budget for each of a few sites, and a deadline that they can meet.
// Each cap is slack times the least cost of its site's part, so the caps bind as tightly as a plain budget would.
// In the mix of few sites it has the same sites and deadline, and a plain budget.
func (g generator) withCaps(app application, stretch, slack float64) application {
	parts := g.parts(app)
	var earliest time.Duration
	for i := range app.stages {
		var last time.Duration
		for _, p := range parts {
			end, _ := p.grid.pack(p.stages[i], p.ranks, 0)
			last = max(last, end)
		}
		earliest += last
	}
	app.deadline, app.siteBudgets = scale(earliest, stretch)+grace, api.SiteBudgets{}
	var grid idleGrid
	for _, p := range parts {
		p.deadline, grid = app.deadline, append(grid, p.grid...)
		app.siteBudgets[p.grid[0].id.Site] = scale(p.grid.leastCost(p.application), slack)
	}
	app.budget = app.siteBudgets.Total()
	app.leastCost, app.sites = scale(app.budget, 1/slack), app.siteBudgets.Sites()
	if g.mix == fewSitesMix {
		app.leastCost, app.siteBudgets = grid.leastCost(app), nil
		app.budget = scale(app.leastCost, slack)
	}
	return app
}

// parts draws the sites, and shares each stage's tasks among them at random. A lone task is whole in every part.
func (g generator) parts(app application) (parts []part) {
	var weights []float64
	var total float64
	for _, at := range g.caps.Perm(len(g.Design.grid.Sites)) {
		site := slices.DeleteFunc(slices.Clone(g.grid), func(c gridCluster) bool {
			return c.id.Site != g.Design.grid.Sites[at].Name || coresOf(c.Cluster) < coresFor(max(app.ranks, 1), c.Cluster)
		})
		if len(site) > 0 && len(parts) < cappedSites {
			total += uniform(g.caps, 1, 3)
			parts, weights = append(parts, part{site, application{ranks: app.ranks}}), append(weights, total)
		}
	}
	for _, s := range app.stages {
		from := 0
		for i := range parts {
			own, to := s, scale(len(s.runtimes), weights[i]/total)
			if app.kind != parallel {
				own.runtimes = s.runtimes[from:to]
			}
			parts[i].stages, from = append(parts[i].stages, own), to
		}
	}
	return parts
}
