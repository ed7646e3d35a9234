package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // registers the "sqlite" driver
)

func sqliteDialect() dialect {
	return dialect{
		goose: goose.DialectSQLite3, migrations: "migrations/sqlite", useIndex: "INDEXED BY %s", unsuccessfulIndex: "INDEXED BY attempts_unsuccessful",
		// With OR FAIL, SQLite need not copy each page that a statement changes, to be able to undo that statement alone.
		insert: "INSERT OR FAIL", onConflict: " ON CONFLICT DO UPDATE SET ", setColumn: "%[1]s = excluded.%[1]s",
		rowsPerStatement: 16, purge: "PRAGMA wal_checkpoint(TRUNCATE)",
	}
}

// OpenSQLite opens or makes the database at an absolute path.
func OpenSQLite(ctx context.Context, path string) (*Store, error) {
	db, err := sqlitePool(path, 4)
	if err != nil {
		return nil, err
	}
	// One connection writes, so its cache stays warm and writers queue instead of polling.
	// It overwrites what it frees, so that an erased env does not stay in a free page.
	writer, err := sqlitePool(path, 1, "cache_size(-32768)", "secure_delete(ON)")
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	s := newStore(sqliteDialect(), db, writer)
	// In SQLite a migration is one transaction. If two processes race to migrate, the loser finds it done on its next try.
	_, err = backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, s.migrate(ctx) },
		backoff.WithBackOff(backoff.NewConstantBackOff(50*time.Millisecond)), backoff.WithMaxTries(5))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", path, err), s.Close())
	}
	return s, nil
}

func sqlitePool(path string, connections int, pragmas ...string) (*sql.DB, error) {
	journal := "WAL"
	if OnNetworkFileSystem(filepath.Dir(path)) {
		// WAL needs shared memory, which such a file system cannot be trusted with.
		journal = "TRUNCATE"
	}
	options := url.Values{
		"_txlock": {"immediate"},
		"_pragma": append([]string{"busy_timeout(30000)", "journal_mode(" + journal + ")", "synchronous(FULL)"}, pragmas...),
	}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db, nil
}
