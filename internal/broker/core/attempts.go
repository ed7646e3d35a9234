package core

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// maxDeaths is how many workers may die under one task before the task is blamed, and fails.
const maxDeaths = 10

// noTask marks an assignment that has come back, and is about to be deleted from its lease.
const noTask = 0

// applyEvents takes in events of a lease's worker that are new to the core.
func (c *Core) applyEvents(now time.Time, l *lease, events []wire.Event) {
	for _, event := range events {
		c.advanceClock(now, l, event.At)
		at, found := l.findAssignment(event.Ticket)
		if !found || l.Assignments[at].Task == noTask {
			continue
		}
		switch assignment := &l.Assignments[at]; {
		case event.Kind == wire.EventStarted:
			assignment.Since = min(max(event.At, 1), l.Paid)
			if event.Ticket == l.Withheld+1 {
				l.site.startups.note(now, l.Cluster, assignment.Since)
			}
		case !assignment.running():
			// The plan asked for a recall. Any other return was not foreseen, and needs a new plan.
			if event.Kind != wire.EventRecalled {
				l.app.plan.requestReplan(soon)
			}
			l.requeue(*assignment)
			c.concludeCancel(now, l, *assignment)
			assignment.Task = noTask
		default:
			c.endAttempt(now, l, assignment, event)
		}
	}
	l.Assignments = slices.DeleteFunc(l.Assignments, func(a Assignment) bool { return a.Task == noTask })
	l.Events, l.replanRequested = l.Events+len(events), false
	c.freeCheckpoints(l.stage)
	c.saveLease(l)
	c.finishIfDone(now, l.app)
}

// endAttempt takes in the event that ended a running attempt. The assignment comes back, unless its task has saved and goes on.
func (c *Core) endAttempt(now time.Time, l *lease, assignment *Assignment, event wire.Event) {
	attempt := c.attemptOf(l, *assignment, event)
	accepted := c.acceptAttempt(l, *assignment, attempt)
	if accepted {
		if event.DiskFull && attempt.Outcome == Lost {
			c.noteFullDisk(now, l, &attempt)
		}
		c.record(now, l, attempt)
	}
	if sum := event.Checkpoint.Checksum; sum != "" && (!accepted || attempt.Checkpoint.Checksum == "") {
		l.stage.superseded = append(l.stage.superseded, sum)
	}
	switch {
	case event.Kind != wire.EventSaved:
		c.concludeCancel(now, l, *assignment)
		assignment.Task = noTask
	case accepted:
		assignment.From, assignment.Since = attempt.total(&l.Lease), assignment.Since+attempt.Runtime
	}
}

// attemptOf turns the event that ended a running task into an attempt.
func (c *Core) attemptOf(l *lease, assignment Assignment, event wire.Event) Attempt {
	attempt := Attempt{
		Task: assignment.Task, Runtime: max(min(event.At, l.Paid)-assignment.Since, 0),
		ExitCode: event.ExitCode, Reason: truncate(event.Reason), Files: event.Files, Result: event.Result, Usage: usageOf(event), Saving: Saving{From: assignment.From},
	}
	s := l.stage
	switch event.Kind {
	case wire.EventSucceeded:
		attempt.Outcome, attempt.Final = Succeeded, true
	case wire.EventFailed:
		attempt.Outcome, attempt.Final = Failed, s.tried[assignment.Task].failures >= s.spec.Retries
	case wire.EventTimedOut:
		attempt.Outcome, attempt.Final = TimedOut, s.tried[assignment.Task].failures >= s.spec.Retries
	case wire.EventCut:
		attempt.Outcome, attempt.Reason = Cut, "its lease's paid time ran out"
		if l.AtLimit && l.Paid == l.limit() && l.isFirstInSlot(assignment.Ticket) {
			attempt.Outcome, attempt.Final = Outlived, l.app.Open || !c.sellsLongerThan(l.group, l.Paid)
			attempt.Reason = fmt.Sprintf("it needs more than %s, the longest lease on sale", units.FormatDuration(l.Paid))
		}
	default:
		attempt.Outcome, attempt.Reason = Lost, "its lease was stopped"
	}
	attempt.outgrown = outgrownBy(event, cmp.Or(l.group.spec().Walltime.Duration(), attempt.Runtime))
	if s.spec.Checkpoint != nil {
		c.judgeSave(l, assignment, event, &attempt)
	}
	if assignment.Cancelled && attempt.Outcome != Succeeded && !attempt.goesOn {
		attempt.Outcome, attempt.Final, attempt.Reason = Cancelled, false, cancelledReason
	}
	return attempt
}

// recordLost records a task that was running when its lease ended without a word about it.
func (c *Core) recordLost(now time.Time, l *lease, assignment Assignment, end wire.End) {
	attempt := Attempt{Task: assignment.Task, Outcome: Lost, Runtime: max(l.Elapsed-assignment.Since, 0), Reason: describeEnd(end), Saving: Saving{From: assignment.From}}
	if s := l.stage; end.Cause == wire.EndDied {
		t := s.tried[assignment.Task]
		t.deaths++
		s.tried[assignment.Task] = t
		if t.deaths >= maxDeaths {
			attempt.Final = true
			attempt.Reason = fmt.Sprintf("%d workers died while it ran; it may be killing them, or exhausting the node's memory", t.deaths)
		}
	}
	c.record(now, l, attempt)
}

// record stores an attempt, and gives its task a result or puts it back in the queue.
func (c *Core) record(now time.Time, l *lease, attempt Attempt) {
	app, s := l.app, l.stage
	attempt.Application, attempt.Lease, attempt.Round = app.ID, l.ID, app.Round
	attempt.Number, attempt.Before = s.tried[attempt.Task].attempts+1, l.Worked
	attempt.Final = attempt.Final && !s.Outdated(attempt.Task, l.ID) || app.Interactive
	if attempt.Final && attempt.Outcome != Succeeded && attempt.Outcome != Failed && attempt.ExitCode == 0 {
		attempt.ExitCode = killedExitCode
	}
	l.Attempts, l.Worked = l.Attempts+1, l.Worked+attempt.weight()
	if attempt.Outcome == Lost {
		l.Destroyed += attempt.Runtime
	}
	stored := attempt
	stored.Task += s.Offset
	c.unsaved.attempts = append(c.unsaved.attempts, stored)
	if run, informative := s.applyAttempt(attempt, &l.Lease, app.Round); informative {
		s.history.Add(run)
	}
	l.group.noteUsage(attempt)
	if app.Open && (attempt.Outcome == Succeeded || attempt.Outcome == Failed) {
		l.noteRuntime(attempt.Runtime)
	}
	if s.noteResultKeys(attempt.Result) {
		c.saveApplication(app)
	}
	if attempt.goesOn {
		return
	}
	if !attempt.Final {
		s.enqueue(attempt.Task)
		s.model = nil
		if attempt.Outcome == Failed || attempt.Outcome == TimedOut {
			l.allowOneMore(attempt.Task)
		}
		return
	}
	app.share(l.site.id.Name).Tasks++
	s.notifyFollowers(attempt.Task)
	if at := l.lastProgressAt(now); at.After(app.LastResult) {
		app.LastResult = at
	}
	if attempt.Outcome == Succeeded {
		app.Done, s.Done, s.Worked = app.Done+1, s.Done+1, s.Worked+attempt.worked(&l.Lease)
		// Plan again each time the number of results doubles, since the estimates may have changed.
		if bits.OnesCount(uint(s.ran())) == 1 {
			app.plan.requestReplan(soon)
		}
		// The first results change them most.
		app.plan.stale = app.plan.stale || slices.Contains([]int{1, 4, 16, planning.SampleSize(s.toRun())}, s.ran())
	} else {
		s.noteOutgrown(attempt.outgrown)
		app.Failed, s.Failed = app.Failed+1, s.Failed+1
		app.noteFailures(s.Name, attempt.Reason, stored.Task, 1)
		if slices.Contains(s.firstTasks, attempt.Task) {
			s.firstFailures++
		}
	}
	app.plan.stale = app.plan.stale || app.sampling() && s.sampleLeft() == 0
	if app.Interactive {
		c.endInteractive(now, l, attempt)
	}
	c.saveApplication(app)
}

// noteFailures counts failed tasks under their cause. It copies the list first, as copies of the record share it.
func (a *Application) noteFailures(stage, reason string, example, count int) {
	const most = 12
	switch at := slices.IndexFunc(a.Failures, func(f api.Failure) bool { return f.Stage == stage && f.Reason == reason }); {
	case at >= 0:
		a.Failures = slices.Clone(a.Failures)
		a.Failures[at].Tasks += count
	case len(a.Failures) < most:
		a.Failures = append(slices.Clip(a.Failures), api.Failure{Stage: stage, Reason: reason, Tasks: count, Example: example})
	}
}

// MostResultKeys is how many columns the results of a stage may add to its table.
const MostResultKeys = 1000

// noteResultKeys adds a result's keys to the stage, and reports whether any was new.
// It copies the list first, as copies of the record share it.
func (s *Stage) noteResultKeys(result api.Result) (grown bool) {
	if len(result) == 0 {
		return false
	}
	for _, key := range slices.Sorted(maps.Keys(result)) {
		if at, known := slices.BinarySearch(s.ResultKeys, key); !known && len(s.ResultKeys) < MostResultKeys {
			s.ResultKeys, grown = slices.Insert(slices.Clip(s.ResultKeys), at, key), true
		}
	}
	return grown
}

// killedExitCode is what a shell reports for a process that was killed.
const killedExitCode = 128 + 9

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

// sellsLongerThan reports whether some cluster would give a group's tasks a longer lease.
func (c *Core) sellsLongerThan(g *group, length time.Duration) bool {
	return c.someOfferFits(g, func(_ *site, offer market.Offer) bool { return offer.MaxPaid == 0 || offer.MaxPaid > length })
}
