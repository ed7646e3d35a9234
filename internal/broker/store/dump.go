package store

import (
	"context"
	"database/sql"
	"errors"
)

// Row has a value for each column of a table. In a row that was read from a table, each value is an int64 or a string.
type Row []any

// Snapshot is the whole store at one instant.
type Snapshot struct {
	tx *sql.Tx
	// Broker is the store's identity.
	Broker string
}

// Snapshot calls read with a view that later writes do not change. The caller need not be the leader.
func (s *Store) Snapshot(ctx context.Context, read func(Snapshot) error) error {
	tx, err := s.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
	if err != nil {
		return err
	}
	defer tx.Rollback()
	snapshot := Snapshot{tx: tx}
	// The first read fixes the instant.
	if err := tx.QueryRowContext(ctx, `SELECT id FROM broker`).Scan(&snapshot.Broker); err != nil {
		return err
	}
	return read(snapshot)
}

// EachRow visits the rows of a table in the order of its key. The row is reused, so visit must not keep it.
func (s Snapshot) EachRow(ctx context.Context, table Table, visit func(Row) error) error {
	count := len(table.Columns)
	integers, texts, targets, row := make([]int64, count), make([]string, count), make([]any, count), make(Row, count)
	for i, column := range table.Columns {
		targets[i] = &texts[i]
		if column.Integer {
			targets[i] = &integers[i]
		}
	}
	query := `SELECT ` + columnList(table.Columns) + ` FROM ` + table.Name + ` ORDER BY ` + columnList(table.Columns[:table.key])
	return eachRow(ctx, s.tx, query, nil, func(rows *sql.Rows) error {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for i, column := range table.Columns {
			if column.Integer {
				row[i] = integers[i]
			} else {
				row[i] = texts[i]
			}
		}
		return visit(row)
	})
}

// ErrNotEmpty is a store that cannot be filled, since it already holds something.
var ErrNotEmpty = errors.New("the database is not empty; restore into a new state folder or a new database")

// Fill gives an empty store an identity, and the rows that fill adds, in one transaction.
// The caller need not be the leader. If another broker leads, it is fenced, since the state it has loaded is then stale.
func (s *Store) Fill(ctx context.Context, broker string, fill func(add func(Table, Row) error) error) error {
	// Use s.db, because the rows may come slowly, and the server drops a connection of s.writer that is idle.
	err := s.withEpochLock(ctx, s.db, func(tx *sql.Tx, epoch int64) error {
		if err := checkEmpty(ctx, tx); err != nil {
			return err
		}
		w := s.rowWriter(ctx, tx, Table{})
		err := fill(func(table Table, row Row) error {
			if table.Name != w.table.Name {
				if err := w.flush(); err != nil {
					return err
				}
				w = s.rowWriter(ctx, tx, table)
			}
			w.add(row...)
			return w.err
		})
		if err != nil {
			return err
		}
		if err := w.flush(); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `UPDATE broker SET id = ?`, broker); err != nil || epoch == s.epoch.Load() {
			return err
		}
		return endEpoch(ctx, tx)
	})
	if err == nil {
		s.Broker = broker
	}
	return err
}

func checkEmpty(ctx context.Context, tx *sql.Tx) error {
	for _, table := range Tables() {
		if err := eachRow(ctx, tx, `SELECT 1 FROM `+table.Name+` LIMIT 1`, nil, func(*sql.Rows) error { return ErrNotEmpty }); err != nil {
			return err
		}
	}
	return nil
}
