package core

import (
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
)

// Whoever adds a task keeps asking for its end. So the broker learns that a command or a program was killed,
// on whatever host it ran, and cancels the tasks that nobody waits for.

const (
	// watcherTimeout is how long a watcher may not ask. One that has hung up on a request gets hangUpTimeout to ask again.
	watcherTimeout, hangUpTimeout = 30 * time.Second, 5 * time.Second

	unwatchedReason = "cancelled, as whatever added it no longer waited for it"
)

// watcher is a caller with tasks that may not have ended.
type watcher struct {
	tasks    taskset.Set
	heard    time.Time
	patience time.Duration
}

func (in *intake) hear(now time.Time, name string, patience time.Duration) {
	if w := in.watchers[name]; w != nil {
		w.heard, w.patience = now, patience
	}
}

// Watched is what a watcher is told of its tasks.
type Watched struct {
	// Ended has those that will not run any more, and Running counts those that run.
	Ended   taskset.Set
	Running int
	Status  api.Status
}

// Watch notes that a watcher is there, and tells how some tasks stand.
func (c *Core) Watch(now time.Time, id ApplicationID, name string, tasks taskset.Set) (Watched, error) {
	app, err := c.findOpen(id)
	if err != nil {
		return Watched{}, err
	}
	if app.stages != nil {
		app.stages[0].intake.hear(now, name, watcherTimeout)
	}
	watched := Watched{Ended: app.endedAmong(tasks), Status: c.status(now, app)}
	for task := range c.RunningTasks(now, id) {
		if tasks.Has(task) {
			watched.Running++
		}
	}
	return watched, nil
}

// HasNews reports whether a watch of some tasks may have more to tell than that they go on.
func (c *Core) HasNews(id ApplicationID, tasks taskset.Set) bool {
	app, err := c.findOpen(id)
	return err != nil || app.Outcome != "" || app.paused() || app.endedAmong(tasks).Len() > 0
}

func (a *application) endedAmong(tasks taskset.Set) taskset.Set {
	ended := tasks.Intersect(taskset.Upto(a.Total))
	if a.stages == nil {
		return ended
	}
	return ended.Without(a.stages[0].unfinished)
}

// HangUp notes that a watcher has broken off a request.
func (c *Core) HangUp(now time.Time, id ApplicationID, name string) {
	if app, err := c.findOpen(id); err == nil && app.stages != nil {
		app.stages[0].intake.hear(now, name, hangUpTimeout)
	}
}

// cancelUnwatched cancels the tasks of the watchers that are gone. Only the time in which the broker listened counts.
func (c *Core) cancelUnwatched(now time.Time, app *application) {
	if !app.Open || app.stages == nil {
		return
	}
	s := app.stages[0]
	var unwatched taskset.Set
	for _, name := range slices.Sorted(maps.Keys(s.intake.watchers)) {
		w := s.intake.watchers[name]
		if w.tasks = w.tasks.Intersect(s.unfinished); w.tasks.Len() == 0 || min(now.Sub(w.heard), now.Sub(c.listeningSince)) > w.patience {
			unwatched = unwatched.Union(w.tasks)
			delete(s.intake.watchers, name)
		}
	}
	if unwatched.Len() > 0 && app.Outcome != api.Cancelled {
		c.withdraw(now, s, unwatched, unwatchedReason)
	}
}
