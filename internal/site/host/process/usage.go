package process

import (
	"syscall"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// countingSlack allows for the kernel's count of resident pages, which lags on each core.
const countingSlack = 4 * units.MiB

// account adds what a reaped process used, with the descendants that it had waited for.
func (c *Child) account(usage *syscall.Rusage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cpu += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	c.largest = max(c.largest, units.Bytes(usage.Maxrss)*maxrssUnit)
}

// usage gives what the child's processes have used. Of one that is no larger than this process
// only a bound is known: on Linux a child's high-water mark starts at its parent's.
func (c *Child) usage() Exit {
	var own syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &own) // It fails only for a bad argument.
	c.mu.Lock()
	defer c.mu.Unlock()
	peak := max(c.largest, c.sampled)
	if peak > units.Bytes(own.Maxrss)*maxrssUnit+countingSlack {
		return Exit{Memory: peak, CPU: c.cpu}
	}
	return Exit{MemoryBound: peak, CPU: c.cpu}
}

// reapOrphan reaps an orphan if it has exited, and gives what Wait4 does. What it used goes to the child
// that it came from. ended, unless nil, is a child that has just been reaped. The caller holds sweeping.
func (f *Family) reapOrphan(pid int, ended *Child) (reaped int) {
	o := f.adopted[pid]
	if o == nil {
		// This is the time to ask: a process that has exited has no environment, and one that is reaped no group.
		o = &orphan{startCount: f.startCount, origin: f.originOf(pid, ended)}
		f.adopted[pid] = o
	}
	var usage syscall.Rusage
	var status syscall.WaitStatus
	if reaped, _ = syscall.Wait4(pid, &status, syscall.WNOHANG, &usage); reaped != 0 {
		delete(f.adopted, pid)
	}
	if reaped == pid && o.origin != nil {
		o.origin.account(&usage)
		o.origin.noteOrphanExit(pid, status)
	}
	return reaped
}

// originOf finds an orphan's child by its group, or else by its environment. It gives nil if neither tells.
func (f *Family) originOf(pid int, ended *Child) *Child {
	group, _ := syscall.Getpgid(pid)
	if child := f.children[group]; child != nil {
		return child
	}
	owner, marked := ownerIn(environmentOf(pid))
	if ended != nil && (group == ended.pid || marked && owner == ended.owner) {
		return ended
	}
	for _, child := range f.children {
		if marked && child.owner == owner {
			return child
		}
	}
	return nil
}
