package store

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/gridbroker/gridbroker/internal/broker/store/mysqltest"
)

func TestBadDSNIsExplainedWithoutItsPassword(t *testing.T) {
	for dsn, cause := range map[string]string{
		"mysql://lab:hunter2@127.0.0.1:3306/grid":      "is a URL",
		"lab:hunter2@tcp(127.0.0.1:3306)/":             "names no database",
		"lab:hunter2@tcp(127.0.0.1:3306)":              "malformed",
		"lab:hunter2@127.0.0.1:3306/grid":              "malformed",
		"lab:hunter2(127.0.0.1:3306)/grid":             "neither tcp",
		"lab:hunter2@tcp(127.0.0.1)/grid?tls=whatever": "malformed",
		"": "names no database",
	} {
		_, err := parseDSN(dsn)
		if !errors.Is(err, ErrBadDSN) || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave %v, want %q", dsn, err, cause)
		}
	}
}

func TestWrongPasswordIsNotPrinted(t *testing.T) {
	config, err := mysql.ParseDSN(mysqltest.Database(t))
	check(t, err)
	config.Passwd = "hunter2"
	_, err = OpenMySQL(t.Context(), config.FormatDSN())
	if err == nil || !strings.Contains(err.Error(), "Access denied") || strings.Contains(err.Error(), "hunter2") || isTransient(err) {
		t.Errorf("opening gave %v", err)
	}
}

func TestMigrationThatWasCutShortIsFinished(t *testing.T) {
	open := mysqlAt(t, mysqltest.Database(t))
	first := open.must(t)
	for _, undo := range []string{`DROP TABLE tokens`, `DELETE FROM broker`, `DELETE FROM goose_db_version WHERE version_id > 0`} {
		_, err := first.db.Exec(undo)
		check(t, err)
	}
	check(t, open.leading(t).PutToken(t.Context(), Token{}))
}

func TestStoreOutlivesItsServer(t *testing.T) {
	t.Parallel()
	server := mysqltest.StartServer(t)
	open := mysqlAt(t, server.DSN)
	leader, standby := open.leading(t), open.must(t)
	check(t, submit(t.Context(), leader, 2))
	resume := stall(t, leader)

	server.Kill()
	for _, err := range []error{resume(), submit(t.Context(), leader, 3), leader.Beat(t.Context())} {
		if err == nil || errors.Is(err, ErrFenced) {
			t.Errorf("with no server, a write gave %v", err)
		}
	}
	brief, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	same(t, "standing by with no server", standby.Lead(brief, "standby", nil), context.DeadlineExceeded)

	server.Restart()
	check(t, leader.Beat(t.Context()))
	same(t, "applications", countApplications(t, leader), 1)
	check(t, submit(t.Context(), leader, 3))
	check(t, standby.Lead(t.Context(), "standby", nil))
	same(t, "applications", countApplications(t, standby), 2)
}
