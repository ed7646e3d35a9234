package spool

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/filelock"
)

// Lock keeps a spool to one agent. It ends with its process, however that ends.
type Lock struct{ file *os.File }

var errInUse = errors.New("is in use by another agent")

// TryLock takes the spool at root, making it if need be, or else says who has
// it. On a file system without locks it always succeeds.
func TryLock(root string) (*Lock, error) {
	if err := initFolder(root); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(root, lockName), os.O_RDWR|os.O_CREATE, fileMode)
	if err != nil {
		return nil, fmt.Errorf("lock the spool: %w", err)
	}
	if err := filelock.TryLock(file); errors.Is(err, filelock.ErrLocked) {
		defer file.Close()
		holder, _ := io.ReadAll(io.LimitReader(file, 300))
		return nil, fmt.Errorf("the spool %s %w%s; stop that one, or name another spool", root, errInUse, holder)
	}
	// The name only serves that message, and a full disk must not keep an agent from settling leases.
	host, _ := os.Hostname()
	_ = file.Truncate(0)
	_, _ = fmt.Fprintf(file, " (process %d on %s)", os.Getpid(), host)
	_ = file.Sync()
	return &Lock{file: file}, nil
}

// Release lets another agent have the spool.
func (l *Lock) Release() {
	_ = filelock.Release(l.file) // The file holds nothing that must be kept.
}

// initFolder makes a folder a spool, unless that would overwrite something of its owner's.
func initFolder(root string) error {
	leases := filepath.Join(root, leasesName)
	for _, name := range []string{lockName, probeName, inputsName, stagingName, workersName} {
		if exists(filepath.Join(root, name)) && !exists(leases) {
			return fmt.Errorf("%s is not a spool, and already has a %q; name a new folder", root, name)
		}
	}
	if err := os.MkdirAll(leases, folderMode); err != nil {
		return fmt.Errorf("open the spool: %w", err)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

const successorName = "successor"

// TakeOver asks the spool's agent to leave, and waits until it has: one whose link is dead may not know yet.
// Until ctx ends, it calls leave when a later agent asks the same.
func TakeOver(ctx context.Context, root string, patience time.Duration, leave func()) error {
	const pause = 250 * time.Millisecond
	if err := initFolder(root); err != nil {
		return err
	}
	path, self := filepath.Join(root, successorName), rand.Text()
	// On a full disk, the other leaves when its pings fail.
	if os.WriteFile(path, []byte(self), fileMode) == nil {
		go func() {
			for ctx.Err() == nil {
				time.Sleep(4 * pause)
				if latest, _ := os.ReadFile(path); len(latest) == len(self) && string(latest) != self {
					leave()
				}
			}
		}()
	}
	for giveUp := time.Now().Add(patience); ; time.Sleep(pause) {
		lock, err := TryLock(root)
		if err == nil {
			lock.Release()
		}
		if !errors.Is(err, errInUse) || time.Now().After(giveUp) || ctx.Err() != nil {
			return err
		}
	}
}
