package core

import (
	"slices"
	"time"
)

const (
	// planGap keeps a busy application from taking up the planner.
	planGap = 10 * time.Millisecond
	// Unless something asks for a plan sooner, the time between two plans lies between these.
	minReplanInterval, maxReplanInterval = time.Second, 30 * time.Minute
)

// urgency is the share of the replan interval that must pass before a request for a plan is met. So
// an application is planned a bounded number of times, however many leases end.
type urgency float64

const soon, later urgency = 0.4, 1

// replanSchedule says when an application is planned next.
type replanSchedule struct {
	// stale asks for a plan at once. requestedAt, if set, asks for a plan by that time.
	stale       bool
	requestedAt time.Time
	// pending says that a snapshot is with the planner.
	pending bool
	// parked says that the application waits far back in a line, where a new plan would change nothing.
	parked bool
	// stuck says that the latest plan found no cluster or no money, and left the application with no lease.
	stuck      bool
	taken, due time.Time
	// offersDue, if set, is how long the next plan waits for new offers.
	offersDue time.Time
	// replanInterval is the usual time between two plans. It shrinks as the expected end nears.
	replanInterval time.Duration
}

func (p *replanSchedule) requestReplan(u urgency) {
	if at := p.taken.Add(max(time.Duration(float64(p.replanInterval)*float64(u)), planGap)); p.requestedAt.IsZero() || at.Before(p.requestedAt) {
		p.requestedAt = at
	}
}

func (p *replanSchedule) next() time.Time {
	switch {
	case !p.offersDue.IsZero():
		return p.offersDue
	case p.stale:
		return p.taken.Add(planGap)
	case p.parked:
		return p.taken.Add(maxReplanInterval)
	case !p.requestedAt.IsZero():
		return earlier(p.requestedAt, p.due)
	}
	return p.due
}

// NextPlanAt gives when NextPlan will next have a request, if nothing happens until then.
func (c *Core) NextPlanAt() (at time.Time, some bool) {
	if app := c.nextToPlan(); app != nil {
		return app.plan.next(), true
	}
	return time.Time{}, false
}

func (c *Core) nextToPlan() (first *application) {
	for _, app := range c.awake {
		if app.buying() && !app.plan.pending && (first == nil || app.plan.next().Before(first.plan.next())) && c.replans(app) {
			first = app
		}
	}
	return first
}

func (c *Core) replans(app *application) bool {
	if c.storageFull[app.Account] != "" {
		return false
	}
	if app.Open {
		return app.stages[0].waiting.Len() > 0
	}
	return !c.KeepsPlans || !app.measured() || slices.ContainsFunc(app.groupsLeft(), func(g *group) bool { return g.stage.open() && len(g.leases()) == 0 })
}

// requestReplans asks for new plans for some applications of a grid.
func (c *Core) requestReplans(grid GridID, concerned func(*application) bool) {
	for _, app := range c.awake {
		if app.Grid == grid && concerned(app) {
			app.plan.requestReplan(soon)
		}
	}
}
