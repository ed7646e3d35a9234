package store

import (
	"context"
	"database/sql"
	"encoding/json"

	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/units"
)

// erasedPerTransaction bounds how long a commit waits behind a cleaning.
const erasedPerTransaction = 250

// EraseTaskData takes the env and the stdin out of an application's added tasks, and gives the space that this frees.
// With dryRun it changes nothing.
func (s *Store) EraseTaskData(ctx context.Context, app core.Application, dryRun bool) (freed units.Bytes, _ error) {
	for after := 0; app.Open && after < app.Total; after += erasedPerTransaction {
		records := map[int]string{}
		for task, err := range s.AddedTasks(ctx, AttemptQuery{Application: app.ID, After: after, Last: after + erasedPerTransaction}) {
			if err != nil {
				return freed, err
			}
			if len(task.Env)+len(task.Stdin) > 0 {
				whole, _ := json.Marshal(task) // It has been read from JSON.
				task.Env, task.Stdin = nil, nil
				rest, _ := json.Marshal(task)
				records[task.Index], freed = string(rest), freed+units.Bytes(len(whole)-len(rest))
			}
		}
		if dryRun || len(records) == 0 {
			continue
		}
		if err := s.write(ctx, func(tx *sql.Tx) error {
			for index, record := range records {
				if _, err := tx.ExecContext(ctx, `UPDATE added_tasks SET record = ? WHERE application = ? AND task = ?`, record, int64(app.ID), index); err != nil {
					return err
				}
			}
			return nil
		}); err != nil {
			return freed, err
		}
	}
	return freed, nil
}

// Purge removes the old copies of erased values from the database's files, as far as the database lets a client do that.
// It waits for long reads, such as a backup's, and writes wait meanwhile.
func (s *Store) Purge(ctx context.Context) error {
	if s.dialect.purge == "" {
		return nil
	}
	_, err := s.writer.ExecContext(ctx, s.dialect.purge)
	return err
}
