package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"iter"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/units"
)

// Load reads the state that core.Open needs. The caller sets the Progress field of the result.
// Any commit under way ends first. The error is ErrFenced unless this store may write.
func (s *Store) Load(ctx context.Context) (core.Stored, error) {
	if err := s.awaitWrites(ctx); err != nil {
		return core.Stored{}, err
	}
	stored, err := s.load(ctx)
	if err != nil {
		return core.Stored{}, err
	}
	// Check again: if another broker took over during the reads, the tables may not agree with each other.
	return stored, s.awaitWrites(ctx)
}

func (s *Store) load(ctx context.Context) (stored core.Stored, err error) {
	if stored.Applications, err = readRecords[core.Application](ctx, s.db, `SELECT record FROM applications ORDER BY id`); err != nil {
		return stored, err
	}
	if stored.Leases, err = readRecords[core.Lease](ctx, s.db, `SELECT record FROM leases WHERE is_open = 1 ORDER BY id`); err != nil {
		return stored, err
	}
	if err = s.db.QueryRowContext(ctx, `SELECT COALESCE(MAX(id), 0) FROM leases`).Scan(&stored.LastLease); err != nil {
		return stored, err
	}
	if stored.Allowances, err = readByAccount[api.Allowance](ctx, s.db, allowancesTable()); err != nil {
		return stored, err
	}
	if stored.Quotas, err = readByAccount[api.QuotaChange](ctx, s.db, quotasTable()); err != nil {
		return stored, err
	}
	stored.Balances = map[market.Account]units.Credits{}
	err = eachRow(ctx, s.db, `SELECT account, micro_credits FROM balances`, nil, func(rows *sql.Rows) error {
		var account market.Account
		var balance units.Credits
		err := rows.Scan(&account, &balance)
		stored.Balances[account] = balance
		return err
	})
	return stored, err
}

// readByAccount reads a table that has a record for each account.
func readByAccount[Record any](ctx context.Context, db querier, table Table) (map[market.Account]Record, error) {
	records := map[market.Account]Record{}
	return records, eachRow(ctx, db, `SELECT account, record FROM `+table.Name, nil, func(rows *sql.Rows) error {
		var account market.Account
		var text []byte
		var record Record
		err := cmp.Or(rows.Scan(&account, &text), json.Unmarshal(text, &record))
		records[account] = record
		return err
	})
}

// Leases gives all the leases of an application, in order.
func (s *Store) Leases(ctx context.Context, app core.ApplicationID) ([]core.Lease, error) {
	return readRecords[core.Lease](ctx, s.db, `SELECT record FROM leases WHERE application = ? ORDER BY id`, int64(app))
}

// LeasesAmong gives the leases of these IDs.
func (s *Store) LeasesAmong(ctx context.Context, ids []market.LeaseID) (leases []core.Lease, _ error) {
	for some := range slices.Chunk(ids, 500) {
		args := make([]any, len(some))
		for i, id := range some {
			args[i] = int64(id)
		}
		found, err := readRecords[core.Lease](ctx, s.db, `SELECT record FROM leases WHERE id IN `+placeholders(len(some)), args...)
		if err != nil {
			return nil, err
		}
		leases = append(leases, found...)
	}
	return leases, nil
}

// EndedLeases gives the latest leases that left a cluster within a period, up to a limit.
func (s *Store) EndedLeases(ctx context.Context, site core.SiteID, cluster string, from, to time.Time, limit int) ([]core.Lease, error) {
	return readRecords[core.Lease](ctx, s.db, `SELECT record FROM leases WHERE grid = ? AND site = ? AND cluster = ? AND ended_s BETWEEN ? AND ? ORDER BY ended_s DESC LIMIT ?`,
		string(site.Grid), site.Name, cluster, max(from.Unix(), 1), to.Unix(), limit)
}

// History gives the past runs of a program, or nil.
func (s *Store) History(ctx context.Context, program core.Program) (*predict.History, error) {
	return readRecord[*predict.History](ctx, s.db, `SELECT record FROM histories WHERE program = ?`, string(program))
}

// AttemptQuery selects the attempts of the tasks from After+1 to Last.
type AttemptQuery struct {
	Application core.ApplicationID
	After, Last int
	// Among, unless empty, lists the tasks in place of After and Last.
	Among []int
	// WithFiles also reads the files and the result of each attempt.
	WithFiles bool
	// WithResult reads the result, even without the files.
	WithResult bool
}

// where gives the condition for a table whose key starts with the application and the task.
func (q AttemptQuery) where() (condition string, args []any) {
	if len(q.Among) == 0 {
		return `application = ? AND task > ? AND task <= ?`, []any{int64(q.Application), q.After, q.Last}
	}
	args = append(args, int64(q.Application))
	for _, task := range q.Among {
		args = append(args, task)
	}
	return `application = ? AND task IN ` + placeholders(len(q.Among)), args
}

// Attempts yields attempts by task, then number.
func (s *Store) Attempts(ctx context.Context, q AttemptQuery) iter.Seq2[core.Attempt, error] {
	columns := attemptsTable().Columns
	for i, column := range columns {
		if !q.WithFiles && (column.Name == "files" || column.Name == "result" && !q.WithResult) {
			columns[i].Name = `''`
		}
	}
	where, args := q.where()
	return rowsOf(ctx, s.db, `SELECT `+columnList(columns)+` FROM attempts WHERE `+where+` ORDER BY task, number`, args, scanAttempt)
}

func scanAttempt(rows *sql.Rows) (a core.Attempt, err error) {
	var files, result, saving sql.RawBytes
	err = rows.Scan((*int64)(&a.Application), &a.Task, &a.Number, &a.Round, (*int64)(&a.Lease), (*string)(&a.Outcome),
		&a.Final, &a.ExitCode, (*int64)(&a.Runtime), (*int64)(&a.Before), &a.Reason, &files, &result,
		(*int64)(&a.Usage.CPUTime), (*int64)(&a.Usage.PeakMemory), &a.Usage.PeakIsBound, &saving)
	if err == nil && len(saving) > 0 {
		err = json.Unmarshal(saving, &a.Saving)
	}
	if err == nil && len(files) > 0 {
		err = json.Unmarshal(files, &a.Files)
	}
	if err == nil && len(result) > 0 {
		err = json.Unmarshal(result, &a.Result)
	}
	return a, err
}
