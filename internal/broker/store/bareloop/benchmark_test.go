package bareloop

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/internal/broker/store/mysqltest"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
)

const (
	tasks  = 200_000
	leases = 100
	// report is how many results each lease brings to a commit, and how many tasks it has in stock.
	report = 50
)

func succeeded(task int) core.Attempt {
	return core.Attempt{
		Application: 1, Task: task, Number: 1, Lease: market.LeaseID(1 + (task-1)/(tasks/leases)),
		Outcome: core.Succeeded, Final: true, Runtime: time.Second, Before: time.Duration(task) * time.Second,
	}
}

// BenchmarkCommit stores results as a hundred leases bring them, each from its own
// stretch of the tasks, and reads them back. The bare loop runs beside it.
func BenchmarkCommit(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) {
		for b.Loop() {
			s, err := store.OpenSQLite(b.Context(), filepath.Join(b.TempDir(), "store.db"))
			check(b, err)
			compare(b, s, SQLite(b, tasks, succeeded))
		}
	})
	b.Run("mysql", func(b *testing.B) {
		for b.Loop() {
			s, err := store.OpenMySQL(b.Context(), mysqltest.Database(b))
			check(b, err)
			compare(b, s, MySQL(b, tasks, succeeded))
		}
	})
}

func compare(b *testing.B, s *store.Store, bare float64) {
	defer s.Close()
	check(b, s.Lead(b.Context(), "benchmark", nil))
	began := time.Now()
	for done := 0; done < tasks/leases; done += report {
		check(b, s.Commit(b.Context(), began, reports(done)))
	}
	stored := tasks / time.Since(began).Seconds()

	began, read := time.Now(), 0
	for _, err := range s.Attempts(b.Context(), store.AttemptQuery{Application: 1, Last: tasks}) {
		read++
		if err != nil {
			b.Fatal(err)
		}
	}
	if read != tasks {
		b.Fatalf("read %d attempts of %d", read, tasks)
	}
	b.ReportMetric(tasks/time.Since(began).Seconds(), "read/s")
	b.ReportMetric(stored, "stored/s")
	b.ReportMetric(bare, "bare/s")
	b.ReportMetric(stored/bare, "stored/bare")
}

// reports gives the next commit, when each lease has done so many tasks.
func reports(done int) core.Changes {
	changes := core.Changes{Applications: []*core.Application{{ID: 1, Total: tasks, Done: done * leases}}}
	for i := range leases {
		lease := &core.Lease{ID: market.LeaseID(i + 1), Application: 1, Attempts: done + report}
		first := i*tasks/leases + done + 1
		for task := first; task < first+report; task++ {
			changes.Attempts = append(changes.Attempts, succeeded(task))
			lease.Assignments = append(lease.Assignments, core.Assignment{Ticket: wire.Ticket(task), Task: task + report})
		}
		changes.Leases = append(changes.Leases, lease)
	}
	return changes
}
