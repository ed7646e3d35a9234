package filelock

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// ErrLocked means that someone else has the lock.
var ErrLocked = errors.New("the file is locked")

// TryLock takes the lock on a file without waiting. An error other than
// [ErrLocked] means that the file system cannot lock the file.
func TryLock(file *os.File) error {
	err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return ErrLocked
	}
	return err
}

// Release unlocks a file and closes it.
func Release(file *os.File) error {
	// Closing is not enough: a child process that is being started shares the file until its exec.
	_ = unix.Flock(int(file.Fd()), unix.LOCK_UN)
	return file.Close()
}
