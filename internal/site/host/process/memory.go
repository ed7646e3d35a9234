package process

import (
	"os"
	"syscall"
	"time"

	"github.com/gridbroker/gridbroker/units"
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
