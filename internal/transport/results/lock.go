package results

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/filelock"
)

// writer is a results folder that no other process changes until close.
type writer struct {
	root   *os.Root
	lock   *os.File
	marker Marker
}

// lockForWriting makes a folder if need be, and waits until nobody else writes to it.
func lockForWriting(ctx context.Context, folder string) (*writer, error) {
	const pause = 20 * time.Millisecond
	lock, err := tryLock(folder, writeLock)
	for errors.Is(err, filelock.ErrLocked) {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
		lock, err = tryLock(folder, writeLock)
	}
	if err != nil {
		return nil, err
	}
	w := &writer{lock: lock}
	if w.marker, err = readMarker(folder); err == nil {
		w.root, err = os.OpenRoot(folder)
	}
	if err != nil {
		return nil, errors.Join(err, filelock.Release(lock))
	}
	return w, nil
}

func (w *writer) close() {
	removeDrafts(w.root)
	_ = w.root.Close()
	_ = filelock.Release(w.lock)
}

// tryLock takes one of a folder's locks, or fails with filelock.ErrLocked. A file system that has no locks grants them all.
func tryLock(folder, name string) (*os.File, error) {
	name = filepath.Join(folder, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return nil, unwritable(folder, err)
	}
	lock, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, unwritable(folder, err)
	}
	if errors.Is(filelock.TryLock(lock), filelock.ErrLocked) || !isStillAt(lock, name) {
		_ = filelock.Release(lock)
		return nil, filelock.ErrLocked
	}
	return lock, nil
}

// isStillAt is false if the lock's last holder has removed it, along with a folder that it did not use.
func isStillAt(lock *os.File, name string) bool {
	opened, openedErr := lock.Stat()
	named, namedErr := os.Stat(name)
	return openedErr == nil && namedErr == nil && os.SameFile(opened, named)
}
