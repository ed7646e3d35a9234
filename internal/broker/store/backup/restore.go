package backup

import (
	"context"
	"io"
	"os"

	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/internal/broker/store/files"
)

// Restore fills an empty store from an archive, and gives the store the archived broker's identity. The caller
// need not be the leader. No row or file is in place until the whole archive has passed its checks.
func Restore(ctx context.Context, r io.Reader, s *store.Store, f files.Store) error {
	archive, manifest, err := open(r)
	if err != nil {
		return err
	}
	return s.Fill(ctx, manifest.Broker, func(add func(store.Table, store.Row) error) error {
		if err := archive.readTables(add); err != nil {
			return err
		}
		scratch, err := f.Scratch()
		if err != nil {
			return err
		}
		defer os.RemoveAll(string(scratch))
		err = archive.readFiles(scratch, func(bucket files.Bucket, checksum string, content io.Reader) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return bucket.Put(checksum, content)
		})
		if err != nil {
			return err
		}
		return f.Adopt(scratch)
	})
}

// Verify reads an archive to its end with the checks of Restore, and stores nothing.
// It lists the files that were damaged in the state folder, and so are not in it.
func Verify(r io.Reader) (damaged []string, _ error) {
	archive, _, err := open(r)
	if err != nil {
		return nil, err
	}
	if err := archive.readTables(func(store.Table, store.Row) error { return nil }); err != nil {
		return nil, err
	}
	err = archive.readFiles("", func(_ files.Bucket, checksum string, content io.Reader) error {
		return files.Verify(checksum, content)
	})
	return archive.damaged, err
}
