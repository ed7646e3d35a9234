package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"iter"

	"github.com/gridbroker/gridbroker/internal/broker/core"
)

// Successes yields the attempts that succeeded, by task and then number. Only Task, Lease, Runtime, Result and Saving
// are set, which makes it much quicker than Attempts.
func (s *Store) Successes(ctx context.Context, q AttemptQuery) iter.Seq2[core.Attempt, error] {
	where, args := q.where()
	query := `SELECT task, lease, runtime_ns, result, saved FROM attempts WHERE ` + where + ` AND outcome = 'succeeded' ORDER BY task, number`
	return rowsOf(ctx, s.db, query, args, func(rows *sql.Rows) (a core.Attempt, err error) {
		var task int64
		var result, saving sql.RawBytes
		err = rows.Scan(&task, (*int64)(&a.Lease), (*int64)(&a.Runtime), &result, &saving)
		if err == nil && len(saving) > 0 {
			err = json.Unmarshal(saving, &a.Saving)
		}
		if err == nil && len(result) > 0 {
			err = json.Unmarshal(result, &a.Result)
		}
		a.Task = int(task)
		return a, err
	})
}
