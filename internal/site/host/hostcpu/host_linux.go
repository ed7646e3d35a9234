package hostcpu

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/gridbroker/gridbroker/units"
)

const layoutFolder = "/sys/devices/system/cpu"

// Usable lists the processors that this process may run on, by NUMA node, with
// the hyperthreads of a core side by side.
func Usable() ([]CPU, error) {
	ids, err := allowedTo(os.Getpid())
	if err != nil {
		return nil, fmt.Errorf("cannot list the processors of this process: %w", err)
	}
	return layout{os.DirFS(layoutFolder)}.locate(ids), nil
}

// OfThread lists the processors that the calling thread may run on, and none if that is unknown.
func OfThread() []int {
	ids, _ := allowedTo(0)
	return ids
}

func allowedTo(thread int) (ids []int, _ error) {
	var allowed unix.CPUSet
	err := unix.SchedGetaffinity(thread, &allowed)
	for id, count := 0, allowed.Count(); len(ids) < count; id++ {
		if allowed.IsSet(id) {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// CacheSize adds up the last-level caches of some processors. Zero is unknown.
func CacheSize(cpus []CPU) units.Bytes { return layout{os.DirFS(layoutFolder)}.cacheSize(cpus) }

// Pin keeps the calling thread, and the processes that it starts, on some
// processors. The caller holds runtime.LockOSThread.
func Pin(cpus []int) error {
	var set unix.CPUSet
	for _, id := range cpus {
		set.Set(id)
	}
	if err := unix.SchedSetaffinity(0, &set); err != nil {
		return fmt.Errorf("cannot pin to the processors %v: %w", cpus, err)
	}
	return nil
}
