package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/search"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/internal/spec/selection"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/market"
)

// mostWholeTasks bounds a page that has its tasks' files and results.
const mostWholeTasks = 1000

// taskSearch is one search, which goes stage by stage. Its listing has the present stage, and describes the tasks that are found.
type taskSearch struct {
	*taskListing
	query api.TaskSearch
	words []search.Word
	// conditions has both those of the text and those of Where.
	conditions selection.Where
	order      search.Order
	// index is nil if the definition can answer alone.
	index *taskIndex
	sites map[market.LeaseID]core.SiteID
}

// SearchTasks counts the tasks that match a search, and gives a page of them. The committer only copies the application's record for it.
func (e *Engine) SearchTasks(ctx context.Context, app core.Application, q api.TaskSearch) (api.TaskMatches, error) {
	if q.Limit > mostWholeTasks && !q.Brief {
		return api.TaskMatches{}, invalid(fmt.Errorf("a limit above %d needs brief", mostWholeTasks))
	}
	s := &taskSearch{query: q, order: search.ParseOrder(cmp.Or(q.Sort, "task")), sites: map[market.LeaseID]core.SiteID{}}
	var kept *keptIndex
	if s.needsIndex(app) {
		kept = e.indexes.of(app.ID, app.Total)
		select {
		case kept.index.inUse <- struct{}{}:
			defer func() { <-kept.index.inUse }()
		case <-ctx.Done():
			return api.TaskMatches{}, ctx.Err()
		}
	}
	var err error
	if s.taskListing, err = e.startListing(ctx, app.ID, api.TaskQuery{Names: q.Names, Limit: q.Limit, Brief: q.Brief}, q.State != ""); err != nil {
		return api.TaskMatches{}, err
	}
	// The record comes first: the attempts that it counts have then all been noted.
	if kept != nil {
		s.index = kept.index
		s.index.update(s.app, e.indexes.takeStored(kept))
	}
	if err := s.parse(); err != nil {
		return api.TaskMatches{}, err
	}
	return s.run(ctx)
}

func (s *taskSearch) wantsCause() bool { return s.query.Cause != "" || s.query.OtherCauses }

func (s *taskSearch) readsParameters() bool { return s.query.Text != "" || len(s.query.Where) > 0 }

func (s *taskSearch) needsIndex(app core.Application) bool {
	return s.query.State != "" || s.query.Site != "" || s.wantsCause() || s.order.Column != "task" || app.Open && s.readsParameters()
}

// parse reads the text and the order, and refuses names that the application does not have.
func (s *taskSearch) parse() error {
	if s.damage != nil && s.readsParameters() {
		return s.damage
	}
	specs := s.specs
	if s.app.Open {
		specs = []api.NamedStage{{Stage: api.Stage{Sweep: api.Sweep{Columns: []string{commandColumn}}}}}
	}
	var parameters, stages []string
	for i, spec := range specs {
		parameters, stages = append(parameters, sweep.Columns(spec.Sweep)...), append(stages, s.app.Stages[i].Name)
	}
	switch name := s.query.Stage; {
	case name != "" && stages[0] == "":
		return invalid(errors.New("the application has no stages"))
	case name != "" && !slices.Contains(stages, name):
		return invalid(fmt.Errorf("the application has no stage %.64q; %s", name, spelling.Suggest(name, stages, "%q")))
	}
	words, conditions, err := search.ParseText(s.query.Text, parameters)
	if err == nil {
		s.conditions, err = selection.ParseWhere(specs, append(conditions, s.query.Where...)...)
	}
	if err != nil {
		return invalid(err)
	}
	s.words = words
	return s.resolveOrder(parameters)
}

func (s *taskSearch) run(ctx context.Context) (api.TaskMatches, error) {
	found := api.TaskMatches{Total: s.app.Total, Stages: []api.TaskPage{}, Failures: s.app.Failures}
	for number, stage := range s.app.Stages {
		if s.query.Stage != "" && s.query.Stage != stage.Name {
			continue
		}
		s.startPage(number)
		matches, err := s.matching(ctx)
		if err != nil {
			return found, err
		}
		first, end := max(s.query.After-found.Matches, 0), min(s.query.After+s.query.Limit-found.Matches, matches.Len())
		found.Matches += matches.Len()
		if first >= end {
			continue
		}
		tasks, err := s.sorted(ctx, matches, first, end)
		if err == nil {
			err = s.describe(ctx, tasks)
		}
		if err != nil {
			return found, err
		}
		found.Stages = append(found.Stages, s.page)
	}
	if next := s.query.After + s.query.Limit; next < found.Matches {
		found.Next = next
	}
	return found, nil
}

// describe puts tasks on the page, in the order given.
func (s *taskSearch) describe(ctx context.Context, tasks []int) error {
	ascending := slices.Sorted(slices.Values(tasks))
	if err := s.add(ctx, ascending); err != nil {
		return err
	}
	described := slices.Clone(s.page.Tasks)
	for i, task := range tasks {
		at, _ := slices.BinarySearch(ascending, task)
		s.page.Tasks[i] = described[at]
	}
	return nil
}

// matching gives the tasks of the present stage that pass all the filters. It tries first those that need nothing from the store.
func (s *taskSearch) matching(ctx context.Context) (tasks taskset.Set, err error) {
	tasks = s.named.Intersect(taskset.Range(s.stage.Offset+1, s.stage.Offset+s.stage.Total))
	if s.readsParameters() {
		if tasks, err = s.withParameters(ctx, tasks); err != nil {
			return tasks, err
		}
	}
	if s.query.State != "" {
		if tasks, err = s.inState(ctx, tasks, s.query.State); err != nil {
			return tasks, err
		}
	}
	if s.wantsCause() {
		if tasks, err = s.withCause(ctx, tasks); err != nil {
			return tasks, err
		}
	}
	if s.query.Site == "" {
		return tasks, nil
	}
	return s.keep(ctx, tasks, func(task taskSummary) bool { return s.index.texts.text(task.site) == s.query.Site })
}

func (s *taskSearch) withParameters(ctx context.Context, tasks taskset.Set) (taskset.Set, error) {
	parameters, err := s.searchedParameters(ctx)
	if err != nil {
		return tasks, err
	}
	offset := s.stage.Offset
	err = s.engine.inTurn(ctx, func() error {
		if len(s.words) > 0 {
			hits := search.Hits(s.words, parameters, s.stage.Total)
			tasks = tasks.Filter(func(task int) bool { return hits[task-offset-1] })
		}
		if len(s.conditions) > 0 {
			passes := s.conditions.In(parameters)
			tasks = tasks.Filter(func(task int) bool { return passes(task - offset) })
		}
		return nil
	})
	return tasks, err
}

// inState keeps the tasks in a state. It reads only those whose state the core and the stage's counts leave in doubt.
func (s *taskSearch) inState(ctx context.Context, tasks taskset.Set, state api.TaskState) (taskset.Set, error) {
	failed, err := s.mayHaveFailed(ctx)
	if err != nil {
		return tasks, err
	}
	// surely has the tasks that are in the state, and doubtful those that may be.
	var surely, doubtful taskset.Set
	switch running := setOf(slices.Collect(maps.Keys(s.running))); {
	case state == api.TaskFailed:
		doubtful = failed
	case state == api.TaskRunning:
		doubtful = running
	case state == api.TaskDone:
		doubtful = failed.Union(s.mayBeUnfinished())
		surely = tasks.Without(doubtful)
		if s.unfinished != nil || s.stage.Done == 0 {
			doubtful = failed
		}
	case state == api.TaskWaiting && s.unfinished != nil && s.app.Outcome != api.Cancelled:
		surely = s.unfinished.Without(running)
	case state == api.TaskCancelled:
		surely = s.stage.Cancelled.Shift(s.stage.Offset)
		if doubtful = running; s.app.Outcome == api.Cancelled {
			doubtful = doubtful.Union(s.mayBeUnfinished())
		}
	default:
		doubtful = s.mayBeUnfinished()
	}
	wanted := rankOf(state)
	doubtful, err = s.keep(ctx, tasks.Intersect(doubtful), func(task taskSummary) bool {
		return task.state == wanted || wanted == rankCancelled && task.stopping
	})
	return tasks.Intersect(surely).Union(doubtful), err
}

// mayBeUnfinished gives a set that has all the tasks of the present stage with no result.
func (s *taskSearch) mayBeUnfinished() taskset.Set {
	switch {
	case s.unfinished != nil:
		return *s.unfinished
	case s.stage.Done+s.stage.Failed == s.stage.Total:
		return taskset.Set{}
	}
	return taskset.Range(s.stage.Offset+1, s.stage.Offset+s.stage.Total).Without(s.reuse.tasks)
}

func (s *taskSearch) withCause(ctx context.Context, tasks taskset.Set) (taskset.Set, error) {
	tasks, err := s.inState(ctx, tasks, api.TaskFailed)
	if err != nil {
		return tasks, err
	}
	return s.keep(ctx, tasks, func(task taskSummary) bool {
		reason := s.index.texts.text(task.reason)
		listed := func(failure api.Failure) bool { return failure.Stage == s.stage.Name && failure.Reason == reason }
		return (s.query.Cause == "" || s.query.Cause == reason) && !(s.query.OtherCauses && slices.ContainsFunc(s.app.Failures, listed))
	})
}

// keep gives the tasks whose summaries pass a test.
func (s *taskSearch) keep(ctx context.Context, tasks taskset.Set, passes func(taskSummary) bool) (taskset.Set, error) {
	if err := s.read(ctx, tasks, nil); err != nil {
		return tasks, err
	}
	return tasks.Filter(func(task int) bool { return passes(s.summary(task)) }), nil
}

// summary gives a task that the index knows, as it stands now.
func (s *taskSearch) summary(number int) taskSummary {
	summary := s.index.summaries[number]
	if summary.state != rankWaiting {
		return summary
	}
	if running, runs := s.running[number]; runs {
		var task api.Task
		running.Describe(&task)
		summary.state, summary.site, summary.runtime, summary.stopping = rankRunning, s.index.texts.id(task.Site), task.Runtime, task.Cancelled
	} else if s.app.Outcome == api.Cancelled {
		summary.state = rankCancelled
	}
	return summary
}
