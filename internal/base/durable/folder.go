package durable

import (
	"errors"
	"os"
	"syscall"
)

// SyncFolder flushes a folder's entries to disk, so that a file that was added, renamed or removed stays so after
// a crash.
func SyncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	// Some network file systems cannot sync a folder, and have no need to.
	if err := folder.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
