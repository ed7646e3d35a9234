package store

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"path/filepath"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // registers the "sqlite" driver
)

// OpenSQLite opens or makes the database at an absolute path.
func OpenSQLite(ctx context.Context, path string) (*Store, error) {
	journal := "WAL"
	if onNetworkFileSystem(filepath.Dir(path)) {
		// WAL needs shared memory, which such a file system cannot be trusted with.
		journal = "TRUNCATE"
	}
	options := url.Values{
		"_txlock": {"immediate"},
		"_pragma": {"busy_timeout(30000)", "journal_mode(" + journal + ")", "synchronous(FULL)"},
	}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(4)
	db.SetMaxIdleConns(4)
	s, err := open(ctx, db, goose.DialectSQLite3, "sqlite")
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	return s, nil
}
