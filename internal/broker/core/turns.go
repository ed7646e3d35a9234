package core

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

// A lease on a user's own machine may last for all of its application, and no manager shares the cores out. So the
// runs there give way to each other until their shares are even. Where the leases are too large for that, they take
// turns. A stage that has not begun goes first, so a short run gets through at once.

const (
	// A lease gives way to one that has waited for turnDelay. It does so after shortTurn for a stage that has not
	// begun, or to even the shares, and else after longTurn.
	turnDelay, shortTurn, longTurn = time.Second, 5 * time.Second, time.Minute
	// A long turn also lasts for this many tasks in a row, as slots stand idle while its last tasks end.
	tasksInLongTurn = 10
)

// isOwnMachine reports whether a site is a built-in one of a grid that the user brought along.
func (s *site) isOwnMachine() bool {
	return s.id.Grid != SharedGrid && s.catalogue.Manager == string(sites.Builtin)
}

// competesWith reports whether the cores of one lease on a user's own machine may be those that another waits for.
func (l *lease) competesWith(other *lease) bool {
	if l.site.id.Grid == other.site.id.Grid {
		return l.sharesCluster(other)
	}
	return other.site.isOwnMachine() && l.site.sharesHost(other.site)
}

// sharesHost reports whether the agents of two sites of a user's own grids run on one machine.
func (s *site) sharesHost(other *site) bool {
	if s.catalogue.Detached || other.catalogue.Detached {
		return s.home == other.home && s.id.Name == other.id.Name
	}
	return true
}

// takeTurns makes room on users' own machines for the applications that have less than their share.
func (c *Core) takeTurns(now time.Time) {
	for _, app := range c.active {
		if app.Grid == SharedGrid || !app.buying() || len(c.active) == 1 {
			continue
		}
		waiting := slices.DeleteFunc(slices.Clone(app.leases), func(l *lease) bool {
			return l.started() || !l.site.isOwnMachine() || !l.takesCores() || l.Lead != 0 || now.Sub(l.Bought) < turnDelay
		})
		if len(waiting) > 0 {
			first := waiting[0]
			c.giveTurn(slices.DeleteFunc(waiting, func(l *lease) bool { return !l.sharesCluster(first) }))
		}
	}
}

// giveTurn drains leases for those of one application that wait on a cluster. They end their running tasks, so no
// work is lost.
func (c *Core) giveTurn(waiting []*lease) {
	app := waiting[0].app
	// coming counts the cores that are about to be free.
	coming, cores := 0, map[*application]int{}
	var holders []*lease
	for _, other := range c.active {
		for _, l := range other.leases {
			switch {
			case !l.started() || !waiting[0].competesWith(l):
			case !l.takesCores():
				coming += l.Cores
			default:
				cores[other] += l.Cores
				holders = append(holders, l)
			}
		}
	}
	for _, next := range waiting {
		for _, l := range holders {
			evens := l.Elapsed >= shortTurn && cores[l.app]-l.Cores >= cores[app]+next.Cores
			if coming < next.Cores && l.app != app && l.takesCores() && l.mayGiveWay(app) && (evens || cores[app] == 0 && l.hasHadTurn(next.stage)) {
				coming, cores[l.app] = coming+l.Cores, cores[l.app]-l.Cores
				c.drain(l)
				l.app.plan.requestReplan(soon)
			}
		}
		if coming < next.Cores {
			return
		}
		coming, cores[app] = coming-next.Cores, cores[app]+next.Cores
	}
}

// hasHadTurn reports whether a lease has run long enough for a stage that waits.
func (l *lease) hasHadTurn(waiting *stage) bool {
	return l.Elapsed >= shortTurn && waiting.Done+waiting.Failed == 0 || l.Elapsed >= longTurn && l.Attempts >= tasksInLongTurn*l.Slots
}

// turnEndsIn is how long a new application would wait for a lease's cores, if its tasks are so few that one turn runs them.
func (l *lease) turnEndsIn(other *application) (_ time.Duration, givesWay bool) {
	givesWay = l.site.isOwnMachine() && l.started() && l.app != other && other.Done+other.Failed == 0 &&
		other.Total <= tasksInLongTurn*l.Slots && l.mayGiveWay(other)
	return max(shortTurn-l.Elapsed, turnDelay) + l.yieldsIn(), givesWay
}

// mayGiveWay keeps a turn from costing an application its deadline, or the last of its budget.
func (l *lease) mayGiveWay(other *application) bool {
	app := l.app
	// The slots that a turn leaves idle cost at most a task each. An open application has no forecast to keep to.
	affords := app.Budget == nil || app.Open || app.plan.expectedCost != nil && *app.plan.expectedCost+l.taskCost()*units.Credits(l.Slots) <= *app.Budget
	return l.Lead == 0 && l.group.hasUnstarted() && affords && (app.Deadline.IsZero() || l.yieldsTo(other))
}

// addOtherGrids adds to the view of a user's own machine the leases that other grids have there under the site's name.
func (c *Core) addOtherGrids(now time.Time, view *planning.Site, s *site, seenBy *application) {
	if !s.isOwnMachine() {
		return
	}
	for _, app := range c.active {
		for _, l := range app.leases {
			at := slices.IndexFunc(view.Clusters, func(cluster planning.Cluster) bool { return cluster.Offer.Cluster == l.Cluster })
			if at >= 0 && l.site != s && l.site.id.Name == s.id.Name && l.site.isOwnMachine() && s.sharesHost(l.site) {
				view.Clusters[at].Taken = l.appendTaken(view.Clusters[at].Taken, now, seenBy, 0)
			}
		}
	}
}
