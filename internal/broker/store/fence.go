package store

import (
	"context"
	"database/sql"
	"errors"
)

// ErrFenced says that this process does not lead, or leads no more. Nothing was written.
var ErrFenced = errors.New("this broker does not lead the database")

// withEpochLock runs a transaction that first locks the epoch's row. So all writers take turns: they cannot
// deadlock or overlap a takeover, and each starts after the previous one has committed or rolled back.
func (s *Store) withEpochLock(ctx context.Context, db *sql.DB, work func(tx *sql.Tx, epoch int64) error) error {
	if err := s.writeLock.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.writeLock.Release(1)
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
	// Read the epoch before waiting for the lock. Otherwise a write from before this broker lost the lead
	// could succeed after it has regained the lead.
	mine := s.epoch.Load()
	return s.withEpochLock(ctx, s.writer, func(tx *sql.Tx, epoch int64) error {
		if mine == 0 && s.dialect.shared || mine != 0 && mine != epoch {
			return ErrFenced
		}
		return work(tx)
	})
}

// awaitWrites returns once every earlier write has committed or rolled back. It gives ErrFenced if this store does not lead.
func (s *Store) awaitWrites(ctx context.Context) error {
	return s.write(ctx, func(*sql.Tx) error { return nil })
}

// endEpoch fences the current leader, so that any broker may take over at once.
func endEpoch(ctx context.Context, tx *sql.Tx) error {
	if _, err := tx.ExecContext(ctx, `UPDATE broker SET epoch = epoch + 1`); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `UPDATE leader SET epoch = 0, holder = ''`)
	return err
}
