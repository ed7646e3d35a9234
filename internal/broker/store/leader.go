package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

const (
	defaultTakeoverTimeout = 10 * time.Second
	// pollsPerTimeout is how many times a standby reads the heartbeat within the takeover timeout.
	pollsPerTimeout = 20
)

// heartbeat is the row that the leader updates to show that it is alive. Its epoch is zero while nobody leads.
type heartbeat struct {
	epoch, beats int64
	holder       string
}

var errHeartbeatChanged = errors.New("the leading broker is still alive")

// Lead blocks until this process leads: at once on SQLite or if nobody leads, and otherwise when
// the leader's heartbeat has not changed for ten seconds. While the database is unreachable, Lead keeps trying.
// It calls waiting, which may be nil, once for each leader that it waits behind.
func (s *Store) Lead(ctx context.Context, holder string, waiting func(leader string)) error {
	watch := heartbeatWatch{longestGap: s.takeoverTimeout / 4}
	var announced int64
	for {
		seen, err := s.heartbeat(ctx)
		if err == nil {
			still := watch.observe(seen, time.Now())
			if !s.dialect.shared || seen.epoch == 0 || seen.epoch == s.epoch.Load() || still >= s.takeoverTimeout {
				if err = s.takeOver(ctx, holder, seen); err == nil {
					return nil
				}
			} else if waiting != nil && seen.epoch != announced {
				announced = seen.epoch
				waiting(seen.holder)
			}
		}
		if err != nil && !errors.Is(err, errHeartbeatChanged) {
			if !s.dialect.shared || !isTransient(err) {
				return err
			}
			watch.reset()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(s.takeoverTimeout / pollsPerTimeout):
		}
	}
}

func (s *Store) heartbeat(ctx context.Context) (seen heartbeat, err error) {
	ctx, cancel := context.WithTimeout(ctx, defaultTakeoverTimeout)
	defer cancel()
	err = s.db.QueryRowContext(ctx, `SELECT epoch, beats, holder FROM leader`).Scan(&seen.epoch, &seen.beats, &seen.holder)
	return seen, err
}

// takeOver starts an epoch, unless the leading broker is still alive since it was seen.
func (s *Store) takeOver(ctx context.Context, holder string, seen heartbeat) error {
	var mine int64
	var broker string
	err := s.withEpochLock(ctx, s.writer, func(tx *sql.Tx, epoch int64) error {
		mine = epoch + 1
		result, err := tx.ExecContext(ctx, `UPDATE leader SET epoch = ?, holder = ? WHERE epoch = ? AND beats = ?`,
			mine, holder, seen.epoch, seen.beats)
		if err := requireMatch(result, err, errHeartbeatChanged); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `UPDATE broker SET epoch = ?`, mine); err != nil {
			return err
		}
		return tx.QueryRowContext(ctx, `SELECT id FROM broker`).Scan(&broker)
	})
	if err != nil {
		return err
	}
	s.epoch.Store(mine)
	if broker != s.Broker { // A backup was restored meanwhile.
		s.Broker = broker
	}
	return nil
}

// Beat tells standbys that the leader is alive. It does not wait for a commit on a shared database.
func (s *Store) Beat(ctx context.Context) error {
	mine := s.epoch.Load()
	if mine == 0 {
		return s.awaitWrites(ctx)
	}
	result, err := s.writer.ExecContext(ctx, `UPDATE leader SET beats = beats + 1 WHERE epoch = ?`, mine)
	return requireMatch(result, err, ErrFenced)
}

// Resign lets a standby take over at once. It does nothing if this store does not lead.
func (s *Store) Resign(ctx context.Context) error {
	if s.epoch.Load() == 0 {
		return nil
	}
	if err := s.write(ctx, func(tx *sql.Tx) error { return endEpoch(ctx, tx) }); !errors.Is(err, ErrFenced) {
		return err
	}
	return nil
}

// requireMatch returns the error of an UPDATE, or noMatch if the UPDATE matched no row.
func requireMatch(result sql.Result, err, noMatch error) error {
	if err != nil {
		return err
	}
	rows, err := result.RowsAffected()
	if err == nil && rows == 0 {
		return noMatch
	}
	return err
}

// heartbeatWatch measures how long a heartbeat has been seen without a change.
type heartbeatWatch struct {
	// longestGap is the longest time allowed between two reads. A longer gap restarts the count: the database
	// or this process was unavailable, and the leader may have had no chance to write.
	longestGap    time.Duration
	seen          heartbeat
	since, latest time.Time
}

func (v *heartbeatWatch) observe(seen heartbeat, now time.Time) (still time.Duration) {
	if seen != v.seen || now.Sub(v.latest) > v.longestGap {
		v.seen, v.since = seen, now
	}
	v.latest = now
	return now.Sub(v.since)
}

func (v *heartbeatWatch) reset() { v.latest = time.Time{} }
