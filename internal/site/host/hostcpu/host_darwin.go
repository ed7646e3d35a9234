package hostcpu

import (
	"runtime"

	"github.com/gridbroker/gridbroker/units"
)

// Usable lists the processors. macOS does not tell how they lie.
func Usable() ([]CPU, error) {
	cpus := make([]CPU, runtime.NumCPU())
	for id := range cpus {
		cpus[id] = CPU{ID: id, Core: id}
	}
	return cpus, nil
}

// OfThread lists none, for unknown.
func OfThread() []int { return nil }

// CacheSize is zero, for unknown.
func CacheSize([]CPU) units.Bytes { return 0 }

// Pin does nothing: macOS lets no thread choose its processor.
func Pin([]int) error { return nil }
