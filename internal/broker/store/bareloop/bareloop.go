package bareloop

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/internal/broker/store/mysqltest"
)

const rowsPerStatement = 500

// SQLite inserts the attempts at tasks 1 to count into a fresh database, and gives the rows a second.
func SQLite(t testing.TB, count int, attempt func(task int) core.Attempt) (rate float64) {
	path := filepath.Join(t.TempDir(), "bare.db")
	s, err := store.OpenSQLite(t.Context(), path)
	check(t, err)
	check(t, s.Close())
	return insert(t, "sqlite", path, count, attempt)
}

// MySQL is like SQLite, but uses a fresh database from mysqltest.Database.
func MySQL(t testing.TB, count int, attempt func(task int) core.Attempt) (rate float64) {
	dsn := mysqltest.Database(t)
	s, err := store.OpenMySQL(t.Context(), dsn)
	check(t, err)
	check(t, s.Close())
	return insert(t, "mysql", dsn, count, attempt)
}

func insert(t testing.TB, driver, source string, count int, attempt func(task int) core.Attempt) (rate float64) {
	db, err := sql.Open(driver, source)
	check(t, err)
	defer db.Close()
	began := time.Now()
	tx, err := db.Begin()
	check(t, err)
	defer tx.Rollback()
	full, err := tx.Prepare(query(rowsPerStatement))
	check(t, err)
	var values []any
	for task := 1; task <= count; task++ {
		values = append(values, store.AttemptRow(attempt(task))...)
		if task%rowsPerStatement == 0 {
			_, err = full.Exec(values...)
			check(t, err)
			values = values[:0]
		}
	}
	if rest := count % rowsPerStatement; rest > 0 {
		_, err = tx.Exec(query(rest), values...)
		check(t, err)
	}
	check(t, tx.Commit())
	return float64(count) / time.Since(began).Seconds()
}

func query(rows int) string {
	row := "(?" + strings.Repeat(",?", len(store.AttemptRow(core.Attempt{}))-1) + ")"
	return "INSERT INTO attempts VALUES " + row + strings.Repeat(","+row, rows-1)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
