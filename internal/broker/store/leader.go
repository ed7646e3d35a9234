package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

const (
	takeoverPatience = 10 * time.Second
	// looksPerPatience sets how often a standby looks at the heartbeat.
	looksPerPatience = 20
)

// heartbeat is the leader's sign of life. Its epoch is zero while nobody leads.
type heartbeat struct {
	epoch, beats int64
	holder       string
}

var errLeaderMoved = errors.New("the heartbeat has moved")

// Lead blocks until this process leads: at once on SQLite or if nobody leads, and otherwise when
// the leader's heartbeat has stood still for ten seconds. It outwaits a database that is away.
// It calls waiting, which may be nil, once for each leader that it waits behind.
func (s *Store) Lead(ctx context.Context, holder string, waiting func(leader string)) error {
	watch := vigil{longestGap: s.patience / 4}
	var announced int64
	for {
		seen, err := s.heartbeat(ctx)
		if err == nil {
			still := watch.see(seen, time.Now())
			if !s.dialect.shared || seen.epoch == 0 || seen.epoch == s.epoch.Load() || still >= s.patience {
				if err = s.takeOver(ctx, holder, seen); err == nil {
					return nil
				}
			} else if waiting != nil && seen.epoch != announced {
				announced = seen.epoch
				waiting(seen.holder)
			}
		}
		if err != nil && !errors.Is(err, errLeaderMoved) {
			if !s.dialect.shared || !mayPass(err) {
				return err
			}
			watch.lose()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(s.patience / looksPerPatience):
		}
	}
}

func (s *Store) heartbeat(ctx context.Context) (seen heartbeat, err error) {
	ctx, cancel := context.WithTimeout(ctx, takeoverPatience)
	defer cancel()
	err = s.db.QueryRowContext(ctx, `SELECT epoch, beats, holder FROM leader`).Scan(&seen.epoch, &seen.beats, &seen.holder)
	return seen, err
}

// takeOver starts an epoch, unless the heartbeat has moved since it was seen.
func (s *Store) takeOver(ctx context.Context, holder string, seen heartbeat) error {
	var mine int64
	var broker string
	err := s.locked(ctx, s.writer, func(tx *sql.Tx, epoch int64) error {
		mine = epoch + 1
		result, err := tx.ExecContext(ctx, `UPDATE leader SET epoch = ?, holder = ? WHERE epoch = ? AND beats = ?`,
			mine, holder, seen.epoch, seen.beats)
		if err := matched(result, err, errLeaderMoved); err != nil {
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
	return matched(result, err, ErrFenced)
}

// Resign lets a standby take over at once. It does nothing if this store does not lead.
func (s *Store) Resign(ctx context.Context) error {
	if s.epoch.Load() == 0 {
		return nil
	}
	if err := s.write(ctx, func(tx *sql.Tx) error { return vacate(ctx, tx) }); !errors.Is(err, ErrFenced) {
		return err
	}
	return nil
}

// matched gives the error of an UPDATE, or none if it found no row.
func matched(result sql.Result, err, none error) error {
	if err != nil {
		return err
	}
	rows, err := result.RowsAffected()
	if err == nil && rows == 0 {
		return none
	}
	return err
}

// vigil measures how long a heartbeat has stood still while it was in sight.
type vigil struct {
	// longestGap is the most between two looks. After more, the database or
	// this process was away, and the leader may have had no chance to beat.
	longestGap    time.Duration
	seen          heartbeat
	since, latest time.Time
}

func (v *vigil) see(seen heartbeat, now time.Time) (still time.Duration) {
	if seen != v.seen || now.Sub(v.latest) > v.longestGap {
		v.seen, v.since = seen, now
	}
	v.latest = now
	return now.Sub(v.since)
}

func (v *vigil) lose() { v.latest = time.Time{} }
