package core

import (
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// firstFew is how many tasks must all fail before a run with no max_failures stops.
const firstFew = 5

// application is an Application with what the core knows beyond the store.
type application struct {
	Application
	unsaved bool
	// attended says that somebody has asked this process to buy leases for it.
	attended bool
	// asleep says that it is active, but not among the core's awake ones.
	asleep bool
	// leases has the open leases, in order of ID.
	leases []*lease
	// held adds up their holds.
	held units.Credits
	// rate adds up their rates.
	rate market.Rate
	// stages is nil once the application has an outcome and no open lease.
	stages []*stage
	// heldHistories has the programs of those stages when they were loaded. A retry may change them before it loads new ones.
	heldHistories []Program
	plan          plan
	// settlingSince is the first tick at which the application had ended but still had open leases.
	settlingSince time.Time
	// awaitedAt is when a user last asked for a shell in it.
	awaitedAt time.Time
}

// buying reports whether leases are bought and fed for the application.
func (a *application) buying() bool { return a.attended && a.Outcome == "" }

func (a *application) objective() api.Objective {
	switch {
	case a.Optimize != "":
		return a.Optimize
	case a.Deadline.IsZero():
		return api.OptimizeTime
	}
	return api.OptimizeCost
}

// share gives what a site has done for the application and been paid. It adds the entry if there is none.
func (a *application) share(site string) *api.SiteShare {
	at := slices.IndexFunc(a.Sites, func(s api.SiteShare) bool { return s.Name == site })
	if at < 0 {
		at, a.Sites = len(a.Sites), append(a.Sites, api.SiteShare{Name: site})
	}
	return &a.Sites[at]
}

// finishIfDone ends an application whose tasks have all ended, or have failed too often.
func (c *Core) finishIfDone(now time.Time, app *application) {
	if app.Outcome != "" || app.accepting() {
		return
	}
	if app.Done == app.Total {
		c.end(app.LastResult, app, api.Done, "")
		return
	}
	if !slices.ContainsFunc(app.stages, (*stage).open) {
		reason := fmt.Sprintf("%d of %d tasks failed", app.Failed, app.Total)
		if left := app.unfinishedStages(); len(left) > 0 {
			reason += fmt.Sprintf("; stage %s waits for all of %s to succeed, as it has no allow_failed", left[0].Name, left[0].blockedBy().Name)
		} else if never := app.Total - app.Done - app.Failed; never > 0 {
			reason += fmt.Sprintf("; %d more were to follow those, and did not run", never)
		}
		c.end(app.LastResult, app, api.Failed, reason)
		return
	}
	for _, s := range app.stages {
		if reason := s.tooManyFailures(); reason != "" {
			c.end(now, app, api.Failed, reason)
			return
		}
	}
}

// end gives an application its outcome, and stops its leases.
func (c *Core) end(at time.Time, app *application, outcome api.State, reason string) {
	app.Outcome, app.Ended, app.Reason = outcome, at, reason
	app.StoppedEarly = slices.ContainsFunc(app.stages, (*stage).open)
	c.saveApplication(app)
	c.stopLeases(app)
	c.unload(app)
}

// pause stops buying for an application until it is resumed.
func (c *Core) pause(app *application, reason string) {
	app.attended, app.Reason = false, reason
	c.saveApplication(app)
	c.stopLeases(app)
}

func (c *Core) stopLeases(app *application) {
	for _, l := range app.leases {
		c.stop(l)
	}
}

// unload drops the tasks of an application from memory, once it has ended and its leases are settled.
func (c *Core) unload(app *application) {
	if app.Outcome != "" && len(app.leases) == 0 && !app.accepting() {
		c.recordHistory(app)
		c.reviewRequests(app)
		for i, s := range app.stages {
			s.Checkpointed = app.checkpointed(i)
			c.freeCheckpoints(s)
		}
		app.plan, app.settlingSince = plan{}, time.Time{}
		c.deactivate(app)
	}
}
