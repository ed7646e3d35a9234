package process

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/gridbroker/gridbroker/units"
)

// HostMemory gives the size of this host's physical memory.
func HostMemory() (units.Bytes, error) {
	var info unix.Sysinfo_t
	if err := unix.Sysinfo(&info); err != nil {
		return 0, fmt.Errorf("read the size of memory: %w", err)
	}
	return units.Bytes(info.Totalram) * units.Bytes(info.Unit), nil
}

// becomeSubreaper makes the caller the parent of its orphaned descendants.
func becomeSubreaper() error {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("become a subreaper: %w", err)
	}
	return nil
}
