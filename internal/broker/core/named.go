package core

import (
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/internal/spec/selection"
)

// taskStates sorts the tasks that a command names by their state. They count through all the stages.
type taskStates map[api.TaskState]taskset.Set

// statesOf finds an application, and the states of some of its tasks. progress is that of one whose tasks are not in memory.
func (c *Core) statesOf(now time.Time, id ApplicationID, tasks taskset.Set, progress *Progress) (*application, taskStates, error) {
	app, err := c.find(id)
	switch {
	case err != nil:
		return nil, nil, err
	case app.Outcome == api.Done:
		return app, taskStates{api.TaskDone: tasks}, nil
	case app.Interactive:
		return nil, nil, refuse(api.CodeConflict, "application %s is interactive, so its one task is its shell; `gridbroker cancel %[1]s` ends it", id)
	case app.Cleaned:
		return nil, nil, refuse(api.CodeConflict, "application %s has been cleaned, so its tasks cannot change any more; run it anew", id)
	}
	stages := app.stages
	if progress != nil {
		stages = progress.stages
	}
	var failed, running taskset.Set
	unfinished := unfinishedOf(stages)
	for _, s := range stages {
		failed.Append(s.failedTasks().Shift(s.Offset))
	}
	for task := range c.RunningTasks(now, id) {
		running.Add(task)
	}
	states := taskStates{api.TaskDone: tasks.Without(unfinished).Without(failed), api.TaskFailed: tasks.Intersect(failed)}
	if unfinished = unfinished.Intersect(tasks); app.Outcome == api.Cancelled {
		states[api.TaskCancelled] = unfinished
	} else {
		states[api.TaskRunning], states[api.TaskWaiting] = unfinished.Intersect(running), unfinished.Without(running)
	}
	return app, states, nil
}

// take removes the tasks that are in some states, and gives them.
func (t taskStates) take(states ...api.TaskState) (tasks taskset.Set) {
	for _, state := range states {
		tasks = tasks.Union(t[state])
		delete(t, state)
	}
	return tasks
}

func (c *Core) describeChange(now time.Time, app *application, changed taskset.Set, unchanged taskStates) api.TaskChange {
	change := api.TaskChange{Changed: app.describeTasks(changed), Unchanged: map[api.TaskState]api.TaskGroup{}, Status: c.status(now, app)}
	for state, tasks := range unchanged {
		if tasks.Len() > 0 {
			change.Unchanged[state] = app.describeTasks(tasks)
		}
	}
	return change
}

func (a *Application) describeTasks(tasks taskset.Set) api.TaskGroup {
	var spans []selection.Span
	for first, last := range tasks.Ranges() {
		spans = append(spans, selection.Span{First: first, Last: last})
	}
	return api.TaskGroup{Count: tasks.Len(), Names: a.Layout().Format(spans)}
}

// unfinishedOf gives the tasks that have no result, counted through all the stages.
func unfinishedOf(stages []*stage) (tasks taskset.Set) {
	for _, s := range stages {
		tasks.Append(s.unfinished.Shift(s.Offset))
	}
	return tasks
}

// within gives the stage's part of some tasks that count through all the stages, counted within the stage.
func (s *Stage) within(tasks taskset.Set) taskset.Set {
	return tasks.Intersect(taskset.Range(s.Offset+1, s.Offset+s.Total)).Shift(-s.Offset)
}

// failedTasks gives the tasks that count as failed.
func (s *stage) failedTasks() (failed taskset.Set) {
	for _, task := range slices.Sorted(maps.Keys(s.tried)) {
		if !s.unfinished.Has(task) {
			failed.Add(task)
		}
	}
	return failed.Union(s.Cancelled)
}
