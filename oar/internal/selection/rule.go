package selection

import (
	"fmt"
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/oar/topology"
)

// Name names a rule.
type Name string

// The rules. A tie that is left goes to the lowest-numbered node.
const (
	FirstFit     Name = "first-fit"     // nodes by number
	BestFit      Name = "best-fit"      // fewest free cores first
	FastestFirst Name = "fastest-first" // highest speed first
	Random       Name = "random"        // shuffled
	SNP          Name = "snp"           // most free cores x speed first
	SNS          Name = "sns"           // highest speed first, then most free cores
	FTSCP        Name = "ftscp"         // leaf switches by free cores x speed, their nodes as SNP
	FTSC         Name = "ftsc"          // leaf switches by free cores, their nodes as SNP
	MC1x1        Name = "mc1x1"         // on a torus, square shells with the least sum of shell numbers
	MC1x1Inc     Name = "mc1x1-inc"     // MC1x1, then parts move while the summed distance falls
	SDM          Name = "sdm"           // around the centre that gives the least summed distance
	MDM          Name = "mdm"           // around the centre that gives the least radius
)

// Names lists the rules.
func Names() []Name {
	return []Name{FirstFit, BestFit, FastestFirst, Random, SNP, SNS, FTSCP, FTSC, MC1x1, MC1x1Inc, SDM, MDM}
}

// Cluster is what a rule knows of the nodes that does not change.
type Cluster struct {
	Speeds []float64 // of each node; compared to a millionth
	Graph  *topology.Graph
	Seed   uint64
}

// Room is what a node offers a request.
type Room struct {
	// Parts is how many parts of the request the node can take. A part is one
	// core, or one node's share of a job that asks for nodes.
	Parts     int
	FreeCores int
}

// Pick is the share of a request that goes to one node.
type Pick struct{ Node, Parts int }

// Rule chooses nodes. It is not safe for concurrent use.
type Rule interface {
	// Choose places parts in rooms, of which there is one for each node. The picks are
	// in the order of the nodes, and are the caller's to keep. They are nil if the rooms
	// are too small, and depend on the arguments alone. Random shuffles by salt.
	Choose(parts int, rooms []Room, salt uint64) []Pick
}

// New gives the named rule for a cluster. A nil Graph is a star.
func New(name Name, cluster Cluster) (Rule, error) {
	graph := cluster.Graph
	if graph == nil {
		var err error
		if graph, err = (topology.Spec{}).Build(make([]string, len(cluster.Speeds))); err != nil {
			return nil, err
		}
	}
	if graph.Nodes() != len(cluster.Speeds) {
		return nil, fmt.Errorf("the network has %d nodes, and the cluster %d", graph.Nodes(), len(cluster.Speeds))
	}
	speeds := make([]speed, len(cluster.Speeds))
	for node, s := range cluster.Speeds {
		speeds[node] = speed(math.Round(s * 1e6))
	}
	switch name {
	case FirstFit:
		return rule{inOrder(byNumber(len(speeds)))}, nil
	case FastestFirst:
		return rule{inOrder(bySpeed(speeds))}, nil
	case BestFit, SNP, SNS:
		return rule{newSorted(name, speeds)}, nil
	case FTSCP, FTSC:
		return rule{newByLeaf(name, speeds, graph)}, nil
	case Random:
		return rule{&shuffled{seed: cluster.Seed}}, nil
	case SDM, MDM:
		return rule{newCentred(name, speeds, graph)}, nil
	case MC1x1, MC1x1Inc:
		if width, _ := graph.Torus(); width == 0 {
			return nil, fmt.Errorf("the selector %s needs a torus; give the cluster that topology, or use sdm", name)
		}
		return rule{newShells(name, graph)}, nil
	}
	return nil, fmt.Errorf("%.40q is not a selector; use one of %v", name, Names())
}

// speed is in millionths, so that a sum does not depend on the order of its terms.
type speed int64

// placer is a rule that is only asked for one or more parts that fit.
type placer interface {
	place(parts int, rooms []Room, salt uint64) []Pick
}

type rule struct{ placer }

func (r rule) Choose(parts int, rooms []Room, salt uint64) []Pick {
	if parts == 0 {
		return []Pick{}
	}
	missing := parts
	for _, room := range rooms {
		missing -= room.Parts
		if missing <= 0 {
			picks := r.place(parts, rooms, salt)
			slices.SortFunc(picks, func(a, b Pick) int { return a.Node - b.Node })
			return picks
		}
	}
	return nil
}

// fill takes all that each node has room for, in order, until the parts are placed.
func fill(order []int, parts int, rooms []Room) []Pick {
	picks := make([]Pick, 0, min(parts, len(order)))
	for _, node := range order {
		if taken := min(parts, rooms[node].Parts); taken > 0 {
			picks = append(picks, Pick{node, taken})
			parts -= taken
			if parts == 0 {
				break
			}
		}
	}
	return picks
}

// withRoom lists in buffer the nodes that can take a part.
func withRoom(buffer []int, rooms []Room) []int {
	nodes := buffer[:0]
	for node, room := range rooms {
		if room.Parts > 0 {
			nodes = append(nodes, node)
		}
	}
	return nodes
}
