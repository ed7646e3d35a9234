package core

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

// mustYield reports whether a lease must give way if the claimant's deadline is in danger.
// It must if only that one has a promise, or had it first, or is small enough for the lease's own application to bear.
// It also must if its account has used more, and its application has the time.
func (t *contest) mustYield(l *lease) bool {
	return l.Lead == 0 && t.mustMakeRoom(l.app)
}

// mustMakeRoom reports the same of an application's leases. They come many in a row, so it keeps its last answer.
func (t *contest) mustMakeRoom(other *application) bool {
	if t.lastAsked == other {
		return t.lastMust
	}
	app := t.app
	promisedFirst := app.Admission == api.Admitted && (other.Admission != api.Admitted || other.ID > app.ID)
	t.lastAsked = other
	t.lastMust = other != app && (promisedFirst || app.costLeft() <= other.plan.bears || t.use.of(other) > t.use.of(app) && t.mayYield(other))
	return t.lastMust
}

// costLeft is what an application should still cost. Until it has a forecast, its budget stands for that.
func (a *application) costLeft() units.Credits {
	switch {
	case a.plan.expectedCost != nil:
		return max(*a.plan.expectedCost-a.Spent, 0)
	case a.Budget != nil:
		return *a.Budget - a.Spent
	}
	return units.MaxCredits
}

// yieldsIn is how long a lease's running tasks should still take: about half of what one needs at worst.
func (l *lease) yieldsIn() (longest time.Duration) {
	for _, quota := range l.quotas {
		longest = max(longest, quota.Needs)
	}
	switch {
	case !l.started():
		return 0
	case longest == 0:
		return l.limit() - l.Elapsed
	}
	return longest / 2
}

// makeRoom has other leases give way to those of an application that wait in a queue with work to do.
func (c *Core) makeRoom(now time.Time, app *application) {
	var served []*lease
	for _, last := range slices.Backward(app.leases) {
		waits := !last.started() && last.takesCores() && (last.hasQuota() || len(last.Assignments) > 0)
		if waits && !slices.ContainsFunc(served, last.sharesCluster) {
			served = append(served, last)
			c.clearQueueBefore(now, last)
		}
	}
}

// clearQueueBefore drains as many leases as a queued one needs to start, the latest arrivals first.
// They end or save their running tasks, so no work is lost.
func (c *Core) clearQueueBefore(now time.Time, waiting *lease) {
	offer, _ := waiting.site.offer(waiting.Cluster)
	short, t := -waiting.site.freeCores(offer), c.newContest(now, waiting.app, waiting.site, offer)
	for _, l := range slices.Backward(waiting.site.leases) {
		switch {
		case short <= 0 || !l.sharesCluster(waiting) || !l.takesCores():
		case l.ID > waiting.ID && !l.started():
			short -= l.Cores
		case t.mustYield(l):
			short -= l.Cores
			c.giveWay(l)
			if l.stage.spec.Checkpoint != nil {
				c.stop(l)
			}
		}
	}
}

func (l *lease) sharesCluster(other *lease) bool {
	return l.site == other.site && l.Cluster == other.Cluster
}

// takesCores reports whether a lease has cores or waits for them, and is not about to give them back.
func (l *lease) takesCores() bool { return !l.stopping() && !l.draining() }
