package oar

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gridbroker/gridbroker/units"
)

// Node is one machine of a cluster.
type Node struct {
	Name string
	Size units.Resources
	// Switch names the switch that it hangs from. Nodes that name none share one.
	Switch string
	Labels []string
}

// cluster knows the nodes, and finds a request its place among them.
type cluster struct {
	nodes  []Node
	byName map[string]int
	// switches holds the nodes of each switch.
	switches [][]int
	// sizes is by node. So is present, which is zero for a node that has left.
	sizes, present []units.Resources
	cores, absent  int
	selectNodes    selectNodes
}

func newCluster(nodes []Node, selector Selector) (*cluster, error) {
	rule, err := selector.rule()
	if err != nil {
		return nil, err
	}
	if len(nodes) == 0 {
		return nil, errors.New("a cluster needs at least one node")
	}
	c := &cluster{nodes: slices.Clone(nodes), byName: map[string]int{}, selectNodes: rule}
	switchIndex := map[string]int{}
	for i, node := range nodes {
		if _, taken := c.byName[node.Name]; taken {
			return nil, fmt.Errorf("two nodes are named %q: give each its own name", node.Name)
		}
		if node.Size.Cores < 1 || node.Size.Memory < 0 {
			return nil, fmt.Errorf("node %q needs at least one core, and no negative memory", node.Name)
		}
		at, known := switchIndex[node.Switch]
		if !known {
			at = len(c.switches)
			switchIndex[node.Switch], c.switches = at, append(c.switches, nil)
		}
		c.switches[at] = append(c.switches[at], i)
		c.byName[node.Name], c.sizes = i, append(c.sizes, node.Size)
		c.cores += node.Size.Cores
	}
	c.present = slices.Clone(c.sizes)
	return c, nil
}

// fitsEver reports whether a request fits the empty cluster with all its nodes.
func (c *cluster) fitsEver(r *request) bool {
	if r.byCount() {
		return r.Cores <= c.cores
	}
	return c.choose(r, c.sizes) != nil
}

// choose gives a request its shares of what is free, or nil. It sees to labels
// and switches, so that a selector need not.
func (c *cluster) choose(r *request, free []units.Resources) shares {
	if len(r.labels) > 0 {
		free = c.labelled(r.labels, free)
	}
	if r.Switches == 0 {
		return c.selectNodes(r.Shape, free)
	}
	part := r.Shape
	part.Nodes, part.Cores = r.Nodes/r.Switches, r.Cores/r.Switches
	var chosen shares
	missing := r.Switches
	underSwitch := make([]units.Resources, len(free))
	for _, nodes := range c.switches {
		clear(underSwitch)
		for _, node := range nodes {
			underSwitch[node] = free[node]
		}
		if found := c.selectNodes(part, underSwitch); found != nil {
			chosen = append(chosen, found...)
			if missing--; missing == 0 {
				return chosen
			}
		}
	}
	return nil
}

// chooseShortest takes the shortest of a job's shapes that fits what is free.
func (c *cluster) chooseShortest(e *entry, free []units.Resources) (*request, shares) {
	for i := range e.requests {
		if chosen := c.choose(&e.requests[i], free); chosen != nil {
			return &e.requests[i], chosen
		}
	}
	return nil, nil
}

// labelled hides the nodes that lack one of the labels.
func (c *cluster) labelled(labels []string, free []units.Resources) []units.Resources {
	shown := slices.Clone(free)
	for i, node := range c.nodes {
		for _, label := range labels {
			if !slices.Contains(node.Labels, label) {
				shown[i] = units.Resources{}
			}
		}
	}
	return shown
}

// locate gives the shares of a job that is found running.
func (c *cluster) locate(found Booking) (shares, error) {
	job := found.Job
	var located shares
	width := 0
	for i, name := range found.Nodes {
		held := job.PerNode
		if job.Cores > 0 && i < len(found.Cores) {
			held.Cores = found.Cores[i]
		}
		if node, known := c.byName[name]; known && held.Cores > 0 && slices.Index(found.Nodes, name) == i {
			located, width = append(located, share{node, held}), width+held.Cores
		}
	}
	if len(located) != len(found.Nodes) || width != job.shape().width() {
		return nil, fmt.Errorf("job %q runs on %q, which is not %s of this cluster", job.ID, found.Nodes, job.shape().words())
	}
	return located, nil
}

// lost reports whether one of the shares lies on a node that has left.
func (c *cluster) lost(all shares) bool {
	return slices.ContainsFunc(all, func(s share) bool { return c.present[s.node].Cores == 0 })
}
