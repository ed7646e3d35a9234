package results

import (
	"context"
	"io"
	"iter"
	"slices"
	"sync"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/spelling"
)

const tasksPerPage = 1000

// WriteTables writes only results.csv and results.jsonl.
func WriteTables(ctx context.Context, broker Broker, status api.Status, csv, jsonl io.Writer) error {
	if err := checkDefinition(ctx, broker, status.ID); err != nil {
		return err
	}
	return writeRows(ctx, broker, status, csv, jsonl, func(api.TaskPage) error { return nil })
}

// checkDefinition fails if the broker cannot give the parameters of the tasks.
func checkDefinition(ctx context.Context, broker Broker, id string) error {
	page, err := broker.Tasks(ctx, id, api.TaskQuery{Limit: 1})
	if err == nil && page.Damage != "" {
		return &api.Error{Code: api.CodeDamaged, Message: "the tasks' parameters are not known, as " + page.Damage}
	}
	return err
}

// columnsOf gives the parameters of all stages, each once, whatever its case, and the keys of their results.
func columnsOf(ctx context.Context, broker Broker, status api.Status) (columns, resultKeys []string, _ error) {
	stages := status.Stages
	if len(stages) == 0 {
		stages = []api.StageStatus{{}}
	}
	seen := map[string]bool{}
	for _, stage := range stages {
		page, err := broker.Tasks(ctx, status.ID, api.TaskQuery{After: stage.Offset, Limit: 1})
		if err != nil {
			return nil, nil, err
		}
		resultKeys = append(resultKeys, page.ResultKeys...)
		for _, column := range page.Columns {
			if folded := spelling.Fold(column); !seen[folded] {
				columns, seen[folded] = append(columns, column), true
			}
		}
	}
	slices.Sort(resultKeys)
	return columns, slices.Compact(resultKeys), nil
}

// writeRows writes a row for each task, and shows each page to visit first.
func writeRows(ctx context.Context, broker Broker, status api.Status, csv, jsonl io.Writer, visit func(api.TaskPage) error) error {
	columns, resultKeys, err := columnsOf(ctx, broker, status)
	if err != nil {
		return err
	}
	rows := newTables(csv, jsonl, len(status.Stages) > 1, columns, resultKeys)
	for page, err := range pages(ctx, broker, status.ID) {
		if err == nil {
			err = visit(page)
		}
		if err != nil {
			return err
		}
		rows.expect(page.Columns)
		for _, task := range page.Tasks {
			if err := rows.add(task); err != nil {
				return err
			}
		}
	}
	return rows.flush()
}

// pages yields all of an application's tasks, and stops after an error. It asks for each page while the one before is in use.
func pages(ctx context.Context, broker Broker, id string) iter.Seq2[api.TaskPage, error] {
	return func(yield func(api.TaskPage, error) bool) {
		page, err := broker.Tasks(ctx, id, api.TaskQuery{Limit: tasksPerPage})
		for err == nil && page.Next != 0 {
			var asking sync.WaitGroup
			current := page
			asking.Go(func() { page, err = broker.Tasks(ctx, id, api.TaskQuery{After: current.Next, Limit: tasksPerPage}) })
			more := yield(current, nil)
			asking.Wait()
			if !more {
				return
			}
		}
		yield(page, err)
	}
}
