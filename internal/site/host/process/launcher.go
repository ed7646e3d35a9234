package process

import (
	"fmt"
	"os"
	"syscall"
)

// contains tells the processes of a launcher's container from the launcher and its helpers, by their root folder.
func (c *Child) contains(pid int) bool {
	theirs, err := os.Stat(fmt.Sprintf("/proc/%d/root", pid))
	ours, _ := os.Stat("/")
	return pid != c.pid && err == nil && !os.SameFile(ours, theirs)
}

// signalContained signals the processes of a launcher's container, and reports whether it has any.
func (c *Child) signalContained(signal syscall.Signal) bool {
	c.mu.Lock()
	exited := c.exited
	c.mu.Unlock()
	if exited || hasExited(c.pid) {
		return false
	}
	members := c.Look().members
	for _, m := range members {
		m.signal(signal)
	}
	return len(members) > 0
}
