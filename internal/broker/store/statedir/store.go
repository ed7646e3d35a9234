package statedir

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gridbroker/gridbroker/internal/broker/store"
)

// ErrOtherStore is a folder whose files belong with the rows of another database.
var ErrOtherStore = errors.New("the state folder goes with another database")

// OpenStore opens the folder's own SQLite database, or the MySQL database of a DSN.
// A folder can be used only with the first database that it was used with.
func (d Dir) OpenStore(ctx context.Context, dsn string) (*store.Store, error) {
	database := filepath.Join(string(d), "gridbroker.db")
	boundTo, readErr := os.ReadFile(d.binding())
	switch {
	case dsn == "" && readErr == nil:
		return nil, fmt.Errorf("%w: %s is used with `serve --db`. Start that, or pass --broker or another --state", ErrOtherStore, d)
	case dsn == "":
		return store.OpenSQLite(ctx, database)
	case exists(database):
		return nil, fmt.Errorf("%w: %s has an SQLite database. Pass another --state; `backup` and `restore --db` move a broker", ErrOtherStore, d)
	}
	opened, err := store.OpenMySQL(ctx, dsn)
	if err == nil && len(boundTo) > 0 && string(boundTo) != opened.Broker {
		return nil, errors.Join(fmt.Errorf("%w: %s has the files of another broker than this database has. Check --db and --state; if they are right, %s is damaged: remove it", ErrOtherStore, d, d.binding()), opened.Close())
	}
	return opened, err
}

// Bind records that the folder belongs with a MySQL database. Call it once the two are known to work together.
func (d Dir) Bind(s *store.Store) error { return os.WriteFile(d.binding(), []byte(s.Broker), 0o600) }

func (d Dir) binding() string { return filepath.Join(string(d), "mysql-broker") }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
