package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/core"
)

// Commit stores changes in one transaction. After an error it is unknown whether they were stored.
func (s *Store) Commit(ctx context.Context, now time.Time, changes core.Changes) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	for _, table := range []struct {
		statement string
		write     func(*rowWriter, time.Time, core.Changes)
	}{
		{`REPLACE INTO applications (id, record)`, writeApplications},
		{`REPLACE INTO leases (id, application, is_open, record)`, writeLeases},
		{`INSERT INTO attempts (` + attemptColumns + `, files)`, writeAttempts},
		{`INSERT INTO transfers (at_ns, kind, debited, credited, micro_credits, lease)`, writeTransfers},
		{`REPLACE INTO balances (account, micro_credits)`, writeBalances},
		{`REPLACE INTO histories (program, record)`, writeHistories},
	} {
		w := &rowWriter{ctx: ctx, tx: tx, statement: table.statement}
		table.write(w, now, changes)
		if err := w.flush(); err != nil {
			return err
		}
	}
	return tx.Commit()
}

func writeApplications(w *rowWriter, _ time.Time, changes core.Changes) {
	for _, app := range changes.Applications {
		w.add(int64(app.ID), w.json(app))
	}
}

func writeLeases(w *rowWriter, _ time.Time, changes core.Changes) {
	for _, lease := range changes.Leases {
		w.add(int64(lease.ID), int64(lease.Application), !lease.Settled, w.json(lease))
	}
}

const attemptColumns = `application, task, number, round, lease, outcome, is_final, exit_code, runtime_ns, before_ns, reason`

func writeAttempts(w *rowWriter, _ time.Time, changes core.Changes) {
	// In the order of the key, rows go in several times faster.
	slices.SortFunc(changes.Attempts, func(a, b core.Attempt) int {
		return cmp.Or(cmp.Compare(a.Application, b.Application), cmp.Compare(a.Task, b.Task))
	})
	for _, a := range changes.Attempts {
		files := ""
		if len(a.Files) > 0 {
			files = w.json(a.Files)
		}
		w.add(int64(a.Application), int64(a.Task), int64(a.Number), int64(a.Round), int64(a.Lease), string(a.Outcome),
			a.Final, int64(a.ExitCode), int64(a.Runtime), int64(a.Before), a.Reason, files)
	}
}

func writeTransfers(w *rowWriter, now time.Time, changes core.Changes) {
	for _, t := range changes.Transfers {
		w.add(now.UnixNano(), string(t.Kind), string(t.From), string(t.To), int64(t.Amount), int64(t.Lease))
	}
}

func writeBalances(w *rowWriter, _ time.Time, changes core.Changes) {
	for _, account := range slices.Sorted(maps.Keys(changes.Balances)) {
		w.add(string(account), int64(changes.Balances[account]))
	}
}

func writeHistories(w *rowWriter, _ time.Time, changes core.Changes) {
	for _, program := range slices.Sorted(maps.Keys(changes.Histories)) {
		w.add(string(program), w.json(changes.Histories[program]))
	}
}
