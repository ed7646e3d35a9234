package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/internal/broker/store/files"
	"github.com/gridbroker/gridbroker/internal/broker/store/mysqltest"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/predict/hybrid"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

// state is what a broker keeps.
type state struct {
	*store.Store
	files files.Store
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func onEachDatabase(t *testing.T, test func(t *testing.T, database string)) {
	for _, database := range []string{"sqlite", "mysql"} {
		t.Run(database, func(t *testing.T) { test(t, database) })
	}
}

func empty(t *testing.T, database string) state {
	s, err := state{files: files.Store(filepath.Join(t.TempDir(), "files"))}, error(nil)
	if database == "mysql" {
		s.Store, err = store.OpenMySQL(t.Context(), mysqltest.Database(t))
	} else {
		s.Store, err = store.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "store.db"))
	}
	check(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

// used has something in every table and on every kind of bucket.
func used(t *testing.T, database string) state {
	s := empty(t, database)
	check(t, s.Lead(t.Context(), "source", nil))
	_, err := s.AddGrid(t.Context(), sites.Local())
	check(t, err)
	check(t, s.PutToken(t.Context(), store.Token{Token: api.Token{ID: "t"}, Hash: "h"}))
	check(t, s.PutProfile(t.Context(), "lab", "p", &hybrid.Model{}))
	check(t, s.submit(t.Context(), 1))
	check(t, s.files.Inputs("lab/é").Put(checksum.Of([]byte("genome")), strings.NewReader("genome")))
	check(t, s.files.Outputs("1").Put(checksum.Of(nil), strings.NewReader("")))
	return s
}

// submit stores an application's definition, and then one row that belongs to it in most tables.
func (s state) submit(ctx context.Context, id core.ApplicationID) error {
	definition := []byte("application " + id.String())
	if err := s.files.Definitions().Put(checksum.Of(definition), bytes.NewReader(definition)); err != nil {
		return err
	}
	return s.Commit(ctx, time.Now(), core.Changes{
		Quotas:       map[market.Account]api.QuotaChange{"lab": {Applications: new(3)}},
		Applications: []*core.Application{{ID: id, Definition: checksum.Of(definition)}},
		Leases:       []*core.Lease{{ID: market.LeaseID(id), Application: id}},
		Attempts:     []core.Attempt{{Application: id, Task: 1, Final: true, ExitCode: -1, Runtime: 1<<62 + 1, Reason: "\x00\xff'\r\n🙂"}},
		Added:        []*core.AddedTask{{Application: id, Index: 1, Key: "Key "}},
		Transfers:    []market.Transfer{{Kind: market.TransferIssue, From: market.Mint, To: "lab", Amount: 1}},
		Balances:     map[market.Account]units.Credits{"lab": units.Credits(id), market.Mint: -units.Credits(id)},
		Histories:    map[core.Program]*predict.History{"p": {}},
		Allowances:   map[market.Account]api.Allowance{"lab": {Level: 1}},
		Samples:      []core.Sample{{Sample: api.Sample{At: time.Now(), Site: "lyon"}}},
		Lessons:      []core.Lesson{{Program: "p", Job: core.PastJob{Application: id}}},
	})
}

func (s state) archive(t *testing.T) []byte {
	t.Helper()
	var archive bytes.Buffer
	check(t, Write(t.Context(), &archive, s.Store, s.files))
	return archive.Bytes()
}

func (s state) restore(t *testing.T, archive []byte) error {
	return Restore(t.Context(), bytes.NewReader(archive), s.Store, s.files)
}

// contents gives the identity, every row, and every file in the folder, in a bucket or not.
func (s state) contents(t *testing.T) map[string][]string {
	found := map[string][]string{}
	check(t, s.Snapshot(t.Context(), func(snapshot store.Snapshot) (err error) {
		found["identity"] = []string{snapshot.Broker, s.Broker}
		for _, table := range store.Tables() {
			err = errors.Join(err, snapshot.EachRow(t.Context(), table, func(row store.Row) error {
				found[table.Name] = append(found[table.Name], fmt.Sprintf("%#v", row))
				return nil
			}))
		}
		return err
	}))
	check(t, filepath.WalkDir(filepath.Dir(string(s.files)), func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		found["files"] = append(found["files"], strings.TrimPrefix(path, string(s.files)), string(content))
		return err
	}))
	return found
}

func (s state) checkHas(t *testing.T, want map[string][]string) {
	t.Helper()
	if got := s.contents(t); !reflect.DeepEqual(got, want) {
		t.Errorf("the state differs:\n got %q\nwant %q", got, want)
	}
}

func TestBrokerMovesFromEachDatabaseToEach(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, from string) {
		source := used(t, from)
		archive, want := source.archive(t), source.contents(t)
		check(t, verify(bytes.NewReader(archive)))
		for _, table := range store.Tables() {
			if len(want[table.Name]) == 0 {
				t.Errorf("the test has no row in %s", table.Name)
			}
		}
		onEachDatabase(t, func(t *testing.T, to string) {
			target := empty(t, to)
			check(t, target.restore(t, archive))
			target.checkHas(t, want)

			check(t, target.Lead(t.Context(), "target", nil))
			check(t, target.submit(t.Context(), 2))
			entries, _, err := target.Statement(t.Context(), store.StatementQuery{Account: "lab", After: 1, Limit: 10}, time.UTC)
			if err != nil || len(entries) != 1 {
				t.Errorf("the ledger goes on with %v, %v", entries, err)
			}
		})
	})
}

func TestArchiveIsConsistentWhileTheBrokerWrites(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, database string) {
		source := used(t, database)
		wrote, done := make(chan error), make(chan struct{})
		go func() {
			for id := core.ApplicationID(2); ; id++ {
				select {
				case wrote <- source.submit(t.Context(), id):
				case <-done:
					close(wrote)
					return
				default:
				}
			}
		}()
		var archives [][]byte
		for range 5 {
			check(t, <-wrote)
			archives = append(archives, source.archive(t))
		}
		close(done)
		for range wrote {
		}
		for _, archive := range archives {
			target := empty(t, "sqlite")
			check(t, target.restore(t, archive))
			stored, err := target.Load(t.Context())
			check(t, err)
			if count := len(stored.Applications); len(stored.Leases) != count || stored.Balances["lab"] != units.Credits(count) {
				t.Errorf("%d applications, %d leases and a balance of %d", count, len(stored.Leases), stored.Balances["lab"])
			}
			for _, app := range stored.Applications {
				if _, kept := target.files.Definitions().Size(app.Definition); !kept {
					t.Errorf("application %s has no definition", app.ID)
				}
			}
		}
	})
}

func TestStoreInUseIsLeftAlone(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, database string) {
		target := empty(t, database)
		check(t, target.Lead(t.Context(), "target", nil))
		check(t, target.PutToken(t.Context(), store.Token{}))
		before := target.contents(t)
		if err := target.restore(t, used(t, "sqlite").archive(t)); !errors.Is(err, ErrNotEmpty) {
			t.Errorf("restoring gave %v", err)
		}
		target.checkHas(t, before)
	})
}

func TestRestoreFencesABrokerThatLedTheEmptyDatabase(t *testing.T) {
	dsn, source := mysqltest.Database(t), used(t, "sqlite")
	var both [2]state
	for i := range both {
		s, err := store.OpenMySQL(t.Context(), dsn)
		check(t, err)
		defer s.Close()
		both[i] = state{s, files.Store(t.TempDir())}
	}
	leader, restorer := both[0], both[1]
	check(t, leader.Lead(t.Context(), "early", nil))
	check(t, restorer.restore(t, source.archive(t)))
	if err := leader.submit(t.Context(), 1); !errors.Is(err, store.ErrFenced) {
		t.Errorf("a write over the restored state gave %v", err)
	}
	check(t, leader.Lead(t.Context(), "early", nil))
	if leader.Broker != source.Broker {
		t.Errorf("it leads again as %s, not as %s", leader.Broker, source.Broker)
	}
}

func verify(archive io.Reader) error {
	_, err := Verify(archive)
	return err
}

func TestADamagedFileIsNamedAndTheRestIsBackedUp(t *testing.T) {
	source, name := used(t, "sqlite"), "outputs/1/"+checksum.Of(nil)
	check(t, os.WriteFile(filepath.Join(string(source.files), name), []byte("rot"), 0o600))
	for range 2 {
		var archive bytes.Buffer
		check(t, Write(t.Context(), &archive, source.Store, source.files))
		if damaged, err := Verify(&archive); err != nil || len(damaged) != 1 || damaged[0] != "files/"+name {
			t.Errorf("the archive names %q as damaged: %v", damaged, err)
		}
	}
}
