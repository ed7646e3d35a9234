package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/market"
)

// TaskQuery selects the Limit tasks that follow the index After. If State is set, it keeps only those in that state.
type TaskQuery struct {
	After, Limit int
	State        api.TaskState
}

// Tasks gives a page of an application's tasks, with their results.
func (e *Engine) Tasks(ctx context.Context, id core.ApplicationID, q TaskQuery) (api.TaskPage, error) {
	var app core.Application
	var running map[int]bool
	if err := e.do(ctx, func(c *core.Core, _ time.Time) (err error) {
		app, err = c.Record(id)
		running = c.RunningTasks(id)
		return err
	}); err != nil {
		return api.TaskPage{}, err
	}
	definition, err := e.definition(app.Definition)
	damage := api.Damage(err)
	if err != nil && damage == nil {
		return api.TaskPage{}, err
	}
	after := min(q.After, app.Total)
	number := app.StageOf(after + 1)
	var parameters api.Sweep
	if damage == nil {
		parameters = definition.AllStages()[number].Sweep
	}
	last := min(after+q.Limit, app.Stages[number].Offset+app.Stages[number].Total)
	attempts, named := make([][]core.Attempt, last-after), map[market.LeaseID]bool{}
	for attempt, err := range e.Store.Attempts(ctx, store.AttemptQuery{Application: id, After: after, Last: last, WithFiles: true}) {
		if err != nil {
			return api.TaskPage{}, err
		}
		named[attempt.Lease] = true
		attempts[attempt.Task-after-1] = append(attempts[attempt.Task-after-1], attempt)
	}
	leases, err := byID(e.Store.LeasesAmong(ctx, slices.Collect(maps.Keys(named))))
	if err != nil {
		return api.TaskPage{}, err
	}

	page := api.TaskPage{Columns: append([]string{}, sweep.Columns(parameters)...), ResultKeys: app.Stages[number].ResultKeys, Tasks: []api.Task{}}
	if damage != nil {
		page.Damage = damage.Message
	}
	for i := range attempts {
		index := after + 1 + i
		if task := app.DescribeTask(index, attempts[i], leases, running[index]); q.State == "" || q.State == task.State {
			task.Values = append([]string{}, sweep.Values(parameters, task.Index)...)
			page.Tasks = append(page.Tasks, task)
		}
	}
	if last < app.Total {
		page.Next = last
	}
	return page, nil
}
