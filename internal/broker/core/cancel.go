package core

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// A task that is cancelled while a worker has it stays unfinished until the worker gives it back. So what it
// printed is kept, and a success that was already on its way still counts. Any other task fails at once.

const (
	cancelledReason = "cancelled on request"
	// cancelledExitCode is what a shell reports for a process that TERM has ended.
	cancelledExitCode = 128 + 15
)

// CancelTasks makes some tasks fail, unless they have ended. It needs a Progress if ToReplay says so of a plain Resumption.
func (c *Core) CancelTasks(now time.Time, id ApplicationID, tasks taskset.Set, progress *Progress) (api.TaskChange, error) {
	app, states, err := c.statesOf(now, id, tasks, progress)
	if err != nil {
		return api.TaskChange{}, err
	}
	changed := states.take(api.TaskWaiting, api.TaskRunning)
	var stopping taskset.Set
	if changed.Len() > 0 {
		if progress != nil {
			c.activate(app, progress.stages)
		}
		c.cancel(now, app, changed)
		stopping = changed.Intersect(unfinishedOf(app.stages))
		c.finishIfDone(now, app)
		c.unload(app)
	}
	change := c.describeChange(now, app, changed, states)
	change.Stopping = app.describeTasks(stopping)
	return change, nil
}

// cancel cancels unfinished tasks, counted through all the stages.
func (c *Core) cancel(now time.Time, app *application, tasks taskset.Set) {
	for _, s := range app.stages {
		if own := s.within(tasks); own.Len() > 0 {
			c.failCancelled(now, s, own.Without(c.cancelAssignments(now, s, own)))
		}
	}
}

// cancelAssignments marks every copy of some tasks. Of each task that a worker can be expected to give back soon, one copy
// stays the one that counts, a running one if there is any. It gives those tasks.
func (c *Core) cancelAssignments(now time.Time, s *stage, tasks taskset.Set) (awaited taskset.Set) {
	chosen := map[int]*Assignment{}
	for _, l := range s.leases() {
		for i := range l.Assignments {
			a := &l.Assignments[i]
			// A copy that was given up on before may be from before a retry.
			if !tasks.Has(a.Task) || a.Cancelled && a.Speculative {
				continue
			}
			a.Cancelled, a.Speculative = true, true
			if other := chosen[a.Task]; l.started() && !l.outOfTouch(now) && (other == nil || a.running() && !other.running()) {
				chosen[a.Task] = a
			}
			c.saveLease(l)
		}
	}
	for task, a := range chosen {
		a.Speculative = false
		awaited.Add(task)
	}
	s.waiting, s.each.blocked = s.waiting.Without(awaited), s.each.blocked.Without(awaited)
	return awaited
}

// concludeCancel fails the task of an assignment that has come back, if it was cancelled and has no result.
func (c *Core) concludeCancel(now time.Time, l *lease, a Assignment) {
	if a.Cancelled && !a.Speculative && l.stage.unfinished.Has(a.Task) {
		c.failCancelled(now, l.stage, taskset.Range(a.Task, a.Task))
	}
}

// stopAwaitingCancels fails the cancelled tasks of a lease whose site has fallen silent. The site is still told, if it comes back.
func (c *Core) stopAwaitingCancels(now time.Time, l *lease) {
	for i, a := range l.Assignments {
		if a.Cancelled && !a.Speculative {
			l.Assignments[i].Speculative = true
			c.saveLease(l)
			c.concludeCancel(now, l, a)
			c.finishIfDone(now, l.app)
		}
	}
}

// failCancelled gives unfinished tasks, which no lease has a counting copy of, their result.
func (c *Core) failCancelled(now time.Time, s *stage, tasks taskset.Set) {
	if tasks.Len() == 0 {
		return
	}
	app := s.app
	s.Cancelled, s.unfinished, s.waiting = s.Cancelled.Union(tasks), s.unfinished.Without(tasks), s.waiting.Without(tasks)
	s.each.blocked, s.each.due = s.each.blocked.Without(tasks), s.each.due.Without(tasks)
	s.firstTasks = slices.DeleteFunc(s.firstTasks, tasks.Has)
	app.Failed, s.Failed, app.LastResult = app.Failed+tasks.Len(), s.Failed+tasks.Len(), now
	s.noteCancelled(tasks)
	if s.each.skipped.Intersect(tasks).Len() > 0 {
		// Their followers were skipped with them, but may run after a failure.
		c.outdateDependents(app)
	} else if len(s.followers) > 0 || len(s.each.inputs) > 0 {
		for task := range tasks.All() {
			s.notifyFollowers(task)
		}
	}
	s.model, app.plan.stale = nil, true
	c.saveApplication(app)
}

// noteCancelled counts cancelled tasks among the failures, each under the reason that whyCancelled gives.
func (s *stage) noteCancelled(tasks taskset.Set) {
	for tasks.Len() > 0 {
		reason := s.whyCancelled(tasks.Nth(0))
		alike := tasks
		if len(s.Withdrawals) > 0 {
			alike = tasks.Filter(func(task int) bool { return s.whyCancelled(task) == reason })
		}
		s.app.noteFailures(s.Name, reason, s.Offset+alike.Nth(0), alike.Len())
		tasks = tasks.Without(alike)
	}
}

// uncancel has cancelled tasks wait again.
func (s *stage) uncancel(tasks taskset.Set) {
	s.Cancelled, s.unfinished, s.waiting = s.Cancelled.Without(tasks), s.unfinished.Union(tasks), s.waiting.Union(tasks)
	s.Withdrawals = slices.Clone(s.Withdrawals)
	for i := range s.Withdrawals {
		s.Withdrawals[i].Tasks = s.Withdrawals[i].Tasks.Without(tasks)
	}
}

// ownFailures counts the failed tasks that were not cancelled. Only those count toward max_failures.
func (s *Stage) ownFailures() int { return s.Failed - s.Cancelled.Len() }

// isBeingCancelled reports whether a worker has yet to give a cancelled task back.
func (s *stage) isBeingCancelled(task int) bool {
	return slices.ContainsFunc(s.leases(), func(l *lease) bool {
		return slices.ContainsFunc(l.Assignments, func(a Assignment) bool { return a.Task == task && a.Cancelled && !a.Speculative })
	})
}

func (l *lease) cancelledTickets() (tickets []wire.Ticket) {
	for _, a := range l.Assignments {
		if a.Cancelled {
			tickets = append(tickets, a.Ticket)
		}
	}
	return tickets
}
