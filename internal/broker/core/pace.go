package core

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

const (
	// planGap keeps a busy application from taking up the planner.
	planGap = 10 * time.Millisecond
	// A plan that nothing has upset lives between these.
	shortestPlanLife, longestPlanLife = time.Second, 30 * time.Minute
)

// urgency is the share of its life that a plan may keep after an upset. So
// however many leases end, an application is planned a bounded number of times.
type urgency float64

const soon, later urgency = 0.4, 1

// pace says when an application is planned next.
type pace struct {
	// stale asks for a plan at once, and upsetAt, if set, by then.
	stale   bool
	upsetAt time.Time
	// pending says that a snapshot is with the planner.
	pending    bool
	taken, due time.Time
	// life is a sixth of the time that the application has left, or has had.
	life time.Duration
}

func (p *pace) upset(u urgency) {
	if at := p.taken.Add(max(time.Duration(float64(p.life)*float64(u)), planGap)); p.upsetAt.IsZero() || at.Before(p.upsetAt) {
		p.upsetAt = at
	}
}

func (p *pace) next() time.Time {
	switch {
	case p.stale:
		return p.taken.Add(planGap)
	case !p.upsetAt.IsZero():
		return earlier(p.upsetAt, p.due)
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
	for _, app := range c.active {
		if app.buying() && !app.plan.pending && (first == nil || app.plan.next().Before(first.plan.next())) && c.replans(app) {
			first = app
		}
	}
	return first
}

func (c *Core) replans(app *application) bool {
	return !c.KeepsPlans || app.Admission == api.OnTrial || slices.ContainsFunc(app.stages, func(s *stage) bool {
		return s.open() && !slices.ContainsFunc(app.leases, func(l *lease) bool { return l.stage == s })
	})
}

// upsetGrid asks for new plans for some applications of a grid.
func (c *Core) upsetGrid(grid GridID, concerned func(*application) bool) {
	for _, app := range c.active {
		if app.Grid == grid && concerned(app) {
			app.plan.upset(soon)
		}
	}
}
