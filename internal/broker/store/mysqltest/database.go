package mysqltest

import (
	"crypto/rand"
	"database/sql"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/gridbroker/gridbroker/internal/base/needs"
)

// Database makes an empty database, which is dropped when the test ends, and gives its DSN.
func Database(t testing.TB) (dsn string) {
	t.Helper()
	server := needs.Variable(t, "GRIDBROKER_TEST_MYSQL")
	config, err := mysql.ParseDSN(server)
	if err != nil {
		t.Fatal(err)
	}
	config.DBName = "gridbroker_test_" + strings.ToLower(rand.Text()[:12])
	if err := execute(server, "CREATE DATABASE "+config.DBName); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := execute(server, "DROP DATABASE "+config.DBName); err != nil {
			t.Error(err)
		}
	})
	return config.FormatDSN()
}

func execute(dsn, statement string) error {
	db, err := sql.Open("mysql", dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.Exec(statement)
	return err
}
