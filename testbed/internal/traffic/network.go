package traffic

import (
	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/oar/topology"
)

// Network is a cluster with every route worked out. Runs may share it.
type Network struct {
	graph *topology.Graph
	nodes []oar.Node
	// A channel is one direction of a link. rates has the rate of each, in bytes a second.
	channels []topology.DirectedLink
	rates    []float64
	// routes has the channels from each node to each node, row by row.
	routes [][]int
}

// NewNetwork takes the nodes of a graph in its order, each with its Speed.
func NewNetwork(graph *topology.Graph, nodes []oar.Node) *Network {
	n := &Network{graph: graph, nodes: nodes, channels: graph.Links()}
	for _, link := range n.channels {
		n.rates = append(n.rates, float64(link.Rate))
	}
	for from := range nodes {
		for to := range nodes {
			n.routes = append(n.routes, graph.Route(from, to))
		}
	}
	return n
}
