package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
)

// watchWait is how long a watch waits in vain. It is short, as each request also shows that its watcher is there.
const watchWait = 2 * time.Second

// AddTasks adds a batch to an open application, unless it has been added before.
func (e *Engine) AddTasks(ctx context.Context, app core.Application, batch api.TaskBatch) (added api.TaskRange, err error) {
	if err := cmp.Or(checkName("key", batch.Key), checkName("watcher", batch.Watcher)); err != nil {
		return added, err
	}
	definition, err := e.definition(app.Definition)
	if err != nil {
		return added, err
	}
	if err := application.CheckNewTasks(definition.Stage, batch.Tasks); err != nil && app.Open {
		return added, invalid(err)
	}
	e.cleaning.RLock()
	defer e.cleaning.RUnlock()
	for _, task := range batch.Tasks {
		if err := e.checkUploaded(app.Account, &api.Application{Stage: api.Stage{Inputs: task.Inputs}}); err != nil {
			return added, err
		}
	}
	if refusal := e.claimRecords(ctx, app.Account, batch.Tasks); refusal != nil {
		// A repeat takes no room, and must get the answer that was lost.
		if earlier, err := e.Store.Batch(ctx, app.ID, batch.Key); err != nil || earlier.First == 0 {
			return added, refusal
		}
	}
	ctx = context.WithoutCancel(ctx)
	err = e.send(ctx, e.calls, &call{readsStore: true, apply: func(c *core.Core, now time.Time) (err error) {
		switch added, err = e.Store.Batch(ctx, app.ID, batch.Key); {
		case err != nil:
		case added.First == 0:
			added, err = c.AddTasks(now, app.ID, batch)
		default:
			err = e.checkRepeat(ctx, app.ID, added, batch)
		}
		if err == nil {
			e.attendRequest(ctx, c, app.ID)
		}
		return err
	}})
	return added, err
}

func checkName(field, name string) error {
	if name == "" || len(name) > maxKey {
		return invalid(fmt.Errorf("%s: give a name of up to %d bytes, such as a random one", field, maxKey))
	}
	return nil
}

// checkRepeat refuses a batch that has the key of another.
func (e *Engine) checkRepeat(ctx context.Context, id core.ApplicationID, stored api.TaskRange, batch api.TaskBatch) error {
	same := stored.Last-stored.First+1 == len(batch.Tasks)
	for task, err := range e.Store.AddedTasks(ctx, store.AttemptQuery{Application: id, After: stored.First - 1, Last: stored.Last}) {
		if err != nil {
			return err
		}
		same = same && sameTask(task.NewTask, batch.Tasks[task.Index-stored.First])
	}
	if !same {
		return &api.Error{Code: api.CodeConflict, Message: fmt.Sprintf("the key %q was used for other tasks; use another key", batch.Key)}
	}
	return nil
}

// sameTask compares tasks as they are stored, where an empty list is the same as none.
func sameTask(a, b api.NewTask) bool {
	one, _ := json.Marshal(a) // Both have been read from JSON.
	other, _ := json.Marshal(b)
	return bytes.Equal(one, other)
}

// WatchTasks waits until one of some tasks of an open application has ended, the application has stopped, or the wait is over.
func (e *Engine) WatchTasks(ctx context.Context, id core.ApplicationID, watch api.TaskWatch) (answer api.EndedTasks, _ error) {
	tasks, err := watchedTasks(watch.Tasks)
	if err = cmp.Or(err, checkName("watcher", watch.Watcher)); err != nil {
		return answer, err
	}
	defer func() {
		if ctx.Err() != nil {
			_ = e.do(context.WithoutCancel(ctx), func(c *core.Core, now time.Time) error { // A broker that fails runs no task either.
				c.HangUp(now, id, watch.Watcher)
				return nil
			})
		}
	}()
	news, stop := e.watches.add(id, tasks)
	defer stop()
	for giveUp, late := time.After(watchWait), false; ; {
		seen, err := e.lookAtTasks(ctx, id, watch.Watcher, tasks)
		if err != nil {
			return answer, err
		}
		status := seen.Status
		answer = api.EndedTasks{Tasks: []api.Task{}, Running: seen.Running, Status: status}
		if seen.Ended.Len() > 0 || status.State.Ended() && status.Tasks.Unfinished() > 0 {
			answer.Tasks, err = e.endedTasks(ctx, id, seen.Ended, tasks, status)
			return answer, err
		}
		if late {
			return answer, nil
		}
		select {
		case <-news:
		case <-giveUp:
			late = true
		case <-ctx.Done():
			return answer, ctx.Err()
		}
	}
}

func (e *Engine) lookAtTasks(ctx context.Context, id core.ApplicationID, watcher string, tasks taskset.Set) (core.Watched, error) {
	return ask(context.WithoutCancel(ctx), e, func(c *core.Core, now time.Time) (core.Watched, error) {
		if before, _ := c.Status(now, id); before.Paused {
			// The broker has been started again since the tasks were added.
			e.attendRequest(ctx, c, id)
		}
		return c.Watch(now, id, watcher, tasks)
	})
}

func watchedTasks(ranges []api.TaskRange) (tasks taskset.Set, _ error) {
	ranges = slices.SortedFunc(slices.Values(ranges), func(a, b api.TaskRange) int { return cmp.Compare(a.First, b.First) })
	covered := 0
	for _, r := range ranges {
		if r.First < 1 || r.Last < r.First {
			return tasks, invalid(errors.New("tasks: a range starts at 1 or later, and its last is not before its first"))
		}
		if first, last := max(r.First, covered+1), min(r.Last, sweep.MaxTasks); first <= last {
			tasks.Append(taskset.Range(first, last))
			covered = last
		}
	}
	return tasks, nil
}

// endedTasks describes the first of some tasks that have ended. Those of a cancelled application all have.
func (e *Engine) endedTasks(ctx context.Context, id core.ApplicationID, ended, watched taskset.Set, status api.Status) ([]api.Task, error) {
	if status.State == api.Cancelled {
		ended = watched.Intersect(taskset.Upto(status.Tasks.Total))
	}
	if ended.Len() == 0 {
		return []api.Task{}, nil
	}
	page, err := e.listTasks(ctx, id, api.TaskQuery{After: ended.Nth(0) - 1, Limit: api.MaxBatch}, &ended)
	return slices.DeleteFunc(page.Tasks, func(t api.Task) bool { return t.State == api.TaskWaiting || t.State == api.TaskRunning }), err
}

// commandColumn is the one parameter that the tasks of an open application are shown with.
const commandColumn = "command"

// commandsOf gives the commands of some tasks as a shell would take them. Long ones are cut short.
func (l *taskListing) commandsOf(ctx context.Context, query store.AttemptQuery) (map[int]string, error) {
	const longest = 1000
	commands := map[int]string{}
	for task, err := range l.store.AddedTasks(ctx, query) {
		if err != nil {
			return nil, err
		}
		text := []rune(shellescape.QuoteCommand(task.Command))
		if len(text) > longest {
			text = append(text[:longest], '…')
		}
		commands[task.Index] = string(text)
	}
	return commands, nil
}

// CloseIntake has an open application take no more tasks.
func (e *Engine) CloseIntake(ctx context.Context, id core.ApplicationID) (api.Status, error) {
	return e.change(context.WithoutCancel(ctx), id, &call{apply: func(c *core.Core, now time.Time) error {
		err := c.Close(now, id)
		if err == nil {
			e.attendRequest(ctx, c, id)
		}
		return err
	}})
}

// Lingers reports whether an open application needs the broker although no command runs; see [core.Core.Lingers].
func (e *Engine) Lingers(ctx context.Context) (bool, error) {
	return ask(ctx, e, func(c *core.Core, _ time.Time) (bool, error) { return c.Lingers(), nil })
}
