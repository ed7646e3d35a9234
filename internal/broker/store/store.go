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
const Format = 2

// Store is an open database. It is safe for concurrent use, but only one goroutine may call Commit.
type Store struct {
	// Broker is a random ID that distinguishes this database from every other.
	Broker string

	dialect dialect
	// db serves reads. Writes have connections of their own, so that readers cannot starve them.
	db, writer *sql.DB
	// writeLock makes writes queue in this process, not at the server. If the process froze with writes
	// queued at the server, each would get the epoch's lock in turn and delay a takeover.
	writeLock *semaphore.Weighted
	// epoch is the epoch in which this store last led, or zero if it has never led.
	epoch atomic.Int64
	// takeoverTimeout is how long the leader's heartbeat must stay unchanged before Lead takes over.
	takeoverTimeout time.Duration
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
	// unsuccessfulIndex makes a SELECT use the index of the attempts that did not succeed, if the database can have one.
	unsuccessfulIndex string
	// insert begins a statement whose failure is followed by a rollback of the whole transaction.
	insert string
	// onConflict and assignment make an INSERT change the row that it collides with.
	onConflict, setColumn string
	// purge empties the log of changes, if a client can.
	purge string
	// rowsPerStatement is how many rows the database takes quickest in one prepared INSERT.
	rowsPerStatement int
}

func newStore(dialect dialect, db, writer *sql.DB) *Store {
	return &Store{dialect: dialect, db: db, writer: writer, writeLock: semaphore.NewWeighted(1), takeoverTimeout: defaultTakeoverTimeout}
}

// migrate brings the database up to this version, and reads or creates its identity.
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

// Close closes the database. It does not give up the lead; see Resign.
func (s *Store) Close() error { return errors.Join(s.writer.Close(), s.db.Close()) }
