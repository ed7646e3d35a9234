package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"iter"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
)

func writeAddedTasks(w *rowWriter, _ time.Time, changes core.Changes) {
	for _, task := range changes.Added {
		w.add(int64(task.Application), int64(task.Index), task.Key, w.json(task))
	}
}

// AddedTasks yields some tasks of an open application, in order.
func (s *Store) AddedTasks(ctx context.Context, q AttemptQuery) iter.Seq2[core.AddedTask, error] {
	where, args := q.where()
	return rowsOf(ctx, s.db, `SELECT task, batch, record FROM added_tasks WHERE `+where+` ORDER BY task`, args, func(rows *sql.Rows) (core.AddedTask, error) {
		task := core.AddedTask{Application: q.Application}
		var record sql.RawBytes
		err := cmp.Or(rows.Scan(&task.Index, &task.Key, &record), json.Unmarshal(record, &task))
		return task, err
	})
}

// Batch gives the tasks that were added under a key. It is zero if none were.
func (s *Store) Batch(ctx context.Context, app core.ApplicationID, key string) (tasks api.TaskRange, _ error) {
	query := `SELECT COALESCE(MIN(task), 0), COALESCE(MAX(task), 0) FROM added_tasks WHERE application = ? AND batch = ?`
	err := s.db.QueryRowContext(ctx, query, int64(app), key).Scan(&tasks.First, &tasks.Last)
	return tasks, err
}
