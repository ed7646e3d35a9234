package statedir

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"
)

const (
	lockPoll = 10 * time.Millisecond
	// unreachableTimeout is how long an owner's socket may fail to answer while the owner starts or stops.
	unreachableTimeout = 5 * time.Second
)

// ErrOwned is a state folder that another process runs applications in.
var ErrOwned = errors.New("the state folder is in use")

// Acquire locks the folder. If another process owns the folder and its socket answers, Acquire returns a nil Lock
// and that owner. If the owner has no socket, it holds the folder only briefly, and Acquire waits.
func (d Dir) Acquire(ctx context.Context) (*Lock, Owner, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, Owner{}, err
	}
	for began := time.Now(); ; {
		lock, owner, err := d.TryLock()
		switch {
		case err != nil, lock != nil, owner.Host == host && answers(owner.Socket):
			return lock, owner, err
		case owner.Socket != "" && time.Since(began) > unreachableTimeout:
			return nil, owner, fmt.Errorf("%w: process %d on %s owns %s, and cannot be reached from here. Run this on that host, pass another --state, or use `gridbroker serve` and --broker",
				ErrOwned, owner.PID, owner.Host, d)
		}
		_ = os.WriteFile(d.requestFile(), nil, 0o600) // This only asks an idle owner to release the folder sooner.
		select {
		case <-ctx.Done():
			return nil, owner, ctx.Err()
		case <-time.After(lockPoll):
		}
	}
}

func (d Dir) requestFile() string { return filepath.Join(d.owner(), "knock") }

// ReleaseRequested reports whether another process has waited for the folder since the last call.
func (d Dir) ReleaseRequested() bool { return os.Remove(d.requestFile()) == nil }

func answers(socket string) bool {
	conn, err := net.Dial("unix", socket)
	return err == nil && conn.Close() == nil
}

// Refusal gives the error for a command that needs the folder while this owner holds it.
func (o Owner) Refusal(d Dir) error {
	if o.Serving {
		return fmt.Errorf("%w: `gridbroker serve` runs on %s, as process %d. Stop it, or pass another --state", ErrOwned, d, o.PID)
	}
	return fmt.Errorf("%w: process %d, a `run` or a `ui`, runs an application in %s. Wait for its end, pass another --state, or share the folder through `gridbroker serve`", ErrOwned, o.PID, d)
}
