package store

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/predict/hybrid"
	"github.com/gridbroker/gridbroker/units"
)

const addedCount = 600

// addTasks gives applications 1 and 2 tasks in turn, with secrets that fill from a few bytes to a few pages.
func addTasks(t *testing.T, s *Store) {
	for first := 1; first <= addedCount; first += 20 {
		var changes core.Changes
		for index := first; index < first+20; index++ {
			for id, secret := range map[core.ApplicationID]string{1: "secret-1", 2: "secret-2"} {
				task := api.NewTask{Command: []string{"true"}, Env: map[string]string{"KEY": strings.Repeat(secret, 1+index*index%7*(index%11)*(index%23))}}
				changes.Added = append(changes.Added, &core.AddedTask{Application: id, Index: index, Key: "k", NewTask: task})
			}
		}
		check(t, s.Commit(t.Context(), time.Now(), changes))
	}
}

func erase(t *testing.T, s *Store, id core.ApplicationID, dryRun bool) units.Bytes {
	freed, err := s.EraseTaskData(t.Context(), core.Application{ID: id, Open: true, Total: addedCount}, dryRun)
	check(t, err)
	check(t, s.Purge(t.Context()))
	return freed
}

func TestErasingTasksFreesWhatWasCountedAndKeepsTheirCommands(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, open opener) {
		s := open.leading(t)
		addTasks(t, s)
		size := func() units.Bytes {
			size, err := s.AddedTasksSize(t.Context(), []core.ApplicationID{1, 2})
			check(t, err)
			return size
		}
		before, foreseen := size(), erase(t, s, 1, true)
		if freed := erase(t, s, 1, false); freed == 0 || freed != foreseen || size() != before-freed {
			t.Errorf("of %d bytes, %d were to go, %d went and %d are left", before, foreseen, freed, size())
		}
		for id, wantEnv := range map[core.ApplicationID]int{1: 0, 2: 1} {
			for task, err := range s.AddedTasks(t.Context(), AttemptQuery{Application: id, Last: addedCount}) {
				if err != nil || len(task.Env) != wantEnv || len(task.Command) != 1 {
					t.Fatalf("application %d has %+v, %v", id, task, err)
				}
			}
		}
	})
}

func TestErasedValuesLeaveSQLitesFiles(t *testing.T) {
	folder := t.TempDir()
	s := opener(func() (*Store, error) { return OpenSQLite(t.Context(), filepath.Join(folder, "db")) }).leading(t)
	addTasks(t, s)
	count := func(secret string) (found int) {
		for _, name := range []string{"db", "db-wal"} {
			content, _ := os.ReadFile(filepath.Join(folder, name))
			found += bytes.Count(content, []byte(secret))
		}
		return found
	}
	for _, id := range []core.ApplicationID{1, 2} {
		before := count("secret-" + id.String())
		erase(t, s, id, false)
		if left := count("secret-" + id.String()); before == 0 || left > 0 {
			t.Errorf("of %d copies of application %d's secret, %d are left", before, id, left)
		}
	}
}

func TestQuotasAndHistoryAreKeptByAccount(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, open opener) {
		s := open.leading(t)
		check(t, s.Commit(t.Context(), time.Now(), core.Changes{Quotas: map[market.Account]api.QuotaChange{"lab": {Storage: new(units.Bytes(0))}}}))
		stored, err := s.Load(t.Context())
		check(t, err)
		if quota := stored.Quotas["lab"]; quota.Storage == nil || *quota.Storage != 0 || quota.Applications != nil {
			t.Errorf("the quota came back as %+v", quota)
		}
		var job core.PastJob
		job.Account = "importer"
		_, err = s.AddJobs(t.Context(), []core.PastJob{job})
		check(t, err)
		check(t, s.PutProfile(t.Context(), "profiler", "p", &hybrid.Model{}))
		for account, some := range map[market.Account]bool{"importer": true, "profiler": true, "lab": false} {
			if size, err := s.HistorySize(t.Context(), account); err != nil || size > 0 != some {
				t.Errorf("%s has %d bytes, %v", account, size, err)
			}
		}
	})
}
