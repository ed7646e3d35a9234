package engine

import (
	"context"
	"maps"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// searchesAtOnce leaves processors, memory and connections to the store for all else.
	searchesAtOnce = 2
	// tasksPerStep is how many tasks a search reads in one turn. If its caller leaves, what it has read stays in the index.
	tasksPerStep = 2000
)

// inTurn does one step of a search, once few others are under way.
func (e *Engine) inTurn(ctx context.Context, step func() error) error {
	select {
	case e.searchTurns <- struct{}{}:
		defer func() { <-e.searchTurns }()
		return step()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// read has the index know some tasks of the present stage, and their values in a column unless that is nil.
func (s *taskSearch) read(ctx context.Context, tasks taskset.Set, column *resultColumn) error {
	var unknown []int
	for task := range tasks.All() {
		if !s.knows(task, column) {
			unknown = append(unknown, task)
		}
	}
	for some := range slices.Chunk(unknown, tasksPerStep) {
		if err := s.engine.inTurn(ctx, func() error { return s.readStep(ctx, some, column) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *taskSearch) knows(task int, column *resultColumn) bool {
	return s.index.summaries[task].known && (column == nil || column.known[task])
}

// readStep reads some tasks. Most have succeeded at once, and those take a fraction of the time of the others.
func (s *taskSearch) readStep(ctx context.Context, tasks []int, column *resultColumn) error {
	successes, err := s.store.FirstSuccesses(ctx, s.attemptsOf(tasks, column))
	if err != nil {
		return err
	}
	if err := learnSites(ctx, s, successes, func(success store.FirstSuccess) market.LeaseID { return success.Lease }); err != nil {
		return err
	}
	var task api.Task
	for _, success := range successes {
		if !s.stage.Outdated(success.Task-s.stage.Offset, success.Lease) {
			task.State, task.Attempts, task.Site = api.TaskDone, 1, s.sites[success.Lease].Name
			task.Runtime, task.Result = units.Seconds(success.Runtime), success.Result
			s.index.remember(success.Task, &task, column)
		}
	}
	if tasks = slices.DeleteFunc(tasks, func(task int) bool { return s.knows(task, column) }); len(tasks) == 0 {
		return nil
	}
	return s.readAttempts(ctx, tasks, column)
}

func (s *taskSearch) attemptsOf(tasks []int, column *resultColumn) store.AttemptQuery {
	query := store.AttemptQuery{Application: s.app.ID, After: tasks[0] - 1, Last: tasks[len(tasks)-1], WithResult: column != nil}
	// To skip a few rows is quicker than to name all the others.
	if query.Last-query.After > 2*len(tasks) {
		query.Among = tasks
	}
	return query
}

// learnSites looks up the sites of the leases that some rows name.
func learnSites[Row any](ctx context.Context, s *taskSearch, rows []Row, leaseOf func(Row) market.LeaseID) error {
	missing := map[market.LeaseID]bool{}
	for _, row := range rows {
		if _, known := s.sites[leaseOf(row)]; !known {
			missing[leaseOf(row)] = true
		}
	}
	leases, err := s.store.LeasesAmong(ctx, slices.Collect(maps.Keys(missing)))
	for _, lease := range leases {
		s.sites[lease.ID] = lease.Site
	}
	return err
}

// readAttempts describes some tasks from all their attempts, as a page of tasks does.
func (s *taskSearch) readAttempts(ctx context.Context, tasks []int, column *resultColumn) error {
	var attempts []core.Attempt
	for attempt, err := range s.store.Attempts(ctx, s.attemptsOf(tasks, column)) {
		if err != nil {
			return err
		}
		attempts = append(attempts, attempt)
	}
	if err := learnSites(ctx, s, attempts, func(attempt core.Attempt) market.LeaseID { return attempt.Lease }); err != nil {
		return err
	}
	// Costs are not searched, so a lease needs only its site.
	leases := map[market.LeaseID]core.Lease{}
	for _, attempt := range attempts {
		leases[attempt.Lease] = core.Lease{Site: s.sites[attempt.Lease]}
	}
	untried := api.Task{State: api.TaskWaiting}
	for _, number := range tasks {
		for len(attempts) > 0 && attempts[0].Task < number {
			attempts = attempts[1:]
		}
		own := 0
		for own < len(attempts) && attempts[own].Task == number {
			own++
		}
		if own == 0 && !s.reuse.tasks.Has(number) && !s.stage.Cancelled.Has(number-s.stage.Offset) {
			s.index.remember(number, &untried, column)
			continue
		}
		task, reused, err := s.reuse.describe(number, false)
		if err != nil {
			return err
		}
		if !reused {
			task = s.app.DescribeTask(number, 0, attempts[:own], leases, false)
		}
		s.index.remember(number, &task, column)
	}
	return nil
}

// mayHaveFailed gives the tasks of the present stage that may count as failed.
func (s *taskSearch) mayHaveFailed(ctx context.Context) (taskset.Set, error) {
	if s.stage.Failed == 0 {
		return taskset.Set{}, nil
	}
	if s.index.unsuccessful == nil {
		var found taskset.Set
		for after := 0; after < s.app.Total; after += tasksPerSearch {
			if err := s.engine.inTurn(ctx, func() error {
				some, err := s.store.TasksWithFailure(ctx, s.app.ID, after, after+tasksPerSearch)
				found.Append(some)
				return err
			}); err != nil {
				return found, err
			}
		}
		s.index.unsuccessful = &found
	}
	return s.index.unsuccessful.Union(s.stage.Cancelled.Shift(s.stage.Offset)), nil
}

// searchedParameters gives the parameters of the present stage. Those of an open application are its commands.
func (s *taskSearch) searchedParameters(ctx context.Context) (api.Sweep, error) {
	if !s.app.Open {
		return s.parameters, nil
	}
	x := s.index
	for len(x.commands) < s.app.Total {
		query := store.AttemptQuery{Application: s.app.ID, After: len(x.commands), Last: min(len(x.commands)+tasksPerStep, s.app.Total)}
		if err := s.engine.inTurn(ctx, func() error {
			commands, err := s.commandsOf(ctx, query)
			for task := query.After + 1; task <= query.Last && err == nil; task++ {
				x.commands = append(x.commands, []string{commands[task]})
			}
			return err
		}); err != nil {
			return api.Sweep{}, err
		}
	}
	return api.Sweep{Columns: []string{commandColumn}, Rows: x.commands[:s.app.Total]}, nil
}
