package probe

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/host/hostcpu"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// timeForPasses is shared by the steps. Filling the arrays comes on top.
	timeForPasses = 10 * time.Second
	// Up to everyCountUpTo threads, no count is skipped.
	everyCountUpTo = 8
	// STREAM asks that each array be cacheMultiple times the size of the caches.
	cacheMultiple = 4
	// leastArray is for a host that does not tell of its caches, or understates them.
	leastArray = 128 * units.MiB
)

// Host is what this process may use of the host.
type Host struct {
	// Cores counts hyperthreads, as a grid file does. PhysicalCores does not.
	Cores         int         `json:"cores"`
	PhysicalCores int         `json:"physical_cores"`
	Memory        units.Bytes `json:"memory"`
	NUMANodes     int         `json:"numa_nodes"`
	// Bandwidth is the highest of the ladder.
	Bandwidth units.Bandwidth `json:"mem_bandwidth"`
	Ladder    []Step          `json:"ladder"`
}

// Step is the bandwidth that some threads reach together.
type Step struct {
	Threads   int             `json:"threads"`
	Bandwidth units.Bandwidth `json:"mem_bandwidth"`
	// Array is the size of each of the three arrays.
	Array units.Bytes `json:"array_size"`
	// Cramped says that memory was too short for arrays well past the caches, so Bandwidth may be too high.
	Cramped bool `json:"cramped,omitempty"`
}

// Measure keeps the host's memory busy for some seconds.
func Measure(ctx context.Context) (Host, error) {
	cpus, cpuErr := hostcpu.Usable()
	memory, memoryErr := readMemory()
	if err := cmp.Or(cpuErr, memoryErr); err != nil {
		return Host{}, err
	}
	// GOMAXPROCS follows the CPU quota of a container.
	cpus = spread(cpus)[:min(len(cpus), runtime.GOMAXPROCS(0))]
	host := Host{
		Cores: len(cpus), Memory: memory.total,
		PhysicalCores: countDistinct(cpus, func(cpu hostcpu.CPU) int { return cpu.Core }),
		NUMANodes:     countDistinct(cpus, func(cpu hostcpu.CPU) int { return cpu.NUMA }),
	}
	counts := threadCounts(host.Cores, host.PhysicalCores)
	for _, threads := range counts {
		step := Step{Threads: threads}
		step.Array, step.Cramped = arraySize(hostcpu.CacheSize(cpus[:threads]), memory.available)
		var err error
		if step.Bandwidth, err = measureTriad(ctx, cpus[:threads], step.Array, timeForPasses/time.Duration(len(counts))); err != nil {
			return Host{}, fmt.Errorf("measure with %d threads: %w", threads, err)
		}
		host.Ladder, host.Bandwidth = append(host.Ladder, step), max(host.Bandwidth, step.Bandwidth)
	}
	return host, nil
}

// threadCounts gives the numbers of threads to try.
func threadCounts(cores, physicalCores int) []int {
	counts := []int{physicalCores, cores}
	for threads := 1; threads < cores; threads++ {
		if isPowerOfTwo := threads&(threads-1) == 0; isPowerOfTwo || cores <= everyCountUpTo {
			counts = append(counts, threads)
		}
	}
	slices.Sort(counts)
	return slices.Compact(counts)
}

// spread orders processors so that the first few reach as much memory as so
// many can: NUMA nodes take turns, and second hyperthreads come last.
func spread(cpus []hostcpu.CPU) []hostcpu.CPU {
	sibling, turn := map[int]int{}, map[int]int{} // by ID
	onCore, onNode := map[int]int{}, map[[2]int]int{}
	for _, cpu := range cpus {
		sibling[cpu.ID] = onCore[cpu.Core]
		onCore[cpu.Core]++
		peers := [2]int{cpu.NUMA, sibling[cpu.ID]}
		turn[cpu.ID] = onNode[peers]
		onNode[peers]++
	}
	return slices.SortedFunc(slices.Values(cpus), func(a, b hostcpu.CPU) int {
		return cmp.Or(sibling[a.ID]-sibling[b.ID], turn[a.ID]-turn[b.ID], a.NUMA-b.NUMA)
	})
}

// arraySize leaves at least half of the available memory to others.
func arraySize(cache, available units.Bytes) (size units.Bytes, cramped bool) {
	size = min(max(cacheMultiple*cache, leastArray), available/2/arrays)
	return size, size < cmp.Or(cacheMultiple*cache, leastArray)
}

func countDistinct(cpus []hostcpu.CPU, of func(hostcpu.CPU) int) int {
	seen := map[int]bool{}
	for _, cpu := range cpus {
		seen[of(cpu)] = true
	}
	return len(seen)
}
