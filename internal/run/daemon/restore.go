package daemon

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/gridbroker/gridbroker/internal/broker/store/backup"
)

// Restore fills an empty state folder from a backup. If db is a DSN, the rows go to that MySQL database, which must be empty.
func Restore(ctx context.Context, state, db string, archive io.Reader) error {
	d := &daemon{Options: Options{State: state, DB: db}}
	if err := d.open(ctx); err != nil {
		return err
	}
	defer d.close()
	ctx, refuse := context.WithCancelCause(ctx)
	defer refuse(nil)
	err := d.store.Lead(ctx, processName(), func(leader string) {
		refuse(badSettings(fmt.Errorf("%s uses the database; restore into a new one", leader)))
	})
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer d.resign()
	if err := backup.Restore(ctx, archive, d.store, d.dir.Files()); err != nil {
		return err
	}
	return d.bind()
}
