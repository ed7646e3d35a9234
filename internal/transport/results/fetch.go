package results

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/spelling"
)

const tasksPerPage = 1000

// Broker is the part of a client that a fetch needs.
type Broker interface {
	Receipt(ctx context.Context, id string) (api.Receipt, error)
	Tasks(ctx context.Context, id string, pick api.TaskQuery) (api.TaskPage, error)
	Download(ctx context.Context, id, checksum string) (io.ReadCloser, error)
}

// fetch is one pass over the tasks of an application.
type fetch struct {
	broker Broker
	id     string
	root   *os.Root
	// mayBeStale says that an earlier fetch wrote provisional files, which this one may have to remove.
	mayBeStale bool
	status     api.Status
	// lost collects the files that are damaged or missing at the broker.
	lost *IncompleteError
}

// Fetch claims folder and brings it up to date with an application, in
// whatever state that is. It returns the receipt that it wrote, and an
// *IncompleteError if it has written all but some files that are damaged or gone.
func Fetch(ctx context.Context, broker Broker, id, folder string) (api.Receipt, error) {
	receipt, err := broker.Receipt(ctx, id)
	if err != nil {
		return receipt, err
	}
	if err := Claim(folder, receipt.Status); err != nil {
		return receipt, err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return receipt, err
	}
	defer root.Close()
	_, err = root.Lstat(provisionalFolder)
	f := fetch{broker: broker, id: id, root: root, mayBeStale: err == nil, status: receipt.Status, lost: &IncompleteError{}}
	if err := f.writeAll(ctx, receipt); err != nil {
		return receipt, fmt.Errorf("fetching the results into %s: %w", folder, err)
	}
	return receipt, f.lost.Err()
}

// WriteTables writes only results.csv and results.jsonl.
func WriteTables(ctx context.Context, broker Broker, status api.Status, csv, jsonl io.Writer) error {
	f := fetch{broker: broker, id: status.ID}
	if err := f.checkDefinition(ctx); err != nil {
		return err
	}
	return f.writeTasks(ctx, status.Stages, csv, jsonl)
}

// checkDefinition fails if the broker cannot give the parameters of the tasks.
func (f fetch) checkDefinition(ctx context.Context) error {
	page, err := f.broker.Tasks(ctx, f.id, api.TaskQuery{Limit: 1})
	if err == nil && page.Damage != "" {
		return &api.Error{Code: api.CodeDamaged, Message: "the tasks' parameters are not known, as " + page.Damage}
	}
	return err
}

func (f fetch) writeTablesAndFiles(ctx context.Context, stages []api.StageStatus) error {
	damage := f.checkDefinition(ctx)
	if damage != nil && api.Damage(damage) == nil {
		return damage
	}
	f.lost.Add(csvFile, damage)
	if _, err := f.root.Lstat(csvFile); damage != nil && err == nil {
		// The broker has lost the tasks' parameters. Keep the old tables, which have them, and write only the tasks' files.
		return f.writeTasks(ctx, stages, io.Discard, io.Discard)
	}
	return replace(f.root, csvFile, 0o666, func(csv io.Writer) error {
		return replace(f.root, jsonlFile, 0o666, func(jsonl io.Writer) error { return f.writeTasks(ctx, stages, csv, jsonl) })
	})
}

func (f fetch) writeAll(ctx context.Context, receipt api.Receipt) error {
	if err := f.writeTablesAndFiles(ctx, receipt.Stages); err != nil {
		return err
	}
	return replace(f.root, receiptFile, 0o666, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(receipt)
	})
}

// columns gives the parameters of all stages, each once, whatever its case, and the keys of their results.
func (f fetch) columns(ctx context.Context, stages []api.StageStatus) (columns, resultKeys []string, _ error) {
	if len(stages) == 0 {
		stages = []api.StageStatus{{}}
	}
	seen := map[string]bool{}
	for _, stage := range stages {
		page, err := f.broker.Tasks(ctx, f.id, api.TaskQuery{After: stage.Offset, Limit: 1})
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

func (f fetch) writeTasks(ctx context.Context, stages []api.StageStatus, csv, jsonl io.Writer) error {
	columns, resultKeys, err := f.columns(ctx, stages)
	if err != nil {
		return err
	}
	rows := newTables(csv, jsonl, len(stages) > 1, columns, resultKeys)
	for after := 0; ; {
		page, err := f.broker.Tasks(ctx, f.id, api.TaskQuery{After: after, Limit: tasksPerPage})
		if err != nil {
			return err
		}
		rows.expect(page.Columns)
		for _, task := range page.Tasks {
			if err := f.removeOutdated(task); err != nil {
				return fmt.Errorf("task %s: %w", taskPath(task), err)
			}
			if err := f.writeFiles(ctx, task); err != nil {
				return fmt.Errorf("task %s: %w", taskPath(task), err)
			}
			if err := rows.add(task); err != nil {
				return err
			}
		}
		after = page.Next
		if after == 0 {
			return rows.flush()
		}
	}
}
