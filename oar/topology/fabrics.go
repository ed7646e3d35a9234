package topology

import (
	"errors"
	"fmt"
	"slices"
)

// Fabrics lists the sets of nodes within which a job must stay, each in order. A network
// that states none gives nil: a job may have any of its nodes. The caller must not change the result.
func (g *Graph) Fabrics() [][]int { return g.fabrics }

// setFabrics resolves the names of the fabrics' nodes.
func (g *Graph) setFabrics(fabrics [][]string, vertex map[string]int) error {
	placed := make([]bool, g.nodes)
	for _, names := range fabrics {
		var nodes []int
		for _, name := range names {
			node, known := vertex[name]
			if !known || node >= g.nodes {
				return fmt.Errorf("a fabric has %.40q, which is not a node", name)
			}
			nodes, placed[node] = append(nodes, node), true
		}
		slices.Sort(nodes)
		g.fabrics = append(g.fabrics, slices.Compact(nodes))
	}
	if slices.Contains(placed, false) {
		return errors.New("every node must be in a fabric")
	}
	return nil
}

// bridge joins the pieces of a network to one more switch, so that any two vertices have
// a distance. Each piece gets one link, so no path within a piece goes by that switch.
func (g *Graph) bridge() {
	piece, _ := g.pieces()
	top := len(g.out)
	g.out = append(g.out, nil)
	joined := map[int]bool{}
	// Backwards, so that the link leaves from a switch.
	for v := top - 1; v >= 0; v-- {
		if !joined[piece[v]] {
			joined[piece[v]] = true
			g.join(v, top, DefaultRate)
		}
	}
}

// slurmFabrics gives the nodes under each top switch, since Slurm runs a job only on nodes that
// have a switch above them all. It gives nil if one switch is above every node.
func slurmFabrics(switches []slurmSwitch, nodes int) (fabrics [][]string, _ error) {
	byName, hasParent := map[string]slurmSwitch{}, map[string]bool{}
	for _, s := range switches {
		byName[s.name] = s
		for _, child := range s.switches {
			hasParent[child] = true
		}
	}
	stepsLeft := 4 * maxLinks
	for _, top := range switches {
		if hasParent[top.name] {
			continue
		}
		var fabric []string
		seen := map[string]bool{}
		for pending := []string{top.name}; len(pending) > 0; pending = pending[1:] {
			name := pending[0]
			if stepsLeft--; stepsLeft < 0 {
				return nil, errors.New("too many top switches share their nodes; put one switch above them")
			}
			if seen[name] {
				continue
			}
			seen[name] = true
			if s, isSwitch := byName[name]; isSwitch {
				pending = append(append(pending, s.switches...), s.nodes...)
			} else {
				fabric = append(fabric, name)
			}
		}
		if len(fabric) == nodes {
			return nil, nil
		}
		fabrics = append(fabrics, fabric)
	}
	return fabrics, nil
}
