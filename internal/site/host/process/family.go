package process

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Family is all the descendants of this process. It adopts their orphans, and
// kills each when the child that it came from has ended. A child that was
// started some other way passes for an orphan.
// It is safe for concurrent use.
type Family struct {
	// suspension is held while the family is suspended.
	suspension sync.RWMutex
	// sweeping keeps a child that is being started or reaped from passing for an orphan.
	sweeping sync.RWMutex
	adopted  map[int]*orphan
	kills    *killCounter
	// started has a value after a child has started.
	started chan struct{}

	mu         sync.Mutex
	children   map[int]*Child
	startCount int64
}

// orphan is what is known of an adopted process.
type orphan struct {
	// startCount counts the children that had been started when it was first seen.
	startCount int64
	killed     time.Time
	// origin is the child that it came from, if that is known.
	origin *Child
}

// NewFamily makes this process the parent of its orphaned descendants.
func NewFamily() (*Family, error) {
	return &Family{adopted: map[int]*orphan{}, children: map[int]*Child{}, started: make(chan struct{}, 1), kills: newKillCounter(os.DirFS("/"))}, becomeSubreaper()
}

// Sweep reaps the orphans that have exited. Call it now and then, or a long
// task can fill the process table with them.
func (f *Family) Sweep() { f.sweep(nil) }

// sweep kills the orphans that no running child accounts for, such as those of
// a child that has just ended, and waits for them.
func (f *Family) sweep(ended *Child) {
	for len(f.strays()) > 0 && f.sweepOnce(ended) {
		time.Sleep(200 * time.Microsecond)
	}
}

func (f *Family) strays() []int {
	pids := orphans()
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(pids, func(pid int) bool { return f.children[pid] != nil })
}

// sweepOnce reports whether to look again: a process that ends leaves its own orphans.
func (f *Family) sweepOnce(ended *Child) (again bool) {
	f.sweeping.Lock()
	defer f.sweeping.Unlock()
	for _, pid := range f.strays() {
		if reaped := f.reapOrphan(pid, ended); reaped != 0 {
			again = again || reaped == pid
			continue
		}
		o := f.adopted[pid]
		// Only a sweep reaps an orphan, so the pid is still its own.
		if o.killed.IsZero() && !f.accountsFor(pid, o, ended) && syscall.Kill(pid, syscall.SIGKILL) == nil {
			o.killed = time.Now()
		}
		again = again || time.Since(o.killed) < killTimeout
	}
	return again
}

// accountsFor reports whether an orphan may be the work of a running child. One
// that has left its group and dropped its environment could be that of any
// child older than itself.
func (f *Family) accountsFor(pid int, o *orphan, ended *Child) bool {
	group, _ := syscall.Getpgid(pid)
	// A child with a terminal leads a session too, in which each of its jobs has a group.
	if session, _ := unix.Getsid(pid); ended != nil && (group == ended.pid || session == ended.pid) {
		return false
	}
	if f.children[group] != nil {
		return true
	}
	owner, marked := ownerIn(environmentOf(pid))
	for _, child := range f.children {
		if marked && child.owner == owner || !marked && child.sequence <= o.startCount {
			return true
		}
	}
	return false
}

// KillAll kills every descendant, and returns when none is left. The family is
// of no use afterwards.
func (f *Family) KillAll() error {
	f.sweeping.Lock() // For good: nothing may start or be reaped from now on.
	for pid := range f.children {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	for deadline := time.Now().Add(killTimeout); time.Now().Before(deadline); {
		switch reaped, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); {
		case err == syscall.ECHILD:
			return nil
		case reaped > 0:
			continue
		}
		for _, pid := range orphans() {
			_ = syscall.Kill(pid, syscall.SIGKILL) // The next look shows survivors.
		}
		time.Sleep(time.Millisecond)
	}
	return fmt.Errorf("processes %v outlive a KILL; a file system may be hung", orphans())
}
