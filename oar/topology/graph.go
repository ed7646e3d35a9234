package topology

import (
	"fmt"
	"slices"

	"github.com/gridbroker/gridbroker/units"
)

// Graph is a connected network. Its vertices are numbered from 0: the nodes, then
// the switches. It never changes, and is safe for concurrent use.
type Graph struct {
	nodes int
	links []DirectedLink
	out   [][]int // the links that leave each vertex, by the vertex that they reach

	fabrics [][]int

	width, height int // of a torus, which needs no table

	// Most nodes hang from one switch, so only the other vertices, the junctions, are in the table.
	places    []place
	junctions int
	distances []uint16
}

// place is where a vertex is in the table of distances.
type place struct {
	junction int
	hops     int // to the junction: 0 or 1
}

// DirectedLink is one direction of a cable between two vertices.
type DirectedLink struct {
	From, To int
	Rate     units.Bandwidth
}

// Nodes is the number of nodes.
func (g *Graph) Nodes() int { return g.nodes }

// Vertices is the number of nodes and switches.
func (g *Graph) Vertices() int { return len(g.out) }

// Links lists both directions of every cable. A link's id is its index.
func (g *Graph) Links() []DirectedLink { return slices.Clone(g.links) }

// Leaf is the vertex of a node's switch: the first, if it has several.
// A node with no switch, as on a torus, is its own leaf.
func (g *Graph) Leaf(node int) int {
	for _, id := range g.out[node] {
		if next := g.links[id].To; next >= g.nodes {
			return next
		}
	}
	return node
}

// Hops is the number of links on a shortest path between two vertices.
func (g *Graph) Hops(from, to int) int {
	if from == to {
		return 0
	}
	if g.width > 0 {
		across, down := g.offset(from, to)
		return max(across, -across) + max(down, -down)
	}
	a, b := g.places[from], g.places[to]
	return a.hops + int(g.distances[a.junction*g.junctions+b.junction]) + b.hops
}

// MeanHops is the mean distance between two cores of an allocation that has cores[i]
// on nodes[i]. Cores of one node are at distance 0, and so is a lone core.
func (g *Graph) MeanHops(nodes, cores []int) float64 {
	total, hops := 0, 0
	for i, node := range nodes {
		total += cores[i]
		for j, other := range nodes[:i] {
			hops += cores[i] * cores[j] * g.Hops(node, other)
		}
	}
	if total < 2 {
		return 0
	}
	return float64(hops) / float64(total*(total-1)/2)
}

func newGraph(nodes, switches int) *Graph {
	return &Graph{nodes: nodes, out: make([][]int, nodes+switches)}
}

func (g *Graph) join(a, b int, rate units.Bandwidth) {
	g.out[a] = append(g.out[a], len(g.links))
	g.out[b] = append(g.out[b], len(g.links)+1)
	g.links = append(g.links, DirectedLink{a, b, rate}, DirectedLink{b, a, rate})
}

// hangs tells whether all the links of a node lead to one switch.
func (g *Graph) hangs(node int) bool {
	leaf := g.Leaf(node)
	return leaf != node && !slices.ContainsFunc(g.out[node], func(id int) bool { return g.links[id].To != leaf })
}

// measured completes a connected graph with its table of distances.
func (g *Graph) measured() (*Graph, error) {
	g.places = make([]place, len(g.out))
	// Backwards, so that a switch has its place before the nodes that hang from it.
	for v, out := range slices.Backward(g.out) {
		slices.SortStableFunc(out, func(a, b int) int { return g.links[a].To - g.links[b].To })
		if v < g.nodes && g.hangs(v) {
			g.places[v] = place{junction: g.places[g.Leaf(v)].junction, hops: 1}
			continue
		}
		g.places[v].junction = g.junctions
		g.junctions++
	}
	if g.junctions > maxJunctions {
		return nil, fmt.Errorf("the network has %d switches and nodes with several neighbours; the limit is %d", g.junctions, maxJunctions)
	}
	neighbours := make([][]int, g.junctions)
	for _, link := range g.links {
		if from, to := g.places[link.From].junction, g.places[link.To].junction; from != to {
			neighbours[from] = append(neighbours[from], to)
		}
	}
	g.distances = make([]uint16, g.junctions*g.junctions)
	found := make([]int, 0, g.junctions)
	for start := range g.junctions {
		row := g.distances[start*g.junctions:]
		found = append(found[:0], start)
		for i := 0; len(found) < g.junctions; i++ {
			for _, next := range neighbours[found[i]] {
				if row[next] == 0 && next != start {
					row[next] = row[found[i]] + 1
					found = append(found, next)
				}
			}
		}
	}
	return g, nil
}
