package sites

import (
	"fmt"
	"runtime"

	"github.com/gridbroker/gridbroker/units"
)

// Local gives the grid of this machine alone, at one credit per core-hour.
func Local() Grid {
	cluster := Cluster{Name: "local", Nodes: 1, CoresPerNode: min(runtime.NumCPU(), maxCoresPerNode), Speed: 1, Price: units.Credit}
	return Grid{Sites: []Site{{Name: "local", Manager: Builtin, Clusters: []Cluster{cluster}}}}
}

// Warnings lists what is valid in the grid, but may surprise whoever runs it on this machine.
func (g Grid) Warnings() []string { return g.warnings(runtime.NumCPU()) }

// HostCores counts the cores that the grid's built-in sites sell of this machine.
func (g Grid) HostCores() (cores int) {
	for _, site := range g.Sites {
		if site.Manager == Builtin && site.SSH == "" {
			cores += site.CoresOnSale()
		}
	}
	return cores
}

func (g Grid) warnings(hostCores int) []string {
	cores := g.HostCores()
	if cores <= hostCores {
		return nil
	}
	return []string{fmt.Sprintf("the built-in sites offer %d cores and this machine has %d, so busy tasks may run slower than planned", cores, hostCores)}
}

// CoresOnSale counts the cores of a built-in site, within its limit.
func (s Site) CoresOnSale() int {
	cores := 0
	for _, cluster := range s.Clusters {
		cores += cluster.Nodes * cluster.CoresPerNode
	}
	if s.Limits.Cores > 0 {
		return min(cores, s.Limits.Cores)
	}
	return cores
}
