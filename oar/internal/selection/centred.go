package selection

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/oar/topology"
)

// centred is SDM or MDM. Around a centre it gathers the nearest nodes first, then the
// fastest, then the lowest-numbered. It keeps the gathering of the least cost, then of the
// most speed, then of the first centre: nodes that hold the whole job, switches, other nodes.
type centred struct {
	graph        *topology.Graph
	fastest      []int // all the nodes, the fastest first
	centreFinder centreFinder

	ranked, order, hops, starts []int
}

// centreFinder finds the best centre for parts that no one node holds.
// ranked lists the nodes with room, the fastest first.
type centreFinder interface {
	bestCentre(parts int, rooms []Room, ranked []int) int
}

// score is the worth of the gathering around a centre.
type score struct {
	cost  int // summed distance, or radius
	speed speed
	turn  int // of the centre
}

func worstScore() score { return score{cost: math.MaxInt} }

func (s score) beats(other score) bool {
	return cmp.Or(cmp.Compare(s.cost, other.cost), cmp.Compare(other.speed, s.speed), s.turn-other.turn) < 0
}

func newCentred(name Name, speeds []speed, graph *topology.Graph) *centred {
	c := &centred{graph: graph, fastest: bySpeed(speeds)}
	if width, height := graph.Torus(); width > 0 {
		c.centreFinder = newTorusFinder(name, speeds, width, height)
	} else {
		c.centreFinder = newGraphFinder(name, speeds, graph)
	}
	return c
}

func (c *centred) place(parts int, rooms []Room, _ uint64) []Pick {
	c.ranked = c.ranked[:0]
	for _, node := range c.fastest {
		if rooms[node].Parts >= parts {
			return []Pick{{node, parts}}
		}
		if rooms[node].Parts > 0 {
			c.ranked = append(c.ranked, node)
		}
	}
	c.sortAround(c.centreFinder.bestCentre(parts, rooms, c.ranked))
	return fill(c.order, parts, rooms)
}

// sortAround puts the ranked nodes in order of distance, by counting, which keeps equals in rank.
func (c *centred) sortAround(centre int) {
	c.hops = c.hops[:0]
	for _, node := range c.ranked {
		c.hops = append(c.hops, c.graph.Hops(centre, node))
	}
	c.starts = zeros(c.starts, slices.Max(c.hops)+2)
	for _, hops := range c.hops {
		c.starts[hops+1]++
	}
	for hops := 1; hops < len(c.starts); hops++ {
		c.starts[hops] += c.starts[hops-1]
	}
	c.order = zeros(c.order, len(c.ranked))
	for i, hops := range c.hops {
		c.order[c.starts[hops]] = c.ranked[i]
		c.starts[hops]++
	}
}

// zeros gives n zeros, in buffer if it is large enough.
func zeros(buffer []int, n int) []int { return append(buffer[:0], make([]int, n)...) }
