package core

import (
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
)

// writeOffGrace is how long past its last possible moment a lease is waited for.
const writeOffGrace = 5 * time.Minute

// endWrittenOff is the broker's own word for the end of a lease. No site sends it.
const endWrittenOff wire.Cause = "written_off"

// Tick does what depends on time alone: it refills allowances, notes the sites that have fallen silent, and writes
// off the leases that cannot be running any more, and of whose end no word has come. Call it every few seconds.
func (c *Core) Tick(now time.Time) {
	// Silence tells nothing until the agents have had time to find a broker that has started, or woken.
	if now.Sub(c.lastTick) > c.Silence {
		c.listeningSince = now
	}
	c.lastTick = now
	if c.Serving {
		c.refillDue(now)
	}
	for _, app := range slices.Clone(c.active) {
		c.cancelIfAbandoned(now, app)
		c.cancelUnwatched(now, app)
		if app.Outcome == "" {
			app.settlingSince = time.Time{}
		} else if app.settlingSince.Before(c.listeningSince) {
			app.settlingSince = now
		}
	}
	c.takeTurns(now)
	c.sortSleepers(now)
	for _, grid := range slices.Sorted(maps.Keys(c.grids)) {
		for _, s := range c.grids[grid] {
			s.missing = len(s.leases) > 0 && c.silence(now, s) > c.Silence
			c.noteSilence(now, s)
			c.writeOffOverdue(now, s)
		}
	}
}

func (c *Core) writeOffOverdue(now time.Time, s *site) {
	if s.id.Grid != SharedGrid && !c.otherLinkWorks(now, s) {
		s.aloneAt = now
	}
	listened := min(now.Sub(c.listeningSince), now.Sub(s.aloneAt))
	silence, away := c.silence(now, s), s.away(now)
	overdue := func(l *lease) bool {
		// No start is before StartBy unless the site is silent, and this is much quicker to see.
		mustHaveEnded := (l.Silent || away || now.After(l.StartBy)) && now.After(l.lastStart(now).Add(l.Paid+writeOffGrace))
		if s.id.Grid == SharedGrid {
			return l.heartbeatExpired(silence) || mustHaveEnded && listened >= writeOffGrace
		}
		// The bill of an application that is over is closed by a later process, if that cannot log in either.
		givenUp := l.app.Outcome != "" && s.offered.IsZero() && !s.heard.IsZero()
		return mustHaveEnded && l.Silent && (listened >= writeOffGrace || givenUp)
	}
	for slices.ContainsFunc(s.leases, overdue) {
		c.writeOff(now, s.leases[slices.IndexFunc(s.leases, overdue)])
	}
	s.writtenOff = slices.DeleteFunc(s.writtenOff, (*lease).stageUnloaded)
}

// otherLinkWorks reports whether another site of the same grid answers over SSH. If none does,
// the broker may be a laptop with no network, whose leases have done their work all the same.
func (c *Core) otherLinkWorks(now time.Time, s *site) bool {
	return slices.ContainsFunc(c.grids[s.id.Grid], func(other *site) bool { return other != s && other.catalogue.Detached && !other.away(now) })
}

// heartbeatTimeout is how long a new lease may run without word from the broker, or zero for no
// limit. With a timeout the broker knows when a silent site has stopped, and can spend the freed
// holds elsewhere. That is worth the lost work only for a deadline.
func (c *Core) heartbeatTimeout(now time.Time, app *application, purchase planning.Purchase) time.Duration {
	if app.Open && !c.Serving {
		return openHeartbeatTimeout
	}
	const shortest, share = 20 * time.Second, 12
	left := app.Deadline.Sub(now)
	tooLongToRepeat := slices.ContainsFunc(purchase.Quotas, func(q planning.Quota) bool { return q.Tasks > 0 && (q.Needs == 0 || q.Needs > left/3) })
	if !c.onSharedGrid(app) || app.class() != market.Deadline || len(c.grids[app.Grid]) < 2 || tooLongToRepeat || c.site(SiteID{app.Grid, purchase.Site}).catalogue.Detached {
		return 0
	}
	return max(left/share, shortest, c.Silence*2/3)
}

// heartbeatExpired reports whether a lease's worker has certainly left after so long a
// silence. That cannot be known of a worker that gets suspended.
func (l *lease) heartbeatExpired(silence time.Duration) bool {
	const grace = 5 * time.Second
	return l.HeartbeatTimeout > 0 && !l.TakesTurns && silence > l.HeartbeatTimeout*3/2+grace
}

// lastStart is the moment from which a lease's paid time is counted for a
// write-off. An agent that reports has longer, as it may be sending outputs.
// Each suspension moves it on.
func (l *lease) lastStart(now time.Time) time.Time {
	start := l.StartBy
	if l.started() && (l.Silent || l.site.away(now)) {
		start = l.Started
	}
	if shifted := l.elapsedAt.Add(-l.Elapsed); l.TakesTurns && shifted.After(start) {
		return shifted
	}
	return start
}

// writeOff settles a lease at its last known heartbeat, and keeps a copy that late results can be read against.
func (c *Core) writeOff(now time.Time, l *lease) {
	assignments := slices.Clone(l.Assignments)
	c.settle(now, l, wire.End{Cause: endWrittenOff}, LeaseWrittenOff)
	c.addSpendPoints(now)
	l.site.writtenOff = append(l.site.writtenOff, &lease{Lease: l.Lease, app: l.app, stage: l.stage, group: l.group, site: l.site})
	l.site.writtenOff[len(l.site.writtenOff)-1].Assignments = assignments
}

// stageUnloaded reports whether a lease's stage has left memory, or has been loaded anew.
func (l *lease) stageUnloaded() bool { return l.app.stages == nil || l.app.stages[l.Stage] != l.stage }

// applyLateReport takes the successes of a written-off lease whose tasks have no result yet.
// They add results, never charges. It reports whether more may come.
func (c *Core) applyLateReport(now time.Time, l *lease, state *wire.LeaseReport) (more bool) {
	if l.stageUnloaded() || state.After < 0 || state.After > l.Events {
		return false
	}
	for _, event := range state.Events[min(l.Events-state.After, len(state.Events)):] {
		l.Events++
		at, found := l.findAssignment(event.Ticket)
		switch {
		case found && event.Kind == wire.EventStarted:
			l.Assignments[at].Since = max(event.At, 1)
		case found && event.Kind == wire.EventSucceeded:
			// Its task has gone back to the queue, so it is one more copy.
			l.Assignments[at].Speculative = true
			if attempt := c.attemptOf(l, l.Assignments[at], event); c.acceptAttempt(l, l.Assignments[at], attempt) {
				c.record(now, l, attempt)
			}
		}
	}
	c.finishIfDone(now, l.app)
	return state.End == nil
}
