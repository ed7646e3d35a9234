package process

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/gridbroker/gridbroker/units"
)

// HostMemory gives the size of this host's physical memory.
func HostMemory() (units.Bytes, error) {
	size, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		return 0, fmt.Errorf("read the size of memory: %w", err)
	}
	return units.Bytes(size), nil
}

// becomeSubreaper does nothing: macOS gives every orphan to its first process.
func becomeSubreaper() error { return nil }
