package store

import (
	"bytes"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/store/mysqltest"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

// opener opens the same database each time that it is called.
type opener func() (*Store, error)

// onEachDatabase runs a test of behaviour on a fresh database of each kind.
func onEachDatabase(t *testing.T, test func(*testing.T, opener)) {
	t.Run("sqlite", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "odd ?#% name.db")
		test(t, func() (*Store, error) { return OpenSQLite(t.Context(), path) })
	})
	t.Run("mysql", func(t *testing.T) { test(t, mysqlAt(t, mysqltest.Database(t))) })
}

func mysqlAt(t *testing.T, dsn string) opener {
	return func() (*Store, error) { return OpenMySQL(t.Context(), dsn) }
}

func (open opener) must(t *testing.T) *Store {
	t.Helper()
	s, err := open()
	check(t, err)
	t.Cleanup(func() { s.Close() })
	s.takeoverTimeout = time.Second
	return s
}

func (open opener) leading(t *testing.T) *Store {
	t.Helper()
	s := open.must(t)
	check(t, s.Lead(t.Context(), "first", nil))
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func attemptsOf(t *testing.T, s *Store, query AttemptQuery) (found []core.Attempt) {
	t.Helper()
	for attempt, err := range s.Attempts(t.Context(), query) {
		check(t, err)
		found = append(found, attempt)
	}
	return found
}

const oddText = "é'\"; DROP TABLE leases; -- 🙂\n\\ "

const anyBytes = "\x00\xff\xbf\x27\xbf\x5c?\x1a\xf0\x9f"

func TestWhatIsCommittedIsThereAfterReopening(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, open opener) {
		at := time.Date(2027, 1, 15, 9, 0, 0, 123, time.UTC)
		app := core.Application{ID: 1, Account: "lab", Name: oddText, Budget: new(5 * units.Credit), Submitted: at, Total: 2}
		settled := core.Lease{ID: 1, Application: 1, State: core.LeaseSettled, Charge: 7, Bought: at}
		running := core.Lease{ID: 2, Application: 1, Hold: 3, Assignments: []core.Assignment{{Ticket: 1, Task: 2, Since: 5}}}
		attempt := core.Attempt{
			Usage:       api.Usage{PeakMemory: 1 << 40, PeakIsBound: true, CPUTime: 1 << 50},
			Saving:      core.Saving{From: core.SavedWork{Checkpoint: wire.Checkpoint{Checksum: "a", Size: 1}, Runtime: 2, Worked: 0.5}, Checkpoint: wire.Checkpoint{Checksum: "b", Size: 3}},
			Application: 1, Task: 1, Number: 1, Lease: 1, Outcome: core.Failed, Final: true, ExitCode: 3, Runtime: time.Hour,
			Reason: oddText + anyBytes, Files: []api.File{{Path: "stdout", Size: 2, Content: []byte{0, 255}}},
		}
		history := &predict.History{}
		history.Add(predict.Run{Parameters: []string{oddText}, Cluster: "a/b", Speed: 1, Runtime: time.Minute})
		balances := map[market.Account]units.Credits{market.Mint: -10, "lab": 3, "Lab": 6, "lab ": 1}

		first := open.leading(t)
		check(t, first.Commit(t.Context(), at, core.Changes{
			Applications: []*core.Application{&app}, Leases: []*core.Lease{&settled, &running}, Attempts: []core.Attempt{attempt},
			Transfers: []market.Transfer{{Kind: market.TransferIssue, From: market.Mint, To: "lab", Amount: 10}},
			Balances:  balances, Histories: map[core.Program]*predict.History{"p": history},
		}))
		check(t, first.Resign(t.Context()))
		check(t, first.Close())

		second := open.leading(t)
		same(t, "identity", second.Broker, first.Broker)
		stored, err := second.Load(t.Context())
		check(t, err)
		same(t, "applications", stored.Applications, []core.Application{app})
		same(t, "open leases", stored.Leases, []core.Lease{running})
		same(t, "last lease", stored.LastLease, 2)
		same(t, "balances", stored.Balances, balances)
		leases, err := second.Leases(t.Context(), 1)
		check(t, err)
		same(t, "all leases", leases, []core.Lease{settled, running})
		same(t, "attempts", attemptsOf(t, second, AttemptQuery{Application: 1, Last: 2, WithFiles: true}), []core.Attempt{attempt})
		past, err := second.History(t.Context(), "p")
		check(t, err)
		same(t, "runs", predict.Fit(predict.Evidence{Past: past}).Runs(), 1)
	})
}

func TestFailedCommitStoresNothing(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, open opener) {
		s, attempt := open.leading(t), core.Attempt{Application: 1, Task: 1, Number: 1}
		err := s.Commit(t.Context(), time.Now(), core.Changes{
			Applications: []*core.Application{{ID: 1}}, Attempts: []core.Attempt{attempt, attempt},
		})
		if err == nil {
			t.Fatal("one attempt was stored twice")
		}
		stored, err := s.Load(t.Context())
		check(t, err)
		same(t, "applications", len(stored.Applications), 0)
	})
}

func TestAttemptsComeInOrderWithinTheirRange(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, open opener) {
		const tasks = 1234
		var changes core.Changes
		for task := tasks; task > 0; task-- {
			changes.Attempts = append(changes.Attempts,
				core.Attempt{Application: 1, Task: task, Number: 2}, core.Attempt{Application: 1, Task: task, Number: 1},
				core.Attempt{Application: 2, Task: task, Number: 1})
		}
		s := open.leading(t)
		check(t, s.Commit(t.Context(), time.Now(), changes))
		same(t, "count", len(attemptsOf(t, s, AttemptQuery{Application: 1, Last: tasks})), 2*tasks)
		same(t, "page", attemptsOf(t, s, AttemptQuery{Application: 1, After: 99, Last: 100}),
			[]core.Attempt{{Application: 1, Task: 100, Number: 1}, {Application: 1, Task: 100, Number: 2}})
	})
}

func TestAnyBytesSurviveInALargeCommit(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, open opener) {
		var changes core.Changes
		for value := range 256 {
			reason := anyBytes + string([]byte{byte(value)})
			changes.Attempts = append(changes.Attempts, core.Attempt{Application: 1, Task: value + 1, Reason: reason})
		}
		s := open.leading(t)
		check(t, s.Commit(t.Context(), time.Now(), changes))
		same(t, "attempts", attemptsOf(t, s, AttemptQuery{Application: 1, Last: 256}), changes.Attempts)
	})
}

func TestEqualGridsShareAnID(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, open opener) {
		s := open.leading(t)
		id, err := s.AddGrid(t.Context(), sites.Local())
		check(t, err)
		again, err := s.AddGrid(t.Context(), sites.Local())
		check(t, err)
		same(t, "id", again, id)
		grid, known, err := s.Grid(t.Context(), id)
		check(t, err)
		same(t, "known", known, true)
		same(t, "grid", grid.Grid, sites.Local())
	})
}

func TestNewerFormatIsRefused(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, open opener) {
		_, err := open.must(t).db.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, 1)`)
		check(t, err)
		if _, err := open(); err == nil || !strings.Contains(err.Error(), "use a newer gridbroker") {
			t.Fatalf("opening gave %v", err)
		}
	})
}

func TestLaterRecordsReplaceEarlierOnes(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, open opener) {
		s := open.leading(t)
		for _, settled := range []bool{false, true, true} {
			lease := core.Lease{ID: 1, Application: 1}
			if settled {
				lease.State = core.LeaseSettled
			}
			check(t, s.Commit(t.Context(), time.Now(), core.Changes{Leases: []*core.Lease{&lease}}))
			stored, err := s.Load(t.Context())
			check(t, err)
			same(t, "open", len(stored.Leases) == 1, !settled)
			leases, err := s.Leases(t.Context(), 1)
			check(t, err)
			same(t, "leases", leases, []core.Lease{lease})
		}
		token := Token{Token: api.Token{ID: "t"}, Hash: "new"}
		check(t, s.PutToken(t.Context(), Token{Token: token.Token, Hash: "old"}))
		check(t, s.PutToken(t.Context(), token))
		tokens, err := s.Tokens(t.Context())
		check(t, err)
		same(t, "tokens", tokens, []Token{token})
	})
}

func TestOneCommitHoldsMoreThanAPacketOfLargeRows(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, open opener) {
		const tasks = 12
		var changes core.Changes
		for task := 1; task <= tasks; task++ {
			content := bytes.Repeat([]byte{0, byte(task), 255}, 512<<10)
			changes.Attempts = append(changes.Attempts,
				core.Attempt{Application: 1, Task: task, Number: 1, Files: []api.File{{Path: "stdout", Content: content}}})
		}
		s := open.leading(t)
		check(t, s.Commit(t.Context(), time.Now(), changes))
		if !reflect.DeepEqual(attemptsOf(t, s, AttemptQuery{Application: 1, Last: tasks, WithFiles: true}), changes.Attempts) {
			t.Error("the files came back changed")
		}
		same(t, "without files", attemptsOf(t, s, AttemptQuery{Application: 1, Last: 1}), []core.Attempt{{Application: 1, Task: 1, Number: 1}})
	})
}

func TestBrokersThatStartAtOnceAgree(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, open opener) {
		var group errgroup.Group
		identities := make([]string, 3)
		for i := range identities {
			group.Go(func() error {
				s, err := open()
				if err != nil {
					return err
				}
				identities[i] = s.Broker
				return s.Close()
			})
		}
		check(t, group.Wait())
		stored := open.must(t).Broker
		same(t, "identities", identities, []string{stored, stored, stored})
	})
}
