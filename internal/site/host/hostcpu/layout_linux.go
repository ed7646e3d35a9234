package hostcpu

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/gridbroker/gridbroker/units"
)

// layout is the kernel's folder on processors. What it does not tell, as in
// some containers, reads as one NUMA node with no hyperthreads and no cache.
type layout struct{ fs.FS }

func (l layout) locate(ids []int) []CPU {
	cpus := make([]CPU, len(ids))
	for i, id := range ids {
		cpus[i] = CPU{ID: id, Core: id}
		l.scan(fmt.Sprintf("cpu%d/topology/thread_siblings_list", id), &cpus[i].Core)
		nodes, _ := fs.Glob(l, fmt.Sprintf("cpu%d/node[0-9]*", id))
		for _, node := range nodes {
			_, _ = fmt.Sscanf(path.Base(node), "node%d", &cpus[i].NUMA)
		}
	}
	slices.SortFunc(cpus, func(a, b CPU) int { return cmp.Or(a.NUMA-b.NUMA, a.Core-b.Core, a.ID-b.ID) })
	return cpus
}

func (l layout) cacheSize(cpus []CPU) (total units.Bytes) {
	counted := map[int]bool{} // by the first of the processors that share a cache
	for _, cpu := range cpus {
		var largest, owner int
		caches, _ := fs.Glob(l, fmt.Sprintf("cpu%d/cache/index*", cpu.ID))
		for _, cache := range caches {
			var kibibytes int
			l.scan(cache+"/size", &kibibytes)
			if kibibytes > largest {
				largest = kibibytes
				l.scan(cache+"/shared_cpu_list", &owner)
			}
		}
		if !counted[owner] {
			counted[owner] = true
			total += units.Bytes(largest) * units.KiB
		}
	}
	return total
}

// scan reads the number that a file starts with, if there is such a file.
func (l layout) scan(name string, number *int) {
	if text, err := fs.ReadFile(l, name); err == nil {
		_, _ = fmt.Sscanf(string(text), "%d", number)
	}
}
