package core

import (
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/units"
)

// An interactive application is one task that lasts as long as its user's shell. Its lease holds at once all
// the money that it may use, so the time that the user is told does not shrink.

// cancelIfAbandoned ends an interactive application whose user has stopped waiting for it to start.
// Once it runs, its worker notices that the user has left.
func (c *Core) cancelIfAbandoned(now time.Time, app *application) {
	if !app.Interactive || app.Outcome != "" || slices.ContainsFunc(app.leases, func(l *lease) bool { return l.running() > 0 }) {
		return
	}
	if min(now.Sub(app.Submitted), now.Sub(app.awaitedAt), now.Sub(c.listeningSince)) > api.SessionTimeout {
		c.end(now, app, api.Cancelled, "its user left before it started")
	}
}

// extendInteractive pays for more of an interactive lease's walltime as soon as there is money, as after an amendment.
func (c *Core) extendInteractive(l *lease) {
	if l.Paid >= l.Longest || !l.app.buying() {
		return
	}
	if paid := min(l.Longest, l.Rate.Time(c.mostHold(l))-l.Overhead); paid > l.Paid {
		l.Paid = paid
		c.raiseHold(l, l.Rate.Cost(paid+l.Overhead))
		c.saveLease(l)
	}
}

// endInteractive gives an interactive application the outcome of its one attempt, if that was cut short.
func (c *Core) endInteractive(now time.Time, l *lease, attempt Attempt) {
	switch {
	case l.app.Outcome != "" || attempt.Outcome == Succeeded:
	case attempt.Outcome != Cut && attempt.Outcome != Outlived:
		c.end(now, l.app, api.Failed, attempt.Reason)
	case l.endsByMoney():
		c.end(now, l.app, api.OutOfBudget, "its money ran out")
	default:
		c.end(now, l.app, api.Failed, fmt.Sprintf("its walltime of %s ran out", units.FormatDuration(l.Paid)))
	}
}

// endsByMoney reports whether more money would have bought an interactive lease more time.
func (l *lease) endsByMoney() bool {
	return l.Paid < l.limit() || !l.AtLimit && l.limit() < planning.InteractiveWalltime(l.stage.spec)
}

func (a *application) interactiveStatus(now time.Time) *api.InteractiveStatus {
	if !a.Interactive {
		return nil
	}
	status := &api.InteractiveStatus{}
	for _, l := range a.leases {
		used := l.elapsed(now)
		*status = api.InteractiveStatus{
			Site: l.site.id.Name, Cluster: l.Cluster, CostPerHour: l.Rate.Cost(time.Hour),
			Used: units.Seconds(used), Left: units.Seconds(l.Paid - used), EndsByMoney: l.endsByMoney(),
		}
	}
	return status
}
