package statedir

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gridbroker/gridbroker/internal/store"
)

// ErrOtherStore is a folder whose files belong with the rows of another database.
var ErrOtherStore = errors.New("the state folder goes with another database")

// OpenStore opens the folder's own SQLite database, or the MySQL one of a DSN.
// A folder keeps to the first that it was used with.
func (d Dir) OpenStore(ctx context.Context, dsn string) (*store.Store, error) {
	database, marker := filepath.Join(string(d), "gridbroker.db"), filepath.Join(string(d), "database-is-mysql")
	if dsn == "" {
		if exists(marker) {
			return nil, fmt.Errorf("%w: %s is used with `serve --db`. Start that, or pass --broker or another --state", ErrOtherStore, d)
		}
		return store.OpenSQLite(ctx, database)
	}
	if exists(database) {
		return nil, fmt.Errorf("%w: %s has an SQLite database. Pass another --state; `backup` and `restore --db` move a broker", ErrOtherStore, d)
	}
	opened, err := store.OpenMySQL(ctx, dsn)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(marker, nil, 0o600); err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	return opened, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
