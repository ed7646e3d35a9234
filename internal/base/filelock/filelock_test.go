package filelock_test

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/gridbroker/gridbroker/internal/base/filelock"
)

func TestReleaseFreesALockThatAChildStillShares(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	first, firstErr := os.Create(path)
	second, secondErr := os.Create(path)
	if err := errors.Join(firstErr, secondErr, filelock.TryLock(first)); err != nil {
		t.Fatal(err)
	}
	defer second.Close()
	if err := filelock.TryLock(second); !errors.Is(err, filelock.ErrLocked) {
		t.Fatalf("a second lock gave %v, want ErrLocked", err)
	}
	// A forked child has just such a copy of the descriptor.
	shared, err := syscall.Dup(int(first.Fd()))
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Close(shared)
	if err := errors.Join(filelock.Release(first), filelock.TryLock(second)); err != nil {
		t.Fatalf("a lock after the release gave %v", err)
	}
}
