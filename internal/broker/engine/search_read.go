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
		if !s.index.summaries[task].known || column != nil && !column.known[task] {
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

func (s *taskSearch) readStep(ctx context.Context, tasks []int, column *resultColumn) error {
	query := store.AttemptQuery{Application: s.app.ID, After: tasks[0] - 1, Last: tasks[len(tasks)-1], WithResult: column != nil}
	// To skip a few rows is quicker than to name all the others.
	if query.Last-query.After > 2*len(tasks) {
		query.Among = tasks
	}
	attempts, missing := s.attempts[:0], map[market.LeaseID]bool{}
	for attempt, err := range s.store.Attempts(ctx, query) {
		if err != nil {
			return err
		}
		attempts = append(attempts, attempt)
		if _, known := s.leases[attempt.Lease]; !known {
			missing[attempt.Lease] = true
		}
	}
	s.attempts = attempts
	leases, err := s.store.LeasesAmong(ctx, slices.Collect(maps.Keys(missing)))
	if err != nil {
		return err
	}
	for _, lease := range leases {
		// Costs are not searched, and take time to work out.
		s.leases[lease.ID] = core.Lease{Site: lease.Site}
	}
	for _, number := range tasks {
		for len(attempts) > 0 && attempts[0].Task < number {
			attempts = attempts[1:]
		}
		own := 0
		for own < len(attempts) && attempts[own].Task == number {
			own++
		}
		if own == 0 && column == nil && !s.reuse.tasks.Has(number) && !s.stage.Cancelled.Has(number-s.stage.Offset) {
			s.index.summaries[number] = taskSummary{state: rankWaiting, known: true}
			continue
		}
		task, reused, err := s.reuse.describe(number, false)
		if err != nil {
			return err
		}
		if !reused {
			task = s.app.DescribeTask(number, 0, attempts[:own], s.leases, false)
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
