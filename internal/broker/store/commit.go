package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/core"
)

// Commit stores changes in one transaction. After an error other than ErrFenced,
// the changes may or may not have been stored. Call Load to find out.
func (s *Store) Commit(ctx context.Context, now time.Time, changes core.Changes) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		for _, part := range []struct {
			table Table
			write func(*rowWriter, time.Time, core.Changes)
		}{
			{applicationsTable(), writeApplications},
			{leasesTable(), writeLeases},
			{addedTasksTable(), writeAddedTasks},
			{attemptsTable(), writeAttempts},
			{transfersTable(), writeTransfers},
			{balancesTable(), writeBalances},
			{historiesTable(), writeHistories},
			{lineagesTable(), writeLineages},
			{pastJobsTable(), writePastJobs},
			{allowancesTable(), writeAllowances},
			{quotasTable(), writeQuotas},
			{samplesTable(), writeSamples},
		} {
			w := s.rowWriter(ctx, tx, part.table)
			part.write(w, now, changes)
			if err := w.flush(); err != nil {
				return err
			}
		}
		return nil
	})
}

// putRecord stores one record, new or changed, with the values of any further columns.
func (s *Store) putRecord(ctx context.Context, table Table, id string, record any, further ...any) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		w := s.rowWriter(ctx, tx, table)
		w.add(append(Row{id, w.json(record)}, further...)...)
		return w.flush()
	})
}

func writeApplications(w *rowWriter, _ time.Time, changes core.Changes) {
	for _, app := range changes.Applications {
		w.add(int64(app.ID), w.json(app))
	}
}

func writeLeases(w *rowWriter, _ time.Time, changes core.Changes) {
	for _, lease := range changes.Leases {
		w.add(int64(lease.ID), int64(lease.Application), !lease.Settled(),
			string(lease.Site.Grid), lease.Site.Name, lease.Cluster, max(lease.Ended().Unix(), 0), w.json(lease.JSON()))
	}
}

func writeAttempts(w *rowWriter, _ time.Time, changes core.Changes) {
	// In the order of the key, rows go in several times faster.
	slices.SortFunc(changes.Attempts, func(a, b core.Attempt) int {
		return cmp.Or(cmp.Compare(a.Application, b.Application), cmp.Compare(a.Task, b.Task))
	})
	for _, a := range changes.Attempts {
		w.add(AttemptRow(a)...)
	}
}

// AttemptRow gives an attempt as its table holds it.
func AttemptRow(a core.Attempt) Row {
	var files, result, saving []byte
	if a.Saving != (core.Saving{}) {
		saving, _ = json.Marshal(a.Saving) // Its numbers are finite.
	}
	if len(a.Result) > 0 {
		result, _ = json.Marshal(a.Result) // Its values have been read as JSON.
	}
	if len(a.Files) > 0 {
		files, _ = json.Marshal(a.Files) // No value of a file can fail.
	}
	return Row{
		int64(a.Application), int64(a.Task), int64(a.Number), int64(a.Round), int64(a.Lease), string(a.Outcome),
		a.Final, int64(a.ExitCode), int64(a.Runtime), int64(a.Before), a.Reason, string(files), string(result),
		int64(a.Usage.CPUTime), int64(a.Usage.PeakMemory), a.Usage.PeakIsBound, string(saving),
	}
}

func writeTransfers(w *rowWriter, now time.Time, changes core.Changes) {
	for _, t := range changes.Transfers {
		// The ID is nil, so the database assigns the next one.
		w.add(nil, now.UnixNano(), string(t.Kind), string(t.From), string(t.To), int64(t.Amount), int64(t.Lease))
	}
}

func writeBalances(w *rowWriter, _ time.Time, changes core.Changes) {
	for _, account := range slices.Sorted(maps.Keys(changes.Balances)) {
		w.add(string(account), int64(changes.Balances[account]))
	}
}

func writeAllowances(w *rowWriter, _ time.Time, changes core.Changes) {
	for _, account := range slices.Sorted(maps.Keys(changes.Allowances)) {
		w.add(string(account), w.json(changes.Allowances[account]))
	}
}

func writeHistories(w *rowWriter, _ time.Time, changes core.Changes) {
	for _, program := range slices.Sorted(maps.Keys(changes.Histories)) {
		w.add(string(program), w.json(changes.Histories[program]))
	}
}
