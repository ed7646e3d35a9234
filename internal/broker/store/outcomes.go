package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/market"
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

// FirstSuccess is a task's first attempt, which has succeeded.
type FirstSuccess struct {
	Task    int
	Lease   market.LeaseID
	Runtime time.Duration
	Result  api.Result
}

// FirstSuccesses gives the first attempts that succeeded with no checkpoint. It reads few columns, so it is far quicker than Attempts.
func (s *Store) FirstSuccesses(ctx context.Context, q AttemptQuery) (found []FirstSuccess, _ error) {
	var task, lease, runtime int64
	var result sql.RawBytes
	columns, fields := `task, lease, runtime_ns`, []any{&task, &lease, &runtime}
	if q.WithResult {
		columns, fields = columns+`, result`, append(fields, &result)
	}
	where, args := q.where()
	query := `SELECT ` + columns + ` FROM attempts WHERE ` + where + ` AND number = 1 AND outcome = 'succeeded' AND saved = ''`
	err := eachRow(ctx, s.db, query, args, func(rows *sql.Rows) error {
		err := rows.Scan(fields...)
		found = append(found, FirstSuccess{Task: int(task), Lease: market.LeaseID(lease), Runtime: time.Duration(runtime)})
		if err == nil && len(result) > 0 {
			err = json.Unmarshal(result, &found[len(found)-1].Result)
		}
		return err
	})
	return found, err
}
