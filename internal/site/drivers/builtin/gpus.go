package builtin

import (
	"slices"
	"strconv"

	"github.com/gridbroker/gridbroker/internal/site/drivers/builtin/schedule"
	"github.com/gridbroker/gridbroker/sites"
)

// gpusName is the file, in a job's folder, that tells a later driver its devices.
const gpusName = "gpus"

// gpus gives each node its part of the host's devices, which are numbered through the site.
type gpus map[node][]string

func newGPUs(site sites.Site) gpus {
	ofNode, device := gpus{}, 0
	for _, cluster := range site.Clusters {
		for _, name := range cluster.NodeNames() {
			for range cluster.GPUsPerNode {
				ofNode[node{cluster.Name, name}] = append(ofNode[node{cluster.Name, name}], strconv.Itoa(device))
				device++
			}
		}
	}
	return ofNode
}

// choose gives a job the first devices of its nodes that no running job has.
func (g gpus) choose(start schedule.Start, running map[string]*run) (chosen []string) {
	for _, name := range start.Nodes {
		free := slices.Clone(g[node{start.Job.Cluster, name}])
		for _, r := range running {
			free = slices.DeleteFunc(free, func(device string) bool { return !r.killed && slices.Contains(r.gpus, device) })
		}
		chosen = append(chosen, free[:min(len(free), start.Job.Resources.GPUs)]...)
	}
	return chosen
}
