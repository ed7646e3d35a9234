package topology

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gridbroker/gridbroker/units"
)

// Kind is a shape of network.
type Kind string

// The shapes. The zero Kind is a Star.
const (
	Star    Kind = "star"     // every node on one switch
	FatTree Kind = "fat-tree" // nodes on leaf switches, and every leaf on every root
	Torus   Kind = "torus"    // a grid of nodes whose rows and columns wrap around
	Edges   Kind = "edges"    // any list of links
)

// DefaultRate is the rate of gigabit Ethernet.
const DefaultRate = 125 * units.MBps

const (
	maxNodes = 1 << 20
	maxLinks = 1 << 21
	// maxJunctions bounds the table of distances, at 128 MB.
	maxJunctions = 1 << 13
)

// Spec describes a network. It sets only the fields of its Kind.
type Spec struct {
	Kind Kind `json:"kind,omitempty"`
	// Rate applies to each direction of a link that states no rate. Zero means DefaultRate.
	Rate units.Bandwidth `json:"rate,omitempty"`

	// A FatTree fills its leaves in the order of the nodes. The Uplinks of each leaf
	// are dealt to the Roots in turn. By default there is one root, and one uplink to each.
	NodesPerLeaf int `json:"nodes_per_leaf,omitempty"`
	Roots        int `json:"roots,omitempty"`
	Uplinks      int `json:"uplinks,omitempty"`

	// A Torus holds the nodes row by row.
	Width  int `json:"width,omitempty"`
	Height int `json:"height,omitempty"`

	// Edges join nodes and Switches by name. A link that is listed twice is two cables.
	Switches []string `json:"switches,omitempty"`
	Links    []Link   `json:"links,omitempty"`
	// Fabrics, if set, lists sets of nodes, and a job stays within one. Links need not join them.
	Fabrics [][]string `json:"fabrics,omitempty"`
}

// Link is a full-duplex cable between two nodes or switches.
type Link struct {
	From string          `json:"from"`
	To   string          `json:"to"`
	Rate units.Bandwidth `json:"rate,omitempty"`
}

// FromSwitches gives the network in which nodes[i] is on the switch switchOf[i], and
// those switches are on one root. Nodes whose switch is "" share a switch too.
func FromSwitches(nodes, switchOf []string) Spec {
	// The prefix keeps a switch apart from the root, and from a node of the same name.
	const root, prefix = "root switch", "switch "
	spec := Spec{Kind: Edges}
	seen := map[string]bool{}
	for i, node := range nodes {
		leaf := prefix + switchOf[i]
		if !seen[leaf] {
			seen[leaf] = true
			spec.Switches = append(spec.Switches, leaf)
			spec.Links = append(spec.Links, Link{From: leaf, To: root})
		}
		spec.Links = append(spec.Links, Link{From: node, To: leaf})
	}
	if len(spec.Switches) < 2 {
		return Spec{Kind: Star}
	}
	spec.Switches = append(spec.Switches, root)
	return spec
}

// Build gives the graph whose node i is nodes[i]. An error about one of the Links is a [*LinkError].
func (s Spec) Build(nodes []string) (*Graph, error) {
	s.Kind, s.Rate = cmp.Or(s.Kind, Star), cmp.Or(s.Rate, DefaultRate)
	if len(nodes) == 0 || len(nodes) > maxNodes {
		return nil, fmt.Errorf("a network has 1 to %d nodes, not %d", maxNodes, len(nodes))
	}
	if err := s.check(); err != nil {
		return nil, err
	}
	switch s.Kind {
	case FatTree:
		return s.fatTree(len(nodes))
	case Torus:
		return s.torus(len(nodes))
	case Edges:
		return s.edges(nodes)
	}
	g := newGraph(len(nodes), 1)
	for node := range nodes {
		g.join(node, len(nodes), s.Rate)
	}
	return g.measured()
}

func (s Spec) check() error {
	switch {
	case !slices.Contains([]Kind{Star, FatTree, Torus, Edges}, s.Kind):
		return fmt.Errorf("%.40q is not a kind of network; use star, fat-tree, torus or edges", s.Kind)
	case s.Rate < 0:
		return errors.New("the rate of a link cannot be negative")
	case s.Kind != FatTree && (s.NodesPerLeaf != 0 || s.Roots != 0 || s.Uplinks != 0):
		return fmt.Errorf("nodes_per_leaf, roots and uplinks are for the kind fat-tree, not %s", s.Kind)
	case s.Kind != Torus && (s.Width != 0 || s.Height != 0):
		return fmt.Errorf("width and height are for the kind torus, not %s", s.Kind)
	case s.Kind != Edges && len(s.Switches)+len(s.Links)+len(s.Fabrics) > 0:
		return fmt.Errorf("switches and links are for the kind edges, not %s", s.Kind)
	}
	return nil
}

func (s Spec) fatTree(nodes int) (*Graph, error) {
	roots := cmp.Or(s.Roots, 1)
	uplinks := cmp.Or(s.Uplinks, roots)
	switch {
	case s.NodesPerLeaf < 1:
		return nil, errors.New("a fat tree needs nodes_per_leaf, of 1 or more")
	case roots < 1:
		return nil, fmt.Errorf("a fat tree needs 1 or more roots, not %d", roots)
	case uplinks < roots:
		return nil, fmt.Errorf("%d uplinks cannot join a leaf to %d roots; give at least one for each", uplinks, roots)
	}
	leaves := (nodes-1)/s.NodesPerLeaf + 1
	if uplinks > (maxLinks-nodes)/leaves {
		return nil, fmt.Errorf("%d leaves with %d uplinks each are above the limit of %d links", leaves, uplinks, maxLinks)
	}
	g := newGraph(nodes, leaves+roots)
	for node := range nodes {
		g.join(node, nodes+node/s.NodesPerLeaf, s.Rate)
	}
	for leaf := range leaves {
		for uplink := range uplinks {
			g.join(nodes+leaf, nodes+leaves+uplink%roots, s.Rate)
		}
	}
	return g.measured()
}
