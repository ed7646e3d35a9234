package store

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

func writeQuotas(w *rowWriter, _ time.Time, changes core.Changes) {
	for _, account := range slices.Sorted(maps.Keys(changes.Quotas)) {
		w.add(string(account), w.json(changes.Quotas[account]))
	}
}

// recordBytes adds up the records of some rows.
func (s *Store) recordBytes(ctx context.Context, rows string, args ...any) (size units.Bytes, _ error) {
	err := s.db.QueryRowContext(ctx, `SELECT COALESCE(SUM(OCTET_LENGTH(record)), 0) FROM `+rows, args...).Scan((*int64)(&size))
	return size, err
}

// HistorySize gives the space of an account's past jobs and profiles.
func (s *Store) HistorySize(ctx context.Context, account market.Account) (units.Bytes, error) {
	jobs, err := s.recordBytes(ctx, `past_jobs WHERE account = ?`, string(account))
	if err != nil {
		return 0, err
	}
	profiles, err := s.recordBytes(ctx, `profiles WHERE account = ?`, string(account))
	return jobs + profiles, err
}

// AddedTasksSize gives the space of the tasks that were added to some open applications.
func (s *Store) AddedTasksSize(ctx context.Context, apps []core.ApplicationID) (total units.Bytes, _ error) {
	for _, app := range apps {
		size, err := s.recordBytes(ctx, `added_tasks WHERE application = ?`, int64(app))
		if err != nil {
			return 0, err
		}
		total += size
	}
	return total, nil
}
