package core

import (
	"slices"
	"time"
)

// A site with a shared manager asks it for the load only when the broker needs that: for a
// quote, or for a plan that has tasks to place. Its catalogue says so with a Refresh.

const (
	// offersTimeout is how long a quote or a plan waits for new offers, before it makes do with the old.
	offersTimeout = 5 * time.Second
	// offersRequestLife is how long a site that does not answer goes on being asked.
	offersRequestLife = time.Minute
)

// Freshness is how old a site's offers may be, in multiples of its Refresh.
type Freshness int

const (
	// ToStart suits a quote, and the first leases of an application.
	ToStart Freshness = 1
	// ToGoOn suits the plans of a running application, and a view of the sites.
	ToGoOn Freshness = 6
)

// RequestOffers asks the sites of a grid whose offers are too old for new ones.
// It gives the time until which these are worth waiting for, which has passed if none are.
func (c *Core) RequestOffers(now time.Time, grid GridID, freshness Freshness) time.Time {
	return c.requestOffers(now, grid, freshness, func(*site) bool { return true })
}

func (c *Core) requestOffers(now time.Time, grid GridID, freshness Freshness, concerned func(*site) bool) (until time.Time) {
	for _, s := range c.grids[grid] {
		refresh, age := s.catalogue.Refresh, now.Sub(s.offered)+s.catalogue.Age
		stale := refresh > 0 && age/time.Duration(freshness) > refresh
		if !stale && s.problem == "" || s.away(now) || !concerned(s) {
			continue
		}
		if !s.offersRequested(now) {
			s.requestedAt = now
		}
		if giveUp := s.requestedAt.Add(offersTimeout); s.problem == "" && giveUp.After(until) {
			until = giveUp
		}
	}
	return until
}

func (s *site) offersRequested(now time.Time) bool { return now.Sub(s.requestedAt) < offersRequestLife }

// awaitsOffers asks for the offers and the answers that an application's next plan needs, and puts that plan off until they come.
func (c *Core) awaitsOffers(now time.Time, app *application) bool {
	// A plan waits once, so that sites which go stale in turn cannot keep it waiting.
	if !app.plan.offersDue.IsZero() {
		return false
	}
	freshness := ToGoOn
	if len(app.leases) == 0 && app.ran()+app.Failed == 0 && !now.Before(app.NotBefore) {
		freshness = ToStart
	}
	until := c.requestOffers(now, app.Grid, freshness, func(at *site) bool {
		return slices.ContainsFunc(app.stages, func(s *stage) bool {
			return s.open() && s.exclusion(at) == "" && slices.ContainsFunc(s.groups, (*group).hasUnstarted)
		})
	})
	if answered := c.askSitesFor(now, app); answered.After(until) {
		until = answered
	}
	if until.After(now) {
		app.plan.offersDue = until
	}
	return until.After(now)
}

// offersArrived ends a request for a site's offers, and lets the plans go on that waited for no others.
func (c *Core) offersArrived(now time.Time, s *site) {
	if s.requestedAt.IsZero() {
		return
	}
	s.requestedAt = time.Time{}
	if slices.ContainsFunc(c.grids[s.id.Grid], func(other *site) bool { return other.problem == "" && now.Sub(other.requestedAt) < offersTimeout }) {
		return
	}
	for _, app := range c.active {
		if app.Grid == s.id.Grid && app.plan.offersDue.After(now) && !c.awaitsAnswers(now, app) {
			app.plan.offersDue = now
		}
	}
}
