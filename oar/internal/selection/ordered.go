package selection

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/gridbroker/gridbroker/oar/topology"
)

// inOrder takes nodes in an order that never changes.
type inOrder []int

func (o inOrder) place(parts int, rooms []Room, _ uint64) []Pick { return fill(o, parts, rooms) }

func byNumber(nodes int) []int {
	order := make([]int, nodes)
	for node := range order {
		order[node] = node
	}
	return order
}

func bySpeed(speeds []speed) []int {
	order := byNumber(len(speeds))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(speeds[b], speeds[a]) })
	return order
}

// sortKey orders nodes: the greatest first, term by term.
type sortKey [3]speed

// sorted takes nodes in the order of a key that depends on their free cores.
type sorted struct {
	sortKey  func(node int, freeCores speed) sortKey
	sortKeys []sortKey
	order    []int
}

func newSorted(name Name, speeds []speed) *sorted {
	s := &sorted{sortKeys: make([]sortKey, len(speeds))}
	switch name {
	case BestFit:
		s.sortKey = func(_ int, free speed) sortKey { return sortKey{-free} }
	case SNP:
		s.sortKey = func(node int, free speed) sortKey { return sortKey{free * speeds[node]} }
	case SNS:
		s.sortKey = func(node int, free speed) sortKey { return sortKey{speeds[node], free} }
	}
	return s
}

func (s *sorted) place(parts int, rooms []Room, _ uint64) []Pick {
	s.order = withRoom(s.order, rooms)
	for _, node := range s.order {
		s.sortKeys[node] = s.sortKey(node, speed(rooms[node].FreeCores))
	}
	slices.SortFunc(s.order, func(a, b int) int {
		for term := range s.sortKeys[a] {
			if x, y := s.sortKeys[a][term], s.sortKeys[b][term]; x != y {
				return cmp.Compare(y, x)
			}
		}
		return a - b
	})
	return fill(s.order, parts, rooms)
}

// byLeaf takes first the leaf switch with the most free capacity. Only nodes with room count.
type byLeaf struct {
	sorted
	leaves    []int   // of each node
	coreWorth []speed // of each node
	worth     []speed // of each leaf, by its vertex
}

func newByLeaf(name Name, speeds []speed, graph *topology.Graph) *byLeaf {
	l := &byLeaf{leaves: make([]int, len(speeds)), coreWorth: speeds, worth: make([]speed, graph.Vertices())}
	if name == FTSC {
		l.coreWorth = slices.Repeat([]speed{1}, len(speeds))
	}
	for node := range l.leaves {
		l.leaves[node] = graph.Leaf(node)
	}
	l.sortKeys = make([]sortKey, len(speeds))
	l.sortKey = func(node int, free speed) sortKey {
		leaf := l.leaves[node]
		return sortKey{l.worth[leaf], speed(-leaf), free * speeds[node]}
	}
	return l
}

func (l *byLeaf) place(parts int, rooms []Room, salt uint64) []Pick {
	clear(l.worth)
	for node, room := range rooms {
		if room.Parts > 0 {
			l.worth[l.leaves[node]] += speed(room.FreeCores) * l.coreWorth[node]
		}
	}
	return l.sorted.place(parts, rooms, salt)
}

// shuffled takes nodes in an order drawn from the seed and the salt.
type shuffled struct {
	seed   uint64
	source rand.PCG
	order  []int
}

func (s *shuffled) place(parts int, rooms []Room, salt uint64) []Pick {
	s.source.Seed(s.seed, salt)
	s.order = withRoom(s.order, rooms)
	rand.New(&s.source).Shuffle(len(s.order), func(i, j int) { s.order[i], s.order[j] = s.order[j], s.order[i] })
	return fill(s.order, parts, rooms)
}
