package store

import (
	"context"
	"database/sql"

	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
)

// TasksWithSuccess gives the tasks, from after+1 to last, that have an attempt which succeeded.
func (s *Store) TasksWithSuccess(ctx context.Context, app core.ApplicationID, after, last int) (taskset.Set, error) {
	return s.tasksWith(ctx, `WHERE outcome = 'succeeded'`, app, after, last)
}

// TasksWithFailure gives the tasks, from after+1 to last, that have an attempt which did not succeed.
func (s *Store) TasksWithFailure(ctx context.Context, app core.ApplicationID, after, last int) (taskset.Set, error) {
	return s.tasksWith(ctx, s.dialect.unsuccessfulIndex+` WHERE outcome <> 'succeeded'`, app, after, last)
}

func (s *Store) tasksWith(ctx context.Context, condition string, app core.ApplicationID, after, last int) (tasks taskset.Set, err error) {
	query := `SELECT task FROM attempts ` + condition + ` AND application = ? AND task > ? AND task <= ? ORDER BY task`
	err = eachRow(ctx, s.db, query, []any{int64(app), after, last}, func(rows *sql.Rows) error {
		var task int64
		err := rows.Scan(&task)
		tasks.Add(int(task))
		return err
	})
	return tasks, err
}
