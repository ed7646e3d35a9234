package core

import (
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
)

// A retry of some tasks cannot begin a new round, as the other failures must stand, and it must not stop the leases
// that run other tasks. So each stage stores how many attempts of those tasks no longer count as failures.

// RetryTasks runs some tasks again, unless they are done or under way. It starts an application that has failed or was
// cancelled, and leaves a pause or a lack of money as it is.
func (c *Core) RetryTasks(now time.Time, r Resumption, tasks taskset.Set) (api.TaskChange, error) {
	app, states, err := c.statesOf(now, r.ID, tasks, r.Progress)
	if err != nil {
		return api.TaskChange{}, err
	}
	r.Retry, r.only = true, states.take(api.TaskFailed, api.TaskCancelled)
	if app.stoppedShort() {
		r.only = r.only.Union(states.take(api.TaskWaiting))
	}
	resumed := r.only.Len() > 0 && app.over()
	if !resumed {
		r.Grid = ""
	}
	if r.only.Len() > 0 {
		if err := c.Resume(now, r); err != nil {
			return api.TaskChange{}, err
		}
	}
	change := c.describeChange(now, app, r.only, states)
	change.Resumed = resumed
	return change, nil
}

// over reports whether the application has failed or was cancelled.
func (a *Application) over() bool { return a.Outcome == api.Failed || a.Outcome == api.Cancelled }

// stoppedShort reports whether it is over with tasks left that could have run.
func (a *Application) stoppedShort() bool { return a.over() && a.StoppedEarly }

// retryOnly puts some tasks back in the queue, with all that depended on them.
func (c *Core) retryOnly(now time.Time, app *application, tasks taskset.Set, inputsChanged bool) {
	if app.stoppedShort() {
		// The tasks that it never got to would run too, unasked.
		c.cancel(now, app, unfinishedOf(app.stages).Without(tasks))
	}
	done, failed := app.Done, 0
	for _, s := range app.stages {
		own := s.within(tasks).Without(s.unfinished)
		s.noteRequeued(own)
		s.uncancel(own.Intersect(s.Cancelled))
		s.requeueFailed(own, func(site string) { app.share(site).Tasks-- })
		app.Failed, s.Failed, failed = app.Failed-own.Len(), s.Failed-own.Len(), failed+own.Len()
		if own.Len() > 0 {
			s.firstTasks, s.firstFailures, s.model = nil, 0, nil
		}
	}
	c.outdateDependents(app)
	app.recountFailures()
	app.Retried = &api.Retry{
		Number: app.nextRetry(), Failed: failed, StillFailed: app.Failed, Dependent: done - app.Done, Unfinished: app.Total - done - failed - app.Failed, Kept: app.Done,
		InputsChanged: inputsChanged,
	}
	app.plan.stale = true
	c.saveApplication(app)
}

// nextRetry numbers a retry. An older record has counted its rounds alone.
func (a *Application) nextRetry() int {
	if a.Retried == nil {
		return max(a.Round, 1)
	}
	return a.Retried.Number + 1
}

// noteRequeued records that the attempts so far at some tasks no longer count as failures.
func (s *stage) noteRequeued(tasks taskset.Set) {
	byAttempts := map[int]taskset.Set{}
	for _, earlier := range s.Requeued {
		byAttempts[earlier.Attempts] = earlier.Tasks.Without(tasks)
	}
	for task := range tasks.All() {
		if attempts := s.tried[task].attempts; attempts > 0 {
			same := byAttempts[attempts]
			same.Add(task)
			byAttempts[attempts] = same
		}
	}
	s.Requeued = nil
	for _, attempts := range slices.Sorted(maps.Keys(byAttempts)) {
		if byAttempts[attempts].Len() > 0 {
			s.Requeued = append(s.Requeued, Requeued{Tasks: byAttempts[attempts], Attempts: attempts})
		}
	}
}

// requeuedSince reports whether a task, counted within the stage, was retried by name after an attempt.
func (s *Stage) requeuedSince(task, attempt int) bool {
	return slices.ContainsFunc(s.Requeued, func(r Requeued) bool { return attempt <= r.Attempts && r.Tasks.Has(task) })
}

// recountFailures brings the counts of failures up to date, after some have been taken back.
func (a *application) recountFailures() {
	a.Failures = nil
	for _, s := range a.stages {
		s.Overlooked = min(s.Overlooked, s.ownFailures())
		for task := range s.failedTasks().Without(s.Cancelled).All() {
			a.noteFailures(s.Name, s.tried[task].reason, s.Offset+task, 1)
		}
		s.noteCancelled(s.Cancelled)
	}
}
