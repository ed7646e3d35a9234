package store

import (
	"context"
	"database/sql"
	"errors"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/store/mysqltest"
	"github.com/gridbroker/gridbroker/sites"
)

func submit(ctx context.Context, s *Store, id core.ApplicationID) error {
	return s.Commit(ctx, time.Now(), core.Changes{Applications: []*core.Application{{ID: id}}})
}

func countApplications(t *testing.T, s *Store) int {
	t.Helper()
	stored, err := s.Load(t.Context())
	check(t, err)
	return len(stored.Applications)
}

func checkFenced(t *testing.T, s *Store) {
	t.Helper()
	_, loading := s.Load(t.Context())
	_, adding := s.AddGrid(t.Context(), sites.Local())
	for call, err := range map[string]error{
		"Load": loading, "AddGrid": adding, "Commit": submit(t.Context(), s, 99),
		"PutToken": s.PutToken(t.Context(), Token{}), "Beat": s.Beat(t.Context()),
	} {
		if !errors.Is(err, ErrFenced) {
			t.Errorf("%s gave %v, want it fenced", call, err)
		}
	}
}

// stall holds a write open, with an application in it, until resume gives how it ended.
func stall(t *testing.T, s *Store) (resume func() error) {
	inside, release, done := make(chan error, 2), make(chan struct{}), make(chan error, 1)
	go func() {
		err := s.write(t.Context(), func(tx *sql.Tx) error {
			_, err := tx.Exec(`INSERT INTO applications (id, record) VALUES (1, '{}')`)
			inside <- err
			<-release
			return err
		})
		inside <- err
		done <- err
	}()
	check(t, <-inside)
	return func() error {
		close(release)
		return <-done
	}
}

func TestOldLeaderCanWriteNothingUntilItLeadsAgain(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, open opener) {
		first, second := open.leading(t), open.must(t)
		check(t, first.Beat(t.Context()))
		check(t, second.Lead(t.Context(), "second", nil))
		checkFenced(t, first)
		check(t, first.Resign(t.Context()))
		check(t, submit(t.Context(), second, 1))

		check(t, second.Resign(t.Context()))
		checkFenced(t, second)
		check(t, first.Lead(t.Context(), "first", func(leader string) { t.Errorf("waited for %s, who has resigned", leader) }))
		same(t, "applications", countApplications(t, first), 1)
	})
}

func TestStoreThatNeverLedWritesOnlyOnSQLite(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, open opener) {
		if s := open.must(t); s.dialect.shared {
			checkFenced(t, s)
		} else {
			check(t, submit(t.Context(), s, 1))
			check(t, s.Beat(t.Context()))
		}
	})
}

func TestStandbyWaitsBehindALeaderUntilItResigns(t *testing.T) {
	open := mysqlAt(t, mysqltest.Database(t))
	leader, standby := open.leading(t), open.must(t)
	standby.takeoverTimeout = defaultTakeoverTimeout
	var waitedFor []string
	check(t, standby.Lead(t.Context(), "standby", func(holder string) {
		waitedFor = append(waitedFor, holder)
		check(t, submit(t.Context(), leader, 1))
		check(t, leader.Resign(t.Context()))
	}))
	same(t, "waited for", waitedFor, []string{"first"})
	same(t, "applications", countApplications(t, standby), 1)
}

func TestBeatAtTheLastMomentStopsATakeover(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, open opener) {
		leader, standby := open.leading(t), open.must(t)
		seen, err := standby.heartbeat(t.Context())
		check(t, err)
		check(t, leader.Beat(t.Context()))
		same(t, "takeover", standby.takeOver(t.Context(), "standby", seen), errHeartbeatChanged)
		check(t, submit(t.Context(), leader, 1))
	})
}

func TestLeaderFrozenInATransactionIsReplaced(t *testing.T) {
	t.Parallel()
	open := mysqlAt(t, mysqltest.Database(t))
	leader, standby := open.leading(t), open.must(t)
	resume := stall(t, leader)
	check(t, leader.Beat(t.Context()))
	check(t, standby.Lead(t.Context(), "standby", nil))
	if resume() == nil {
		t.Error("the old leader finished its commit")
	}
	checkFenced(t, leader)
	same(t, "applications", countApplications(t, standby), 0)
}

func TestLoadWaitsOutACommitInDoubt(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, open opener) {
		// To the server, a commit whose answer was lost is another connection's.
		s, lost := open.leading(t), open.must(t)
		lost.epoch.Store(s.epoch.Load())
		resume := stall(t, lost)
		ended := make(chan error)
		time.AfterFunc(200*time.Millisecond, func() { ended <- resume() })
		same(t, "applications", countApplications(t, s), 1)
		check(t, <-ended)
	})
}

func TestOnlyTimeInSightCountsTowardsATakeover(t *testing.T) {
	watch, now := heartbeatWatch{longestGap: 2 * time.Second}, time.Now()
	for i, look := range []struct {
		after, still time.Duration
		beats        int64
		lost         bool
	}{
		{},
		{after: time.Second, still: time.Second},
		{after: time.Second, still: 2 * time.Second},
		{after: time.Second, beats: 1},
		{after: time.Second, beats: 1, still: time.Second},
		{after: time.Minute, beats: 1},
		{after: time.Second, beats: 1, still: time.Second},
		{after: time.Second, beats: 1, lost: true},
	} {
		now = now.Add(look.after)
		if look.lost {
			watch.reset()
		}
		if still := watch.observe(heartbeat{epoch: 1, beats: look.beats}, now); still != look.still {
			t.Errorf("look %d: still for %s, want %s", i, still, look.still)
		}
	}
}
