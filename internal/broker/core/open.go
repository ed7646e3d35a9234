package core

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
)

// An open application has one stage, which grows. Each added task is stored once, and stays in memory until it
// is done. Running out of money does not end the intake: the next task, or an amendment, has it try again.

// AddedTask is a task of an open application.
type AddedTask struct {
	Application ApplicationID `json:"-"`
	Index       int           `json:"-"`
	// Key is that of its batch.
	Key     string `json:"-"`
	Watcher string `json:"watcher"`
	api.NewTask
}

// intake is what a stage of an open application has beyond any other.
type intake struct {
	// tasks has those that may yet run.
	tasks    map[int]*AddedTask
	backlogs map[planning.Request]*backlog
	watchers map[string]*watcher
}

func newIntake() *intake {
	return &intake{tasks: map[int]*AddedTask{}, backlogs: map[planning.Request]*backlog{}, watchers: map[string]*watcher{}}
}

// accepting reports whether tasks may be added.
func (a *Application) accepting() bool {
	return a.Open && !a.Closed && (a.Outcome == "" || a.Outcome == api.OutOfBudget)
}

// awaitsTasks reports whether the application has nothing to do until a task is added.
func (a *Application) awaitsTasks() bool { return a.accepting() && a.Done+a.Failed == a.Total }

// AddTasks adds a batch whose key is new.
func (c *Core) AddTasks(now time.Time, id ApplicationID, batch api.TaskBatch) (api.TaskRange, error) {
	app, err := c.findOpen(id)
	switch {
	case err != nil:
		return api.TaskRange{}, err
	case app.Outcome == api.Cancelled || app.Outcome == api.Failed && !app.Closed:
		return api.TaskRange{}, refuse(api.CodeConflict, "application %s takes no more tasks (%s); `gridbroker open` makes another", id, app.Reason)
	case !app.accepting():
		return api.TaskRange{}, refuse(api.CodeConflict, "application %s has been closed; `gridbroker open` makes another", id)
	case app.Total+len(batch.Tasks) > sweep.MaxTasks:
		return api.TaskRange{}, refuse(api.CodeTooLarge, "an application has at most %d tasks; `gridbroker open` makes another", sweep.MaxTasks)
	}
	s := app.stages[0]
	for _, task := range batch.Tasks {
		if reason := c.whyNowhere(now, s.newBacklog(s.requestOf(task, 0))); reason != "" {
			return api.TaskRange{}, refuse(api.CodeInvalid, "%s", reason)
		}
	}
	first := app.Total + 1
	for _, task := range batch.Tasks {
		app.Total, s.Total = app.Total+1, s.Total+1
		added := &AddedTask{Application: id, Index: s.Total, Key: batch.Key, Watcher: batch.Watcher, NewTask: task}
		s.unfinished.Add(added.Index)
		s.waiting.Add(added.Index)
		s.intake.add(added, true)
		c.unsaved.added = append(c.unsaved.added, added)
	}
	s.intake.hear(now, batch.Watcher, watcherTimeout)
	if !app.buying() || len(app.leases) == 0 {
		c.startBuying(app)
	}
	c.saveApplication(app)
	// The free slots take their tasks now, so that no plan buys more for them.
	for _, l := range app.leases {
		c.fillOpenLease(now, l)
	}
	app.plan.requestReplan(soon)
	return api.TaskRange{First: first, Last: app.Total}, nil
}

func (in *intake) add(task *AddedTask, watched bool) {
	in.tasks[task.Index] = task
	if !watched {
		return
	}
	if in.watchers[task.Watcher] == nil {
		in.watchers[task.Watcher] = &watcher{patience: watcherTimeout}
	}
	in.watchers[task.Watcher].tasks.Add(task.Index)
}

// replayAdded takes in the stored tasks that may yet run. The attempts have been replayed.
func (s *stage) replayAdded(record Application, source StageSource) error {
	for task, err := range source.Added {
		if err != nil {
			return err
		}
		_, tried := s.tried[task.Index]
		if unfinished := s.unfinished.Has(task.Index); unfinished || tried || s.Cancelled.Has(task.Index) || source.Reopening {
			s.intake.add(&task, unfinished && task.Index > record.Unwatched)
		}
	}
	return nil
}

// Close ends the intake of an open application. It then ends as any other does.
func (c *Core) Close(now time.Time, id ApplicationID) error {
	app, err := c.findOpen(id)
	if err != nil || !app.accepting() {
		return err
	}
	if app.awaitsTasks() {
		app.Outcome, app.LastResult = "", slices.MaxFunc([]time.Time{app.LastResult, app.Submitted}, time.Time.Compare)
	}
	app.Closed = true
	c.saveApplication(app)
	c.finishIfDone(now, app)
	c.unload(app)
	return nil
}

func (c *Core) findOpen(id ApplicationID) (*application, error) {
	app, err := c.find(id)
	if err == nil && !app.Open {
		return nil, refuse(api.CodeConflict, "application %s got all its tasks at the start; `gridbroker open` makes one that takes them as they come", id)
	}
	return app, err
}

// checkResumable refuses what cannot be done to an open application.
func (a *Application) checkResumable(r Resumption) error {
	switch {
	case r.Retry && a.accepting():
		return refuse(api.CodeConflict, "application %s is open, so add the task again; or retry after `gridbroker close %[1]s`", a.ID)
	case r.Revised != "" && a.Open:
		return refuse(api.CodeConflict, "each task of application %s has its own request, which a retry cannot change; add it to another open application", a.ID)
	}
	return nil
}

// takeOverTasks lets the tasks of an open application that had ended run with no watcher: whoever resumes it answers for them.
func (a *application) takeOverTasks() {
	if a.Open && !a.accepting() && a.Outcome != "" {
		a.Closed, a.Unwatched = true, a.Total
		clear(a.stages[0].intake.watchers)
	}
}

// Lingers reports whether an open application has leases, or tasks whose watcher may be gone. A broker should not
// leave before those have ended, even if no command is running.
func (c *Core) Lingers() bool {
	return slices.ContainsFunc(c.active, func(app *application) bool {
		reachable := func(l *lease) bool { return !l.Silent && !l.site.heard.IsZero() }
		return app.Open && (slices.ContainsFunc(app.leases, reachable) || app.buying() && !app.awaitsTasks() && len(app.stages[0].intake.watchers) > 0)
	})
}

// Withdrawal says why the broker has cancelled some tasks.
type Withdrawal struct {
	Tasks  taskset.Set `json:"tasks"`
	Reason string      `json:"reason"`
}

// withdraw cancels tasks of an open application that nobody has named.
func (c *Core) withdraw(now time.Time, s *stage, tasks taskset.Set, reason string) {
	const most = 20
	kept := slices.Clone(s.Withdrawals)
	at := slices.IndexFunc(kept, func(w Withdrawal) bool { return w.Reason == reason })
	if at < 0 {
		kept = append(kept[max(len(kept)+1-most, 0):], Withdrawal{Reason: reason})
		at = len(kept) - 1
	}
	kept[at].Tasks, s.Withdrawals = kept[at].Tasks.Union(tasks), kept
	c.saveApplication(s.app)
	c.cancel(now, s.app, tasks)
	c.finishIfDone(now, s.app)
}

// whyCancelled gives the reason of a cancelled task.
func (s *Stage) whyCancelled(task int) string {
	for _, w := range slices.Backward(s.Withdrawals) {
		if w.Tasks.Has(task) {
			return w.Reason
		}
	}
	return cancelledReason
}
