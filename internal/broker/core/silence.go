package core

import (
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// A site that stops reporting may be dead, or only out of reach. So its leases keep their holds,
// their tasks run elsewhere on the free money, and the first success of each task counts.

const (
	// longestMoveDelay bounds the wait for a silent site before its tasks move.
	longestMoveDelay = 15 * time.Minute
	// SettleTimeout is how long leases that were told to stop are waited for.
	SettleTimeout = time.Minute
)

// silence is how long a site has not reported while the broker was listening. It is zero
// for a site of a user's own grid that this process has not tried to reach.
func (c *Core) silence(now time.Time, s *site) time.Duration {
	if s.id.Grid != SharedGrid && s.heard.IsZero() {
		return 0
	}
	return min(now.Sub(c.listeningSince), now.Sub(s.heard))
}

// noteSilence marks the leases of a site that has stopped reporting, and moves their tasks in due time.
func (c *Core) noteSilence(now time.Time, s *site) {
	silence := c.silence(now, s)
	for _, l := range s.leases {
		if !l.Silent && silence > c.Silence {
			l.Silent = true
			c.saveLease(l)
		}
		if !l.Silent {
			continue
		}
		c.stopAwaitingCancels(now, l)
		// A copy of a task that runs in place would write the same files. It waits for the lease to be written off.
		movable := !l.app.Interactive && !l.stage.spec.InPlace()
		if !l.tasksMoved && l.app.buying() && movable && (l.stopping() || silence > l.moveDelay()) {
			c.moveTasks(l)
		}
	}
}

// moveDelay grows with the length of a lease's tasks, so that a short outage does not have hours of work paid twice.
func (l *lease) moveDelay() time.Duration {
	length := l.stage.Estimate
	if l.stage.ran() > 0 {
		length = time.Duration(l.stage.Worked / float64(l.stage.ran()) * float64(time.Second))
	}
	if l.stage.spec.Checkpoint != nil {
		length = 0 // Only the work since the last save is at stake.
	}
	for _, assignment := range l.Assignments {
		if assignment.running() {
			length = max(length, l.Elapsed-assignment.Since)
		}
	}
	return min(length/4, longestMoveDelay)
}

// moveTasks queues a lease's tasks again. The lease keeps them as speculative assignments, and plans no longer count on it.
func (c *Core) moveTasks(l *lease) {
	for i, assignment := range l.Assignments {
		l.requeue(assignment)
		l.Assignments[i].Speculative = true
	}
	l.tasksMoved, l.quotas = true, nil
	l.stage.model, l.app.plan.stale = nil, true
	c.saveLease(l)
}

// endSilence gives a lease whose site is back the tasks that no other has taken, and recalls those that have moved.
func (c *Core) endSilence(l *lease) {
	s := l.stage
	for i, assignment := range l.Assignments {
		switch {
		case !assignment.Speculative || assignment.Cancelled || l.stopping():
		case s.waiting.Has(assignment.Task) && !s.Outdated(assignment.Task, l.ID):
			s.waiting.Remove(assignment.Task)
			l.Assignments[i].Speculative = false
		case !assignment.running():
			l.Recall = l.LastTicket
		}
	}
	l.Silent, l.tasksMoved, l.backFromSilence = false, false, true
	l.app.plan.stale = true
	c.saveLease(l)
}

// stopCopies ends the later leases that only repeat what a lease has kept running through a silence.
// It waits for a heartbeat, since a site that is back may yet find that its worker has died.
func (c *Core) stopCopies(now time.Time, l *lease) {
	if !l.backFromSilence || l.stopping() || l.Settled() || now.Sub(l.lastProgressAt(now)) > c.Silence/2 {
		return
	}
	l.backFromSilence = false
	original := func(copied Assignment) int {
		return slices.IndexFunc(l.Assignments, func(a Assignment) bool {
			return a.Task == copied.Task && a.running() && !a.Cancelled && !copied.Speculative && !l.stage.Outdated(a.Task, l.ID)
		})
	}
	for _, other := range l.stage.leases() {
		if other.ID <= l.ID || len(other.Assignments) == 0 || slices.ContainsFunc(other.Assignments, func(a Assignment) bool { return original(a) < 0 }) {
			continue
		}
		for i, copied := range other.Assignments {
			l.Assignments[original(copied)].Speculative, other.Assignments[i].Speculative = false, true
		}
		c.stop(other)
		c.saveLease(other)
		c.saveLease(l)
	}
}

// plannedLeases lists the leases of a group that a plan is made with. A co-allocation is known by its lead.
func (g *group) plannedLeases() []*lease {
	return slices.DeleteFunc(g.leases(), func(l *lease) bool { return l.follows() || l.tasksMoved })
}

// outOfTouch reports whether a lease's site is known not to report.
func (l *lease) outOfTouch(now time.Time) bool { return l.Silent || l.site.known() && l.site.away(now) }

// dependsOnSilentSite reports whether some tasks are only at a site that does not report. No end can be foreseen then.
func (a *application) dependsOnSilentSite(now time.Time) bool {
	return slices.ContainsFunc(a.leases, func(l *lease) bool { return l.outOfTouch(now) && !l.tasksMoved && len(l.Assignments) > 0 })
}

// lacksHeldMoney reports whether the budget pays for the plan only once the holds at silent sites have come back.
func (a *application) lacksHeldMoney(now time.Time) bool {
	var stuck units.Credits
	for _, l := range a.leases {
		if l.Silent {
			stuck += l.Hold - l.Rate.Cost(l.elapsed(now))
		}
	}
	return stuck > 0 && a.Budget != nil && a.plan.expectedCost != nil && *a.plan.expectedCost+stuck > *a.Budget
}

// describeSilence says what a silent site means for an application, or nothing if it has no lease at one.
func (a *application) describeSilence(now time.Time) string {
	at := slices.IndexFunc(a.leases, func(l *lease) bool { return l.outOfTouch(now) })
	if at < 0 {
		return ""
	}
	text := fmt.Sprintf("the agent of %s is away; its leases may still run, so their holds stay", a.leases[at].site.id.Name)
	switch {
	case a.Outcome != "" && a.Reason != "":
		return a.Reason + "; " + text
	case !a.buying():
		return text
	case a.dependsOnSilentSite(now):
		return text + "; if it stays away, their tasks move to other sites"
	case a.lacksHeldMoney(now):
		return text + "; the free money pays for only some of the tasks, and the rest wait for those holds, or for a larger budget"
	case a.plan.reason != "":
		return text + "; their tasks can move, but " + a.plan.reason
	}
	return text + "; their tasks move to other sites, as far as the free money pays"
}
