package spool

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/base/durable"
)

// Others get no way into a spool: it holds users' commands, inputs and results.
const (
	folderMode fs.FileMode = 0o700
	fileMode   fs.FileMode = 0o600
)

// RemoveAll is [os.RemoveAll] for a tree in which tasks may have left read-only folders.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	// Whatever this walk cannot mend, the second removal reports.
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, folderMode)
		}
		return nil
	})
	return os.RemoveAll(path)
}

// gone reports whether err says that a file is not there, as NFS may say it too.
func gone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESTALE)
}

// writeSynced makes a file with this content. Its folder still needs a sync.
func writeSynced(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fileMode)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return cmp.Or(err, file.Sync(), file.Close())
}

// writeSingleRecord makes a file of one record, for readSingleRecord.
func writeSingleRecord[T any](path string, value T) error {
	line, err := appendLine(nil, 1, value)
	if err != nil {
		return err
	}
	return writeSynced(path, line)
}

func renameSynced(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return durable.SyncFolder(filepath.Dir(to))
}

// checkChecksum keeps a name from another process from leading out of a folder.
func checkChecksum(sum string) error {
	if !checksum.Valid(sum) {
		return fmt.Errorf("%.80q is not a SHA-256 checksum in lower-case hex", sum)
	}
	return nil
}
