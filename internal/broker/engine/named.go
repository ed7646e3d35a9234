package engine

import (
	"context"
	"errors"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
)

// CancelTasks makes the named tasks of an application fail, unless they have ended.
func (e *Engine) CancelTasks(ctx context.Context, id core.ApplicationID, list api.TaskList) (api.TaskChange, error) {
	tasks, err := e.listedTasks(ctx, id, list)
	if err != nil {
		return api.TaskChange{}, err
	}
	return e.changeTasks(ctx, core.Resumption{ID: id}, func(c *core.Core, now time.Time, r core.Resumption) (api.TaskChange, error) {
		return c.CancelTasks(now, id, tasks, r.Progress)
	})
}

// RetryTasks runs the named tasks of an application again, unless they are done or under way.
func (e *Engine) RetryTasks(ctx context.Context, id core.ApplicationID, request api.TaskRetry) (api.TaskChange, error) {
	tasks, err := e.listedTasks(ctx, id, request.TaskList)
	if err != nil {
		return api.TaskChange{}, err
	}
	resumption, release, err := e.prepareResumption(ctx, id, request.Resumption, true, tasks)
	if err != nil {
		return api.TaskChange{}, err
	}
	defer release()
	return e.changeTasks(context.WithoutCancel(ctx), resumption, func(c *core.Core, now time.Time, r core.Resumption) (api.TaskChange, error) {
		change, err := c.RetryTasks(now, r, tasks)
		if change.Resumed {
			e.attendRequest(ctx, c, id)
		}
		return change, err
	})
}

func (e *Engine) listedTasks(ctx context.Context, id core.ApplicationID, list api.TaskList) (taskset.Set, error) {
	if len(list.Tasks) == 0 {
		return taskset.Set{}, invalid(errors.New("name at least one task"))
	}
	app, err := e.Record(ctx, id)
	if err != nil {
		return taskset.Set{}, err
	}
	return namedTasks(app, list.Tasks)
}

// changeTasks applies a command that needs the application's tasks in memory.
func (e *Engine) changeTasks(ctx context.Context, r core.Resumption, command func(*core.Core, time.Time, core.Resumption) (api.TaskChange, error)) (api.TaskChange, error) {
	var change api.TaskChange
	apply := func(c *core.Core, now time.Time) (err error) {
		if err = e.addProgress(ctx, c, &r); err == nil {
			change, err = command(c, now, r)
		}
		return err
	}
	if err := e.send(ctx, e.calls, &call{apply: apply, readsStore: true}); err != nil {
		return api.TaskChange{}, err
	}
	return change, nil
}
