package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/pressly/goose/v3"
)

//go:embed migrations
var migrations embed.FS

// Store is an open database. It is safe for concurrent use, with one writer of Commits.
type Store struct {
	db *sql.DB
	// Broker tells this database from every other.
	Broker string
}

// open brings a database up to this version, and learns or makes its identity.
func open(ctx context.Context, db *sql.DB, dialect goose.Dialect, folder string) (*Store, error) {
	s := &Store{db: db}
	err := migrate(ctx, db, dialect, folder)
	if err == nil {
		err = s.identify(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, folder string) error {
	scripts, err := fs.Sub(migrations, "migrations/"+folder)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, db, scripts, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("it has format %d, and this gridbroker knows formats up to %d; use a newer gridbroker", stored, known)
	}
	if stored < known {
		_, err = provider.Up(ctx)
	}
	return err
}

func (s *Store) identify(ctx context.Context) error {
	err := s.db.QueryRowContext(ctx, `SELECT id FROM broker`).Scan(&s.Broker)
	if errors.Is(err, sql.ErrNoRows) {
		s.Broker = strings.ToLower(rand.Text()[:12])
		_, err = s.db.ExecContext(ctx, `INSERT INTO broker (singleton, id) VALUES (1, ?)`, s.Broker)
	}
	return err
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }
