package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/internal/spec/selection"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/market"
)

const (
	// tasksPerSearch bounds the tasks that one query searches for a state, so that a page that fills early costs little.
	tasksPerSearch = 20_000
	// tasksPerCheck is the fewest tasks that are read at once when only some of them may be in the state asked for.
	tasksPerCheck = 500
)

// taskListing makes one page of tasks. It counts them through all the stages.
type taskListing struct {
	api.TaskQuery
	engine  *Engine
	store   *store.Store
	app     core.Application
	running map[int]core.RunningTask
	// unfinished is set if it was asked for, unless the application has ended.
	unfinished *taskset.Set
	// If damage is set, definition is nil and specs has only zero values.
	definition *api.Application
	specs      []api.NamedStage
	damage     *api.Error
	where      selection.Where
	// stage is that of the page, and parameters its sweep.
	stage      core.Stage
	parameters api.Sweep
	named      taskset.Set
	reuse      *reuseListing
	identityOf func(api.Task) string
	// matches tests the parameters of a task, by its index in the stage.
	matches func(index int) bool
	page    api.TaskPage
	// last is the last task that has been put on the page.
	last int
}

// Tasks gives the tasks that a query keeps, with their results, up to its Limit or to the end of a stage.
func (e *Engine) Tasks(ctx context.Context, id core.ApplicationID, q api.TaskQuery) (api.TaskPage, error) {
	return e.listTasks(ctx, id, q, nil)
}

// listTasks is Tasks. If among is set, it keeps only those.
func (e *Engine) listTasks(ctx context.Context, id core.ApplicationID, q api.TaskQuery, among *taskset.Set) (api.TaskPage, error) {
	l, err := e.startListing(ctx, id, q, q.State == api.TaskWaiting)
	if err != nil {
		return api.TaskPage{}, err
	}
	if among != nil {
		l.named = l.named.Intersect(*among)
	}
	l.After = min(l.After, l.app.Total)
	l.startPage(l.app.StageOf(l.After + 1))
	err = l.fill(ctx)
	return l.page, err
}

// startListing takes from the core what a listing needs. All else is done on the caller's goroutine.
func (e *Engine) startListing(ctx context.Context, id core.ApplicationID, q api.TaskQuery, withUnfinished bool) (*taskListing, error) {
	l := &taskListing{TaskQuery: q, engine: e, store: e.Store}
	err := e.do(ctx, func(c *core.Core, now time.Time) (err error) {
		l.app, err = c.Record(id)
		l.running = c.RunningTasks(now, id)
		if withUnfinished {
			l.unfinished = c.UnfinishedTasks(id)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	l.definition, err = e.definition(l.app.Definition)
	if l.damage = api.Damage(err); err != nil && (l.damage == nil || len(q.Where) > 0) {
		return nil, err
	}
	l.specs = make([]api.NamedStage, len(l.app.Stages))
	if l.damage == nil {
		l.specs = l.definition.AllStages()
	}
	if l.where, err = selection.ParseWhere(l.specs, q.Where...); err != nil {
		return nil, invalid(err)
	}
	l.named = taskset.Upto(l.app.Total)
	if len(q.Names) > 0 {
		l.named, err = namedTasks(l.app, q.Names)
	}
	return l, err
}

// startPage begins an empty page of a stage's tasks.
func (l *taskListing) startPage(stage int) {
	spec := l.specs[stage]
	l.stage, l.parameters, l.matches = l.app.Stages[stage], spec.Sweep, l.where.In(spec.Sweep)
	l.reuse, l.identityOf = l.engine.listReused(&l.app, l.definition, l.stage), l.engine.identities(l.app, stage)
	l.page = api.TaskPage{
		Columns: append([]string{}, sweep.Columns(l.parameters)...), ResultKeys: l.stage.ResultKeys, Tasks: []api.Task{}, After: spec.After, Each: spec.Each,
	}
	if l.damage != nil {
		l.page.Damage = l.damage.Message
	}
	if l.app.Open {
		l.page.Columns = []string{commandColumn}
	}
}

// namedTasks reads the names that a user gave some tasks of an application.
func namedTasks(app core.Application, names []string) (tasks taskset.Set, _ error) {
	spans, err := app.Layout().Parse(names...)
	if err != nil {
		return tasks, invalid(err)
	}
	for _, span := range spans {
		tasks.Append(taskset.Range(span.First, span.Last))
	}
	return tasks, nil
}

func (l *taskListing) full() bool { return len(l.page.Tasks) == l.Limit }

func (l *taskListing) fill(ctx context.Context) error {
	end := l.stage.Offset + l.stage.Total
	for after := l.After; after < end && !l.full(); after += tasksPerSearch {
		candidates, err := l.candidates(ctx, after, min(after+tasksPerSearch, end))
		if err == nil {
			err = l.addMatching(ctx, candidates)
		}
		if err != nil {
			return err
		}
	}
	if l.full() {
		end = l.last
	}
	if end < l.app.Total {
		l.page.Next = end
	}
	return nil
}

// candidates gives the named tasks, from after+1 to last, that may be in the state asked for. It is
// far quicker than reading their attempts, which alone can tell.
func (l *taskListing) candidates(ctx context.Context, after, last int) (taskset.Set, error) {
	s, all := l.stage, l.named.Intersect(taskset.Range(after+1, last))
	switch {
	case l.State == "", all.Len() == 0, l.State == api.TaskDone && s.Done > 0:
		return all, nil
	case l.unfinished != nil:
		return all.Intersect(*l.unfinished), nil
	case l.State == api.TaskRunning:
		return all.Intersect(l.runningTasks()), nil
	case l.State == api.TaskCancelled && l.app.Outcome != api.Cancelled:
		return all.Intersect(s.Cancelled.Shift(s.Offset).Union(l.runningTasks())), nil
	case l.State == api.TaskFailed && s.Failed > 0:
		failures, err := l.store.TasksWithFailure(ctx, l.app.ID, after, last)
		return all.Intersect(failures.Union(s.Cancelled.Shift(s.Offset))), err
	case l.State == api.TaskCancelled, l.State == api.TaskWaiting && s.Done+s.Failed < s.Total:
		successes, err := l.store.TasksWithSuccess(ctx, l.app.ID, after, last)
		for _, outdating := range s.Outdatings {
			successes = successes.Without(outdating.Tasks.Shift(s.Offset))
		}
		return all.Without(successes).Without(l.reuse.tasks), err
	}
	return taskset.Set{}, nil
}

func (l *taskListing) runningTasks() (tasks taskset.Set) {
	for task := range l.running {
		tasks.Add(task)
	}
	return tasks
}

// addMatching adds the candidates whose parameters and state match, until the page is full.
func (l *taskListing) addMatching(ctx context.Context, candidates taskset.Set) error {
	size := l.Limit
	if l.State != "" {
		size = max(size, tasksPerCheck)
	}
	var batch []int
	for task := range candidates.All() {
		if l.matches(task - l.stage.Offset) {
			batch = append(batch, task)
		}
		if len(batch) == size {
			if err := l.add(ctx, batch); err != nil || l.full() {
				return err
			}
			batch = batch[:0]
		}
	}
	return l.add(ctx, batch)
}

// add reads the attempts of some tasks, and adds those that are in the state asked for.
func (l *taskListing) add(ctx context.Context, tasks []int) error {
	if len(tasks) == 0 {
		return nil
	}
	query := store.AttemptQuery{Application: l.app.ID, After: tasks[0] - 1, Last: tasks[len(tasks)-1], WithFiles: !l.Brief}
	if query.Last-query.After > len(tasks) {
		query.Among = tasks
	}
	attempts, named := map[int][]core.Attempt{}, map[market.LeaseID]bool{}
	for attempt, err := range l.store.Attempts(ctx, query) {
		if err != nil {
			return err
		}
		named[attempt.Lease], attempts[attempt.Task] = true, append(attempts[attempt.Task], attempt)
	}
	leases, err := byID(l.store.LeasesAmong(ctx, slices.Collect(maps.Keys(named))))
	if err != nil {
		return err
	}
	var commands map[int]string
	if l.app.Open {
		if commands, err = l.commandsOf(ctx, query); err != nil {
			return err
		}
	}
	for _, index := range tasks {
		running, runs := l.running[index]
		task, reused, err := l.reuse.describe(index, l.Brief)
		if err != nil {
			return err
		}
		if !reused {
			task = l.app.DescribeTask(index, l.reuse.countBefore(index), attempts[index], leases, runs)
		}
		if task.State == api.TaskRunning {
			running.Describe(&task)
		}
		if wanted := l.State == "" || l.State == task.State || l.State == api.TaskCancelled && task.Cancelled; wanted && !l.full() {
			task.Identity = l.identityOf(task)
			task.Values = append([]string{}, sweep.Values(l.parameters, task.Index)...)
			if l.app.Open {
				task.Values = []string{commands[index]}
			}
			l.page.Tasks, l.last = append(l.page.Tasks, task), index
		}
	}
	return nil
}
