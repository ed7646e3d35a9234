package process

import (
	"context"
	"maps"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

const (
	// watchInterval is the shortest time between two samples, and longestPause the longest.
	watchInterval, longestPause = 500 * time.Millisecond, 30 * time.Second
)

// Exit is how a child ended.
type Exit struct {
	syscall.WaitStatus
	// Memory is the most that its processes were seen to hold. Zero is unknown.
	Memory units.Bytes
	// MemoryBound is set in place of Memory for a child that was too small to measure. It held no more.
	MemoryBound units.Bytes
	// CPU is the processor time of all its processes.
	CPU time.Duration
	// KilledForMemory says that it died of a KILL, and that the kernel killed for memory while it ran.
	KilledForMemory bool
}

// WatchMemory samples what each child's processes hold together, less often as it
// ages, until ctx ends. Without it, only a child's largest process counts.
func (f *Family) WatchMemory(ctx context.Context) {
	for ticks := time.Tick(watchInterval); ; {
		select {
		case <-ctx.Done():
			return
		case now := <-ticks:
			f.kills.refresh()
			f.sample(now)
		}
	}
}

func (f *Family) sample(now time.Time) {
	f.mu.Lock()
	due := slices.Collect(maps.Values(f.children))
	f.mu.Unlock()
	due = slices.DeleteFunc(due, func(c *Child) bool { return now.Before(c.nextSample) })
	if len(due) == 0 {
		return
	}
	tree := ownTree()
	for _, c := range due {
		c.nextSample = now.Add(min(now.Sub(c.started)/8, longestPause))
		// The kernel knows the peak of a lone process exactly.
		if members := c.members(tree); len(members) > 1 {
			var sum units.Bytes
			for _, member := range members {
				sum += memoryShareOf(member.pid)
			}
			c.mu.Lock()
			c.sampled = max(c.sampled, sum)
			c.mu.Unlock()
		}
	}
}

// members lists the child, the orphans of its group, and the descendants of both.
func (c *Child) members(tree map[int][]int) []descendant {
	var roots []descendant
	for _, pid := range tree[os.Getpid()] {
		if group, _ := syscall.Getpgid(pid); pid == c.pid || group == c.pid {
			roots = append(roots, descendant{pid, os.Getpid()})
		}
	}
	return withDescendants(roots, tree)
}

// diedOfKill also knows the exit code by which a shell tells of its command's death.
func diedOfKill(status syscall.WaitStatus) bool {
	return status.Signal() == syscall.SIGKILL || status.ExitStatus() == 128+int(syscall.SIGKILL)
}
