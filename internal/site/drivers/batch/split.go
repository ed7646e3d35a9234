package batch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

// memoryTolerance is how much more memory than another a like node may have. Nodes of one
// model differ a little, by what their firmware and kernel keep.
const memoryTolerance = 1.1

// Part is the nodes of one kind in a cluster. It is sold as a cluster of its own, and its driver must keep its jobs to them.
type Part struct {
	// Cluster has the part's name and its share of the cap on nodes. The rest is as in the site's file.
	Cluster sites.Cluster
	// Nodes has those that are down too.
	Nodes []Node
	// Whole says that they are all the cluster's nodes.
	Whole bool
}

// Up gives the nodes that take jobs.
func (p Part) Up() []Node {
	return slices.DeleteFunc(slices.Clone(p.Nodes), func(n Node) bool { return n.Down })
}

// Split sorts a cluster's nodes into parts that are alike within the cluster's caps. The first part keeps the cluster's
// name: it is the largest, of those without GPUs if there are any. Give it the nodes that are down too, so that names last.
func Split(site sites.Site, cluster sites.Cluster, nodes []Node) ([]Part, error) {
	all := len(nodes)
	nodes, err := withGPUType(nodes, cluster.GPUType)
	if err != nil {
		return nil, err
	}
	groups := groupByKind(cluster, nodes)
	parts := make([]Part, len(groups))
	taken := map[string]bool{}
	for _, other := range site.Clusters {
		taken[strings.ToLower(other.Name)] = true
	}
	for i, group := range groups {
		parts[i] = Part{cluster, group.nodes, len(group.nodes) == all}
		if i == 0 {
			continue
		}
		name := cluster.Name + "." + group.shortName(groups)
		for n, first := 2, name; taken[strings.ToLower(name)]; n++ {
			name = fmt.Sprint(first, "-", n)
		}
		if sites.CheckName(name) != nil {
			return nil, fmt.Errorf("its nodes are unlike, and %s is too long a name for one kind; give the cluster a shorter name", name)
		}
		parts[i].Cluster.Name, taken[strings.ToLower(name)] = name, true
	}
	return shareNodeCap(parts, cluster.Nodes), nil
}

// withGPUType keeps the nodes with GPUs of a type. Where the manager knows no types, that is all nodes with GPUs.
func withGPUType(nodes []Node, wanted market.GPUType) ([]Node, error) {
	if wanted == "" {
		return nodes, nil
	}
	var known []string
	for _, node := range nodes {
		if node.GPUType != "" && !slices.Contains(known, string(node.GPUType)) {
			known = append(known, string(node.GPUType))
		}
	}
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(n Node) bool { return n.Size.GPUs == 0 || len(known) > 0 && !n.GPUType.Is(wanted) })
	switch {
	case len(nodes) > 0:
		return nodes, nil
	case len(known) > 0:
		return nil, fmt.Errorf("none of its nodes has the gpu_type %q; they have %s", wanted, strings.Join(known, ", "))
	}
	return nil, fmt.Errorf("it has the gpu_type %q, and none of its nodes has a GPU", wanted)
}

// kind is what the nodes of a part have in common.
type kind struct {
	cores, gpus int
	memory      units.Bytes
	gpuType     market.GPUType
	variant     string
}

type group struct {
	kind
	nodes []Node
}

func groupByKind(cluster sites.Cluster, nodes []Node) []group {
	memoryOf := func(n Node) units.Bytes { return Least(n.Size.Memory, cluster.Memory) }
	// Each size of memory counts as the least of those that are near it.
	var sizes []units.Bytes
	for _, node := range nodes {
		sizes = append(sizes, memoryOf(node))
	}
	slices.Sort(sizes)
	countsAs, least := map[units.Bytes]units.Bytes{}, units.Bytes(0)
	for _, size := range sizes {
		if float64(size) > float64(least)*memoryTolerance {
			least = size
		}
		countsAs[size] = least
	}

	var groups []group
	place := map[kind]int{}
	for _, node := range nodes {
		k := kind{cores: Least(node.Size.Cores, cluster.CoresPerNode), memory: countsAs[memoryOf(node)], variant: node.Variant}
		if node.Size.GPUs > 0 {
			k.gpus, k.gpuType = Least(node.Size.GPUs, cluster.GPUsPerNode), node.GPUType
		}
		if _, seen := place[k]; !seen {
			place[k], groups = len(groups), append(groups, group{kind: k})
		}
		groups[place[k]].nodes = append(groups[place[k]].nodes, node)
	}
	slices.SortStableFunc(groups, func(a, b group) int {
		return cmp.Or(min(a.gpus, 1)-min(b.gpus, 1), len(b.nodes)-len(a.nodes), a.cores-b.cores, cmp.Compare(a.memory, b.memory))
	})
	return groups
}

// traits describes a kind, in the order in which users tell nodes apart.
func (k kind) traits() []string {
	traits := []string{fmt.Sprint(k.cores, "c"), fmt.Sprint(int64((k.memory+units.GiB/2)/units.GiB), "g"), k.variant}
	if k.gpus == 0 {
		return traits
	}
	return append([]string{cmp.Or(string(k.gpuType), "gpu"), fmt.Sprint("x", k.gpus)}, traits...)
}

// shortName gives the first trait of a kind, and those that tell it from the others with the same first.
func (k kind) shortName(all []group) string {
	own := k.traits()
	words := []string{fmt.Sprintf("%.30s", own[0])}
	for i, trait := range own {
		differs := func(g group) bool {
			other := g.traits()
			return len(other) == len(own) && other[0] == own[0] && other[i] != trait
		}
		if trait != "" && slices.ContainsFunc(all, differs) {
			words = append(words, trait)
		}
	}
	return strings.ToLower(NameAfter(strings.ReplaceAll(strings.Join(words, "-"), ".", "-")))
}

// shareNodeCap deals a cap on nodes out to the parts in turn, and drops those that get none.
func shareNodeCap(parts []Part, most int) []Part {
	if most == 0 {
		return parts
	}
	up := make([]int, len(parts))
	for i := range parts {
		parts[i].Cluster.Nodes, up[i] = 0, len(parts[i].Up())
	}
	for round := range min(most, slices.Max(append(up, 0))) {
		for i := range parts {
			if most > 0 && round < up[i] {
				parts[i].Cluster.Nodes++
				most--
			}
		}
	}
	return slices.DeleteFunc(parts, func(p Part) bool { return p.Cluster.Nodes == 0 && len(p.Up()) > 0 })
}
