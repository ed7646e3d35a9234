package batch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// UnknownTimeLeft is assumed of a job whose end the manager does not tell.
	UnknownTimeLeft = time.Hour
	// leastTimeLeft is given to a job that is past its limit, and still there.
	leastTimeLeft = 10 * time.Second
)

// ErrClosed marks a cluster that takes no jobs now, and may again later.
var ErrClosed = errors.New("it takes no jobs now")

var errNoNodeUp = fmt.Errorf("%w: none of its nodes is up", ErrClosed)

// Node is a node of a cluster. A Size with no memory or disk is one of which that is not known.
// One with several types of GPU is listed once for each.
type Node struct {
	Name string
	// Switch is empty where the manager knows of none.
	Switch  string
	Size    units.Resources
	GPUType market.GPUType
	// Variant is a short word for whatever else makes nodes of one size unlike, such as their threads.
	Variant string
	// Down says that it takes no jobs now.
	Down bool
	Busy []market.Use
}

// DescribeAll splits each cluster's nodes into like parts, and describes each part that has a node up. A closed
// cluster is left out while another is open, so that one queue's maintenance does not stop the whole site.
func DescribeAll(site sites.Site, nodesOf func(sites.Cluster) ([]Node, error), describe func(Part) (agent.Capacity, error)) ([]agent.Capacity, error) {
	var capacities []agent.Capacity
	var closed []error
	hasPlainNodes := false
	for _, cluster := range site.Clusters {
		nodes, err := nodesOf(cluster)
		var parts []Part
		if err == nil {
			parts, err = Split(site, cluster, nodes)
		}
		var described []agent.Capacity
		if err == nil {
			described, err = DescribeParts(parts, describe)
		}
		// A closed cluster may be the one for plain tasks, which must not flood the GPU nodes meanwhile.
		hasPlainNodes = hasPlainNodes || len(parts) == 0 || parts[0].Nodes[0].Size.GPUs == 0
		capacities = append(capacities, described...)
		if err == nil {
			continue
		}
		if err = fmt.Errorf("cluster %s: %w", cluster.Name, err); !errors.Is(err, ErrClosed) {
			return nil, err
		}
		closed = append(closed, err)
	}
	if len(capacities) == 0 {
		return nil, errors.Join(closed...)
	}
	for i := range capacities {
		capacities[i].KeptForGPUs = hasPlainNodes && capacities[i].NodeSize.GPUs > 0
	}
	return capacities, nil
}

// DescribeParts describes the parts of one cluster that have a node up.
func DescribeParts(parts []Part, describe func(Part) (agent.Capacity, error)) (capacities []agent.Capacity, _ error) {
	for _, part := range parts {
		if len(part.Up()) == 0 {
			continue
		}
		capacity, err := describe(part)
		if err != nil {
			return nil, err
		}
		capacities = append(capacities, capacity)
	}
	if len(capacities) == 0 {
		return nil, errNoNodeUp
	}
	return capacities, nil
}

// Offer describes the nodes that are up as all of one size, within the cluster's caps. Like nodes
// still differ a little, and the manager chooses where a job runs, so it sells the size of the smallest.
func Offer(cluster sites.Cluster, nodes []Node) (agent.Capacity, error) {
	if nodes = (Part{Nodes: nodes}).Up(); len(nodes) == 0 {
		return agent.Capacity{}, errNoNodeUp
	}
	size := units.Resources{Cores: cluster.CoresPerNode, Memory: cluster.Memory}
	mostCores := 0
	for _, node := range nodes {
		size = units.Resources{Cores: Least(size.Cores, node.Size.Cores), Memory: Least(size.Memory, node.Size.Memory)}
		mostCores = max(mostCores, node.Size.Cores)
	}
	size.GPUs = slices.MinFunc(nodes, func(a, b Node) int { return a.Size.GPUs - b.Size.GPUs }).Size.GPUs
	if size.GPUs > 0 {
		size.GPUs = Least(cluster.GPUsPerNode, size.GPUs)
	}
	size.Disk = Least(cluster.Disk, KnownDisk(nodes))
	// The offer gets only its cores' share of the memory bandwidth, since other jobs may use the other cores.
	if cluster.MemBandwidth > 0 {
		size.Bandwidth = max(cluster.MemBandwidth*units.Bandwidth(size.Cores)/units.Bandwidth(mostCores), 1)
	}
	capacity := agent.Capacity{Cluster: cluster.Name, NodeSize: size, GPUType: nodes[0].GPUType, CoresOnly: true}
	for _, node := range nodes[:Least(cluster.Nodes, len(nodes))] {
		capacity.Nodes = append(capacity.Nodes, market.Node{Name: node.Name, Busy: node.busyWithin(size)})
	}
	return capacity, nil
}

// KnownDisk gives the disk that the manager knows all of these nodes to have.
func KnownDisk(nodes []Node) units.Bytes {
	return slices.MinFunc(nodes, func(a, b Node) int { return cmp.Compare(a.Size.Disk, b.Size.Disk) }).Size.Disk
}

// Least gives the lower of two limits, where zero is no limit.
func Least[N ~int | ~int64](a, b N) N {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// busyWithin gives the use of the part of a node that is offered. The rest of
// the node absorbs the uses that last longest, so what is free is right at all times.
func (n Node) busyWithin(offered units.Resources) []market.Use {
	spare := units.Resources{Cores: n.Size.Cores - offered.Cores, Memory: max(n.Size.Memory-offered.Memory, 0), GPUs: n.Size.GPUs - offered.GPUs}
	room := offered
	var busy []market.Use
	for _, use := range slices.SortedStableFunc(slices.Values(n.Busy), func(a, b market.Use) int { return cmp.Compare(b.For, a.For) }) {
		taken := take(&room, use.Minus(take(&spare, use.Resources)))
		if taken != (units.Resources{}) {
			busy = append(busy, market.Use{Resources: taken, For: max(use.For, leastTimeLeft)})
		}
	}
	return busy
}

// take removes from available as much of want as it can, and returns that amount.
func take(available *units.Resources, want units.Resources) units.Resources {
	taken := available.Min(want)
	*available = available.Minus(taken)
	return taken
}

// RoundUp counts the whole units that hold an amount, and at least one: to a manager, zero may mean no limit.
func RoundUp[N ~int | ~int64](amount, unit N) int64 { return max(int64((amount+unit-1)/unit), 1) }
