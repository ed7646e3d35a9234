package store

import (
	"context"
	"database/sql"
	"errors"
)

// ErrFenced says that this process does not lead, or leads no more. Nothing was written.
var ErrFenced = errors.New("this broker does not lead the database")

// locked runs a transaction that first locks the epoch. So all writers take turns: none can
// deadlock, none overlaps a takeover, and each starts after the last has ended, one way or the other.
func (s *Store) locked(ctx context.Context, db *sql.DB, work func(tx *sql.Tx, epoch int64) error) error {
	if err := s.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.turn.Release(1)
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	var epoch int64
	if err := tx.QueryRowContext(ctx, `SELECT epoch FROM broker WHERE singleton = 1`+s.dialect.forUpdate).Scan(&epoch); err != nil {
		return err
	}
	if err := work(tx, epoch); err != nil {
		return err
	}
	return tx.Commit()
}

// write runs a transaction, if this store still leads.
func (s *Store) write(ctx context.Context, work func(*sql.Tx) error) error {
	// It is read first, so that a write of one term cannot wait its way into this store's next.
	mine := s.epoch.Load()
	return s.locked(ctx, s.writer, func(tx *sql.Tx, epoch int64) error {
		if mine == 0 && s.dialect.shared || mine != 0 && mine != epoch {
			return ErrFenced
		}
		return work(tx)
	})
}

// awaitWrites returns once no earlier write is in doubt, if this store still leads.
func (s *Store) awaitWrites(ctx context.Context) error {
	return s.write(ctx, func(*sql.Tx) error { return nil })
}

// vacate ends an epoch, and leaves the lead to whoever asks first.
func vacate(ctx context.Context, tx *sql.Tx) error {
	if _, err := tx.ExecContext(ctx, `UPDATE broker SET epoch = epoch + 1`); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `UPDATE leader SET epoch = 0, holder = ''`)
	return err
}
