package world

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/units"
)

// plenty is more than any storm can spend.
const plenty = 1_000_000 * units.Credit

// CappedStorm is a [Storm] in which most sites have an allocation, and most applications a budget for each site.
func CappedStorm(seed uint64) (*World, error) {
	options, random := randomOptions(seed), rand.New(rand.NewPCG(seed, 2))
	for i := range options.Grid.Sites {
		if random.Float64() < 0.7 {
			options.Grid.Sites[i].Allocation = new(randomCap(random))
		}
	}
	w, err := New(options)
	if err != nil {
		return nil, err
	}
	w.scheduleStorm(2+w.Random.IntN(3), func(s *Submission) {
		if w.chance(0.7) {
			s.Budget, s.SiteBudgets = nil, w.randomSiteBudgets()
		}
	})
	w.After(w.UpTo(stormLength), func() { w.allowRefusal(w.Broker.Amend(1, api.Amendment{SiteBudgets: w.randomSiteBudgets()})) })
	return w, nil
}

// randomCap pays for between a few seconds and an hour of a core.
func randomCap(random *rand.Rand) units.Credits {
	length := oneOf(random, time.Minute, 10*time.Minute, time.Hour)
	return units.Credits(random.Float64() * length.Hours() * float64(units.Credit))
}

func (w *World) randomSiteBudgets() api.SiteBudgets {
	budgets := api.SiteBudgets{}
	for i, site := range w.Sites {
		if i == 0 || w.chance(0.7) {
			budgets[site.Name] = randomCap(w.Random)
		}
	}
	return budgets
}

// Allocate sets a site's allocation. Its agent, if it runs, starts anew to read it.
func (s *Site) Allocate(allocation units.Credits) {
	s.Allocation = &allocation
	if s.agent != nil {
		s.CrashAgent()
		s.StartAgent()
	}
}

// lavish gives an application all the money that it could need, at every site.
func (w *World) lavish(app core.Application) api.Amendment {
	if len(app.SiteBudgets) == 0 {
		return api.Amendment{Budget: new(plenty)}
	}
	change := api.Amendment{SiteBudgets: api.SiteBudgets{}}
	for _, site := range app.SiteBudgets.Sites() {
		change.SiteBudgets[site] = plenty
	}
	return change
}

// checkCaps adds up the charges and the holds at each site, and compares them with every cap there.
func (a *auditor) checkCaps() error {
	type place struct {
		application core.ApplicationID
		site        string
	}
	used, allUsed := map[place]units.Credits{}, map[string]units.Credits{}
	for c := range a.store.charges() {
		amount := c.amount + a.lease(c.lease).escrowed
		if app := &a.store.applications[c.application-1]; len(app.SiteBudgets) > 0 {
			at := place{app.ID, c.site}
			used[at] += amount
			if used[at] > app.SiteBudgets[at.site] {
				return fmt.Errorf("application %s has spent or holds %s at %s, past its caps %s", app.ID, used[at], at.site, app.SiteBudgets)
			}
		}
		allUsed[c.site] += amount
	}
	for _, site := range a.world.Sites {
		if site.Allocation != nil && allUsed[site.Name] > *site.Allocation {
			return fmt.Errorf("%s are spent or held at %s, past its allocation of %s", allUsed[site.Name], site.Name, site.Allocation)
		}
	}
	return nil
}
