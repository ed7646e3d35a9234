package attempt

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/gridbroker/gridbroker/internal/base/room"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// leastRoom is what a disk must take not to count as full.
	leastRoom = 128 * units.KiB
	// littleRoom is so little that a task which speaks of a full disk is believed.
	// Many programs remove their half-written file before they exit.
	littleRoom = 256 * units.MiB
)

// IsDiskFull reports whether an error comes of a full disk or an exhausted quota.
func IsDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// CheckRoom gives an error if the disk of a folder is full. It writes a file, since only that shows a quota.
func CheckRoom(folder string) error {
	file, err := os.CreateTemp(folder, "room-")
	if err == nil {
		// Zeros take no room on a file system that compresses, and NFS may refuse them only at the close.
		_, err = io.CopyN(file, rand.Reader, int64(leastRoom))
		err = cmp.Or(err, file.Close(), os.Remove(file.Name()))
	}
	if !IsDiskFull(err) {
		return nil
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	return diskFull(errno)
}

func diskFull(errno syscall.Errno) error {
	return fmt.Errorf("the disk of its spool is full: %w", errno)
}

// blameDisk gives an error if a task's failure is due to the site's disk. It must be asked while the task's files are still there.
func (a *Attempt) blameDisk(failure string) error {
	a.mu.Lock()
	halted := a.halted
	a.mu.Unlock()
	if halted {
		return nil
	}
	scratch := a.runner.claim.Scratch()
	if err := CheckRoom(scratch); err != nil {
		return err
	}
	saysSo := strings.Contains(strings.ToLower(failure), syscall.ENOSPC.Error())
	if disk, err := room.At(scratch); saysSo && err == nil && disk.Free < littleRoom {
		return diskFull(syscall.ENOSPC)
	}
	return nil
}
