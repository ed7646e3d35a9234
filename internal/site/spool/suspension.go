package spool

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// The driver writes its order under the first name, and the worker renames it once it has obeyed.
const suspendName, suspendedName = "suspend", "suspended"

// Suspension is the folder of a lease, as the place where a built-in driver tells
// the worker to keep its tasks stopped. The two share a host, and so a clock.
// An order lapses, so that no task stays stopped under a driver that has died.
type Suspension string

func (s Suspension) path(name string) string { return filepath.Join(string(s), name) }

// Order gives the order, or renews it. The worker looks for it when it gets a CONT.
func (s Suspension) Order(until time.Time) error {
	// A link is made whole, with its text, in one call.
	draft := s.path(suspendName + ".draft")
	return cmp.Or(removeIfThere(draft), os.Symlink(until.Format(time.RFC3339Nano), draft), os.Rename(draft, s.path(suspendName)))
}

// Pending reports whether the worker has yet to obey the latest order.
func (s Suspension) Pending() bool {
	_, err := os.Lstat(s.path(suspendName))
	return err == nil
}

// Lift takes the order back.
func (s Suspension) Lift() error {
	return cmp.Or(removeIfThere(s.path(suspendName)), removeIfThere(s.path(suspendedName)))
}

// Stands reports whether an order is in force.
func (s Suspension) Stands(now time.Time) bool {
	for _, name := range []string{suspendName, suspendedName} {
		text, _ := os.Readlink(s.path(name))
		if until, err := time.Parse(time.RFC3339Nano, text); err == nil {
			return now.Before(until)
		}
	}
	return false
}

// Confirm tells the driver that the tasks are stopped. If that fails, the driver's wait times out.
func (s Suspension) Confirm() { _ = os.Rename(s.path(suspendName), s.path(suspendedName)) }

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
