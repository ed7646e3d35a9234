package schedule

import (
	"cmp"
	"strconv"
	"time"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// Options describes a site.
type Options struct {
	Site sites.Site
	// Memory and Disk are the sizes of a node whose cluster states none.
	Memory, Disk units.Bytes
	// StartDelay is what the site promises for a job on free nodes.
	StartDelay time.Duration
}

func (o Options) capacity(cluster sites.Cluster) agent.Capacity {
	size := units.Resources{
		Cores: cluster.CoresPerNode, Memory: cmp.Or(cluster.Memory, o.Memory), Bandwidth: cluster.MemBandwidth, Disk: cmp.Or(cluster.Disk, o.Disk),
		GPUs: cluster.GPUsPerNode,
	}
	capacity := agent.Capacity{Cluster: cluster.Name, NodeSize: size, StartDelay: o.StartDelay, CoresOnly: o.Site.Selection == oar.Consumable}
	capacity.Classes, capacity.Reserves = classesUnder(o.Site.Policy), o.Site.Policy != oar.Gang
	if cluster.Topology != nil {
		for _, fabric := range cluster.Topology.Fabrics {
			capacity.MaxNodes = max(capacity.MaxNodes, len(fabric))
		}
	}
	for _, name := range cluster.NodeNames() {
		capacity.Nodes = append(capacity.Nodes, market.Node{Name: name})
	}
	return capacity
}

func (o Options) manager(cluster sites.Cluster, size units.Resources, quantum time.Duration) (*oar.Manager, error) {
	names := cluster.NodeNames()
	nodes := make([]oar.Node, len(names))
	for i, name := range names {
		nodes[i] = oar.Node{Name: name, Size: size}
	}
	if cluster.Topology != nil {
		graph, err := cluster.Topology.Build(names)
		if err != nil {
			return nil, err
		}
		for i := range nodes {
			nodes[i].Switch = strconv.Itoa(graph.Leaf(i))
		}
	}
	site := o.Site
	if cluster.MemBandwidth > 0 {
		site.Selection = cmp.Or(site.Selection, oar.LessConsume)
	}
	return oar.New(oar.Options{
		Nodes: nodes, Topology: cluster.Topology, Policy: site.Policy, Quantum: quantum,
		Selector: site.Selection, Penalty: site.Penalty, ReqTime: site.ReqTime, Queues: map[string]int{priorityQueue: 1},
	})
}
