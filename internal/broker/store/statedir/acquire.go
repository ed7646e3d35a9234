package statedir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/store"
)

const (
	lockPoll = 10 * time.Millisecond
	// unreachableTimeout is how long an owner may be out of reach while it starts or stops.
	unreachableTimeout = 5 * time.Second
	// requestTimeout is how long an idle owner may take to give the folder up.
	requestTimeout = 2 * time.Second
	// leastRequests is how many requests an owner must have read before its staying counts as a refusal.
	// One that has read fewer may only be waiting for a processor.
	leastRequests = 5
)

// ErrOwned is a state folder that another process has, and does not share with this one.
var ErrOwned = errors.New("the state folder is in use")

// Acquire locks the folder. If another process owns the folder and its socket answers, Acquire returns a nil Lock
// and that owner. If the owner has no socket, it holds the folder only briefly, and Acquire waits.
func (d Dir) Acquire(ctx context.Context) (*Lock, Owner, error) { return d.acquire(ctx, 0) }

// Request is like Acquire, but first asks the owner to leave, which a broker does that runs nothing.
func (d Dir) Request(ctx context.Context) (*Lock, Owner, error) {
	return d.acquire(ctx, requestTimeout)
}

func (d Dir) acquire(ctx context.Context, insist time.Duration) (*Lock, Owner, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, Owner{}, err
	}
	return d.acquireAs(ctx, contender{host, store.OnNetworkFileSystem(string(d)), insist, unreachableTimeout})
}

// contender is a process that wants a folder.
type contender struct {
	host string
	// claims says that the folder's lock cannot be trusted to keep other hosts out.
	claims bool
	// insist is how long it asks an owner that answers to leave, and patience how long it waits for one that does not.
	insist, patience time.Duration
}

func (d Dir) acquireAs(ctx context.Context, c contender) (*Lock, Owner, error) {
	began, requests := time.Now(), 0
	hasInsisted := func() bool {
		waited := time.Since(began)
		return c.insist == 0 || waited >= c.insist && requests > leastRequests || waited >= c.insist+c.patience
	}
	for waitedSince := began; ; {
		lock, owner, err := d.tryLock(c)
		switch here := owner.Host == c.host; {
		case err != nil, lock != nil:
			return lock, owner, err
		case here && owner.Answers():
			if owner.Serving || hasInsisted() {
				return nil, owner, nil
			}
			waitedSince = time.Now()
		case owner.Socket == "" && !owner.claimed:
			waitedSince = time.Now()
		case time.Since(waitedSince) > c.patience:
			return nil, owner, owner.unreachable(d)
		}
		if d.requestRelease() {
			requests++
		}
		select {
		case <-ctx.Done():
			return nil, owner, ctx.Err()
		case <-time.After(lockPoll):
		}
	}
}

func (o Owner) unreachable(d Dir) error {
	const choices = "Run this command on that host, pass another --state, or use `gridbroker serve` and --broker"
	if !o.claimed {
		return fmt.Errorf("%w: process %d on %s owns %s, and cannot be reached from here. %s", ErrOwned, o.PID, o.Host, d, choices)
	}
	return fmt.Errorf("%w: the host %s has %s, and only one host at a time can. %s.\nIf that host has crashed, or you are sure that no gridbroker runs there, remove %s",
		ErrOwned, cmp.Or(o.Host, "(unknown)"), d, choices, d.claimFile())
}

func (d Dir) requestFile() string { return filepath.Join(d.owner(), "knock") }

// requestRelease asks an idle owner to release the folder sooner. It reports whether that is a new request, as the
// owner has read the last.
func (d Dir) requestRelease() bool {
	file, err := os.OpenFile(d.requestFile(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	return err == nil && file.Close() == nil
}

// ReleaseRequested reports whether another process has waited for the folder since the last call.
func (d Dir) ReleaseRequested() bool { return os.Remove(d.requestFile()) == nil }

// Answers reports whether the owner's socket takes connections.
func (o Owner) Answers() bool {
	conn, err := net.Dial("unix", o.Socket)
	return err == nil && conn.Close() == nil
}

// Refusal gives the error for a command that needs the folder while this owner holds it.
func (o Owner) Refusal(d Dir) error {
	if o.Serving {
		return fmt.Errorf("%w: `gridbroker serve` runs on %s, as process %d. Stop it, or pass another --state", ErrOwned, d, o.PID)
	}
	if o.Sessions == "" {
		return fmt.Errorf("%w: process %d, of an older gridbroker, runs an application in %s and cannot share it. Wait for its end, stop it and resume with this version, or pass another --state", ErrOwned, o.PID, d)
	}
	return fmt.Errorf("%w: other commands run applications in %s. Wait for their end, stop them, or pass another --state", ErrOwned, d)
}
