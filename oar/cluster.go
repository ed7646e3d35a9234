package oar

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gridbroker/gridbroker/oar/internal/selection"
	"github.com/gridbroker/gridbroker/units"
)

// Node is one machine of a cluster.
type Node struct {
	Name string
	Size units.Resources
	// Speed is relative to the other nodes: 1 by default.
	Speed float64
	// Switch names the switch that it hangs from. Nodes that name none share one.
	Switch string
	Labels []string
}

// cluster knows the nodes, and finds a request its place among them.
type cluster struct {
	nodes  []Node
	byName map[string]int
	// all has every node. fabrics is empty unless the network has several, of which a job stays within one.
	all     [1]fabric
	fabrics []fabric
	// sizes is by node. So is present, which is zero for a node that has left.
	sizes, present []units.Resources
	cores, absent  int
	selector       Selector
	rule           selection.Rule
	// room and rooms are scratch space, by node.
	room  []units.Resources
	rooms []selection.Room
}

// fabric is nodes that one job may span. switches holds those of each switch, and whole holds them all as one group.
type fabric struct{ switches, whole [][]int }

func (c *cluster) newFabric(nodes []int) fabric {
	f, switchIndex := fabric{whole: [][]int{nodes}}, map[string]int{}
	for _, node := range nodes {
		at, known := switchIndex[c.nodes[node].Switch]
		if !known {
			at = len(f.switches)
			switchIndex[c.nodes[node].Switch], f.switches = at, append(f.switches, nil)
		}
		f.switches[at] = append(f.switches[at], node)
	}
	return f
}

func newCluster(options Options) (*cluster, error) {
	selector, err := ParseSelector(string(options.Selector))
	if err != nil {
		return nil, err
	}
	nodes := options.Nodes
	if len(nodes) == 0 {
		return nil, errors.New("a cluster needs at least one node")
	}
	c := &cluster{nodes: slices.Clone(nodes), byName: map[string]int{}, selector: selector}
	var all []int
	for i, node := range nodes {
		if _, taken := c.byName[node.Name]; taken {
			return nil, fmt.Errorf("two nodes are named %q: give each its own name", node.Name)
		}
		if node.Size.Cores < 1 || node.Size.Negative() || !(node.Speed >= 0) {
			return nil, fmt.Errorf("node %q needs at least one core, and no negative size or speed", node.Name)
		}
		c.byName[node.Name], c.sizes = i, append(c.sizes, node.Size)
		all, c.cores = append(all, i), c.cores+node.Size.Cores
	}
	c.present, c.room, c.rooms = slices.Clone(c.sizes), slices.Clone(c.sizes), make([]selection.Room, len(nodes))
	graph, err := options.graph()
	if err != nil {
		return nil, err
	}
	c.all[0] = c.newFabric(all)
	for _, nodes := range graph.Fabrics() {
		c.fabrics = append(c.fabrics, c.newFabric(nodes))
	}
	c.rule, err = selector.rule(options, graph)
	return c, err
}

// locate gives the shares of a job that is found running.
func (c *cluster) locate(found Booking, r *request) (shares, error) {
	job := found.Job
	var located shares
	width := 0
	for i, name := range found.Nodes {
		parts := 0
		if job.Cores == 0 {
			parts = 1
		} else if i < len(found.Cores) {
			parts = found.Cores[i]
		}
		if node, known := c.byName[name]; known && parts > 0 && slices.Index(found.Nodes, name) == i {
			held := c.shareOf(r, node, parts)
			located, width = append(located, held), width+held.Cores
		}
	}
	if len(located) != len(found.Nodes) || width != job.shape().width() {
		return nil, fmt.Errorf("job %q runs on %q, which is not %s of this cluster", job.ID, found.Nodes, job.shape().describe())
	}
	return located, nil
}

// lost reports whether one of the shares lies on a node that has left.
func (c *cluster) lost(all shares) bool {
	return slices.ContainsFunc(all, func(s share) bool { return c.present[s.node].Cores == 0 })
}
