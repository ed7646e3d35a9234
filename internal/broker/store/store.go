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
	"sync/atomic"
	"time"

	"github.com/pressly/goose/v3"
	"golang.org/x/sync/semaphore"
)

//go:embed migrations
var migrations embed.FS

// Format is the number of the latest migration.
const Format = 1

// Store is an open database. It is safe for concurrent use, with one writer of Commits.
type Store struct {
	// Broker tells this database from every other.
	Broker string

	dialect dialect
	// db serves reads. Writes have connections of their own, so that readers cannot starve them.
	db, writer *sql.DB
	// turn keeps waiting writes in this process. Were it to freeze with them queued
	// at the server, each would get the lock and hold up a takeover in its turn.
	turn *semaphore.Weighted
	// epoch is the one that this store last led in, and zero if it never has.
	epoch atomic.Int64
	// patience is how long another's heartbeat must stand still before Lead takes over.
	patience time.Duration
}

// dialect is all that differs between the databases, once they are open.
type dialect struct {
	goose      goose.Dialect
	migrations string
	// shared says that several brokers may have the database open.
	shared bool
	// forUpdate makes a SELECT lock its rows until the transaction ends.
	forUpdate string
	// useIndex makes a SELECT use the index that it names.
	useIndex string
	// onConflict and assignment make an INSERT change the row that it collides with.
	onConflict, assignment string
	// rowsPerStatement is how many rows the database takes quickest in one prepared INSERT.
	rowsPerStatement int
}

func newStore(dialect dialect, db, writer *sql.DB) *Store {
	return &Store{dialect: dialect, db: db, writer: writer, turn: semaphore.NewWeighted(1), patience: takeoverPatience}
}

// migrate brings the database up to this version, and learns or makes its identity.
func (s *Store) migrate(ctx context.Context) error {
	scripts, err := fs.Sub(migrations, s.dialect.migrations)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(s.dialect.goose, s.db, scripts, goose.WithDisableGlobalRegistry(true))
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
		if _, err = provider.Up(ctx); err != nil {
			return err
		}
	}
	return s.identify(ctx)
}

func (s *Store) identify(ctx context.Context) error {
	err := s.db.QueryRowContext(ctx, `SELECT id FROM broker`).Scan(&s.Broker)
	if errors.Is(err, sql.ErrNoRows) {
		s.Broker = strings.ToLower(rand.Text()[:12])
		_, err = s.db.ExecContext(ctx, `INSERT INTO broker (singleton, id, epoch) VALUES (1, ?, 0)`, s.Broker)
	}
	return err
}

// Close closes the database. It does not resign.
func (s *Store) Close() error { return errors.Join(s.writer.Close(), s.db.Close()) }
