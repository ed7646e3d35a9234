package builtin

import (
	"slices"

	"github.com/gridbroker/gridbroker/internal/site/drivers/builtin/schedule"
	"github.com/gridbroker/gridbroker/internal/site/host/hostcpu"
	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/sites"
)

// pins maps a site's nodes to the host's processors.
type pins struct {
	// ofNode lacks the nodes that are not pinned.
	ofNode map[node][]int
	// shared says that each job may use all the processors of its nodes. Under gang scheduling
	// jobs of any rows may come to run together, and fixed shares would then collide.
	shared bool
}

type node struct{ cluster, name string }

// newPins spreads the site's cores evenly over the processors, in their order. So nodes
// fall on NUMA nodes where the numbers agree, and hyperthreads are the last to be used.
//
// Only a cluster that states its memory bandwidth is taken to have the host to itself.
// Were others pinned, every gridbroker on a host would start on the same processor.
func newPins(site sites.Site, cpus []hostcpu.CPU) pins {
	p := pins{ofNode: map[node][]int{}, shared: site.Policy == oar.Gang}
	cores := 0
	for _, cluster := range site.Clusters {
		cores += cluster.Nodes * cluster.CoresPerNode
	}
	if cores > len(cpus) {
		return p
	}
	core := 0
	for _, cluster := range site.Clusters {
		for _, name := range cluster.NodeNames() {
			for range cluster.CoresPerNode {
				if n := (node{cluster.Name, name}); cluster.MemBandwidth > 0 {
					p.ofNode[n] = append(p.ofNode[n], cpus[core*len(cpus)/cores].ID)
				}
				core++
			}
		}
	}
	return p
}

// choose gives a job the first processors of its nodes that no running job has.
// If too few are left, as after a change to the site, it gets all of its node.
func (p pins) choose(start schedule.Start, running map[string]*run) (chosen []int) {
	for _, name := range start.Nodes {
		cpus := p.ofNode[node{start.Job.Cluster, name}]
		free := slices.Clone(cpus)
		for _, r := range running {
			free = slices.DeleteFunc(free, func(cpu int) bool { return !r.killed && slices.Contains(r.cpus, cpu) })
		}
		if !p.shared && len(free) >= start.Cores {
			cpus = free[:start.Cores]
		}
		chosen = append(chosen, cpus...)
	}
	return chosen
}
