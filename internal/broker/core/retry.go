package core

import (
	"maps"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/market"
)

// A task's result stands only as long as the results that it read. When a retry runs a task again,
// it outdates what depended on that, and stops the leases that hold such work. Attempts are never
// changed: the stage records which tasks were outdated, and the last lease that had been bought.
// So one rule covers an attempt that is stored and one that has yet to be reported.

// success is what must be undone if a task's success is outdated.
type success struct {
	attempts int
	site     string
	// worked is its part of the stage's Worked.
	worked float64
}

// Outdated reports whether what a lease makes of a task, counted within the stage, rests on results that a retry has replaced.
func (s *Stage) Outdated(task int, lease market.LeaseID) bool {
	return slices.ContainsFunc(s.Outdatings, func(o Outdating) bool { return lease <= o.LastLease && o.Tasks.Has(task) })
}

// retry puts the failed tasks back in the queue, and those whose files are lost, with all that depended on them.
func (c *Core) retry(app *application, lost map[int]taskset.Set, inputsChanged bool) {
	done, failed := app.Done, app.Failed
	app.Round, app.Failed, app.Failures = app.Round+1, 0, nil
	for _, s := range app.stages {
		s.Failed, s.Requeued = 0, nil
		s.uncancel(s.Cancelled)
		s.requeueFailed(taskset.Upto(s.Total), func(site string) { app.share(site).Tasks-- })
		if tasks, some := lost[s.number]; some {
			c.takeBackResults(s, tasks)
		}
	}
	damaged := done - app.Done
	c.outdateDependents(app)
	app.Retried = &api.Retry{
		Number: app.nextRetry(), Failed: failed, Damaged: damaged, Dependent: done - damaged - app.Done, Unfinished: app.Total - done - failed, Kept: app.Done,
		InputsChanged: inputsChanged,
	}
}

// outdateDependents takes back the results, and the work under way, of tasks whose sources have yet to end.
func (c *Core) outdateDependents(app *application) {
	for again := true; again; {
		resetBlocked(app.stages)
		again = false
		for _, s := range inOrder(app.stages, func(*stage) bool { return true }) {
			again = c.outdate(s) || again
		}
	}
	for _, s := range app.stages {
		if s.blockedBy() != nil {
			s.carrying, s.sitesWithInputs = carrying{}, nil
			c.stopStage(s)
		}
	}
}

func (c *Core) stopStage(s *stage) {
	for _, l := range s.leases() {
		c.stop(l)
	}
}

// outdate takes back the results of one stage that rest on unfinished tasks, and reports whether there were any.
func (c *Core) outdate(s *stage) bool {
	tasks := s.premature().Intersect(c.begun(s))
	if tasks.Len() == 0 {
		return false
	}
	if s.blockedBy() != nil {
		tasks = taskset.Upto(s.Total) // One interval is the least to store.
	}
	c.takeBackResults(s, tasks)
	return true
}

// takeBackResults queues tasks again. Their attempts in the leases bought so far no longer count.
func (c *Core) takeBackResults(s *stage, tasks taskset.Set) {
	// Copies of the record share the old list.
	outdatings := []Outdating{{Tasks: tasks, LastLease: c.lastLease}}
	for _, earlier := range s.Outdatings {
		if rest := earlier.Tasks.Without(tasks); rest.Len() > 0 {
			outdatings = append(outdatings, Outdating{Tasks: rest, LastLease: earlier.LastLease})
		}
	}
	s.Outdatings = outdatings
	for _, task := range slices.Sorted(maps.Keys(s.saved)) {
		if tasks.Has(task) {
			s.dropCheckpoint(task)
		}
	}
	for task := range tasks.Without(s.unfinished).Without(s.Cancelled).All() {
		s.reopen(task)
	}
	c.stopStage(s)
	c.saveApplication(s.app)
}

// premature gives the tasks that must not have a result yet, because a task that they read has none.
func (s *stage) premature() taskset.Set {
	switch {
	case s.blockedBy() != nil:
		return taskset.Upto(s.Total)
	case s.each.source != nil:
		return s.each.source.unfinished
	}
	return taskset.Set{}
}

// begun gives the tasks that have a result or a checkpoint from a lease, or may yet get one from a lease that has them.
func (c *Core) begun(s *stage) taskset.Set {
	tasks, leases := taskset.Upto(s.Total).Without(s.unfinished).Without(s.Cancelled), s.leases()
	for task := range s.saved {
		tasks.Add(task)
	}
	for _, site := range c.sites {
		leases = append(leases, site.writtenOff...)
	}
	for _, l := range leases {
		for _, assignment := range l.Assignments {
			if l.stage == s && !s.Outdated(assignment.Task, l.ID) {
				tasks.Add(assignment.Task)
			}
		}
	}
	return tasks
}

// reopen takes back a task's result, and has it wait again.
func (s *stage) reopen(task int) {
	app := s.app
	if s.reused.Has(task) {
		s.reused.Remove(task)
		app.Done, s.Done, s.Reused = app.Done-1, s.Done-1, s.Reused-1
		s.unfinished.Add(task)
		s.waiting.Add(task)
		return
	}
	t, failed := s.tried[task]
	if failed {
		app.Failed, s.Failed = app.Failed-1, s.Failed-1
	} else {
		undone := s.successes[task]
		delete(s.successes, task)
		t = attemptHistory{attempts: undone.attempts, site: undone.site}
		app.Done, s.Done, s.Worked = app.Done-1, s.Done-1, max(s.Worked-undone.worked, 0)
		if ranThere := s.ranAt[t.site]; ranThere != nil {
			ranThere.Remove(task)
		}
	}
	s.tried[task] = attemptHistory{attempts: t.attempts, site: t.site, cut: t.cut}
	app.share(t.site).Tasks--
	s.unfinished.Add(task)
	s.waiting.Add(task)
	s.model = nil
}

// inputsVersion counts the versions of the application's inputs, from 1. A record from before
// they were counted has none: if it was ever revised, its inputs may differ from the first.
func (a *Application) inputsVersion() int {
	switch {
	case a.InputsVersion > 0:
		return a.InputsVersion
	case a.Original != "":
		return 2
	}
	return 1
}

// inputsVersionOf gives the version of the inputs that an attempt read, or zero if that was not recorded and cannot be told.
func (a *Application) inputsVersionOf(attempt Attempt, lease Lease) int {
	if lease.InputsVersion == 0 && (attempt.Round == 0 || a.Original == "") {
		return 1
	}
	return lease.InputsVersion
}
