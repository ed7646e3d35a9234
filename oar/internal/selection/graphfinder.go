package selection

import (
	"fmt"
	"slices"

	"github.com/gridbroker/gridbroker/oar/topology"
)

// graphFinder tries the centres of any graph.
//
// Two things make a tree cheap. A node that hangs from one switch is a hop further from
// everything than that switch, so only the other vertices, the junctions, need a search.
// And junctions with the same neighbours, like the leaves of a fat tree, are twins: two
// hops apart, and equally far from all else. So distances are summed by family of twins.
type graphFinder struct {
	name      Name
	speeds    []speed
	positions []position // of each vertex
	families  int
	hops      []uint16 // between different junctions, by their families
	reach     int      // no distance is as great

	rooms    []Room
	ranked   []int
	junction []pool    // by vertex
	family   [][2]pool // the junctions that are nodes; the nodes that hang
	atHops   []int
	picks    []Pick
	variant  []Pick

	junctionParts, familyParts, used []int
}

// position is a vertex's junction, and that junction's family.
type position struct {
	junction, family int
	uplinkHops       int // hops to the junction: 0 or 1
}

// pool is some nodes with room, the fastest first.
type pool struct {
	nodes []int
	parts int
}

func (p *pool) empty() { p.nodes, p.parts = p.nodes[:0], 0 }

func (p *pool) add(node, parts int) { p.nodes, p.parts = append(p.nodes, node), p.parts+parts }

func newGraphFinder(name Name, speeds []speed, graph *topology.Graph) *graphFinder {
	s := &graphFinder{name: name, speeds: speeds}
	var representatives []int
	s.positions, representatives = findFamilies(graph)
	s.families = len(representatives)
	s.hops = make([]uint16, 0, s.families*s.families)
	for _, a := range representatives {
		for _, b := range representatives {
			hops := 2
			if a != b {
				hops = graph.Hops(a, b)
			}
			s.hops = append(s.hops, uint16(hops))
		}
	}
	s.reach = int(slices.Max(s.hops)) + 2
	s.junction, s.junctionParts = make([]pool, len(s.positions)), make([]int, len(s.positions))
	s.family, s.familyParts = make([][2]pool, s.families), make([]int, s.families)
	return s
}

// findFamilies gives the position of every vertex, and the first junction of each family.
func findFamilies(graph *topology.Graph) (positions []position, representatives []int) {
	neighbours := make([][]int, graph.Vertices())
	for _, link := range graph.Links() {
		neighbours[link.From] = append(neighbours[link.From], link.To)
	}
	positions = make([]position, len(neighbours))
	for v := range neighbours {
		slices.Sort(neighbours[v])
		neighbours[v] = slices.Compact(neighbours[v])
		positions[v].junction = v
		if v < graph.Nodes() && len(neighbours[v]) == 1 && graph.Leaf(v) != v {
			positions[v] = position{junction: graph.Leaf(v), uplinkHops: 1}
		}
	}
	hangs := func(v int) bool { return positions[v].uplinkHops == 1 }
	families := map[string]int{}
	// Backwards, so that a switch has its family before the nodes that hang from it.
	for v := range slices.Backward(positions) {
		if hangs(v) {
			positions[v].family = positions[positions[v].junction].family
			continue
		}
		key := fmt.Sprint(slices.DeleteFunc(neighbours[v], hangs))
		if _, known := families[key]; !known {
			families[key] = len(representatives)
			representatives = append(representatives, v)
		}
		positions[v].family = families[key]
	}
	return positions, representatives
}

func (s *graphFinder) bestCentre(parts int, rooms []Room, ranked []int) int {
	s.load(rooms, ranked)
	best := worstScore()
	for centre, position := range s.positions {
		if position.uplinkHops == 1 {
			continue
		}
		radius, inside := s.radius(centre, parts)
		if s.name == MDM && radius > best.cost {
			continue
		}
		s.gather(centre, radius, parts-inside)
		if s.name == MDM {
			// A hanging node is never the best centre: its switch has a smaller radius.
			s.consider(&best, centre, radius, s.picks)
			continue
		}
		s.consider(&best, centre, s.summedHops(s.picks, parts, best.cost), s.picks)
		if radius == 1 && centre >= len(rooms) {
			s.tryHanging(&best, centre, parts)
		}
	}
	return (best.turn + len(rooms)) % len(s.positions)
}

func (s *graphFinder) load(rooms []Room, ranked []int) {
	s.rooms, s.ranked = rooms, ranked
	for v := range s.junction {
		s.junction[v].empty()
	}
	for f := range s.family {
		s.family[f][0].empty()
		s.family[f][1].empty()
	}
	for _, node := range ranked {
		position := s.positions[node]
		s.junction[position.junction].add(node, rooms[node].Parts)
		s.family[position.family][position.uplinkHops].add(node, rooms[node].Parts)
	}
}

func (s *graphFinder) hopsFrom(family int) []uint16 { return s.hops[family*s.families:][:s.families] }

// ownHops is how far a junction is from its own nodes: itself, or those that hang from it.
func (s *graphFinder) ownHops(junction int) int {
	if junction < len(s.rooms) {
		return 0
	}
	return 1
}

// radius gives how far from a junction the last part lies, and how many lie nearer.
func (s *graphFinder) radius(centre, parts int) (radius, inside int) {
	s.atHops = zeros(s.atHops, s.reach)
	for f, hops := range s.hopsFrom(s.positions[centre].family) {
		s.atHops[hops] += s.family[f][0].parts
		s.atHops[hops+1] += s.family[f][1].parts
	}
	// The centre's own nodes were counted as those of a twin.
	own, uplinkHops := s.junction[centre].parts, s.ownHops(centre)
	s.atHops[uplinkHops+2] -= own
	s.atHops[uplinkHops] += own
	for ; inside+s.atHops[radius] < parts; radius++ {
		inside += s.atHops[radius]
	}
	return radius, inside
}

// gather picks all that is nearer than the radius, and the missing parts at the radius.
func (s *graphFinder) gather(centre, radius, missing int) {
	s.picks = s.picks[:0]
	if s.ownHops(centre) < radius {
		for _, node := range s.junction[centre].nodes {
			s.picks = append(s.picks, Pick{node, s.rooms[node].Parts})
		}
	}
	row := s.hopsFrom(s.positions[centre].family)
	for f, hops := range row {
		for uplinkHops := range min(2, radius-int(hops)) {
			for _, node := range s.family[f][uplinkHops].nodes {
				if s.positions[node].junction != centre {
					s.picks = append(s.picks, Pick{node, s.rooms[node].Parts})
				}
			}
		}
	}
	for _, node := range s.ranked {
		position := s.positions[node]
		hops := position.uplinkHops
		if position.junction != centre {
			hops += int(row[position.family])
		}
		if hops == radius {
			taken := min(missing, s.rooms[node].Parts)
			s.picks = append(s.picks, Pick{node, taken})
			missing -= taken
			if missing == 0 {
				return
			}
		}
	}
}

// tryHanging tries as centres the nodes that hang from a switch whose picks are all one hop
// away. Such a node gathers itself and then those picks, so it gives something new only if
// it is not wholly among them.
func (s *graphFinder) tryHanging(best *score, leaf, parts int) {
	last := s.picks[len(s.picks)-1]
	triedRoom := 0
	for _, node := range s.junction[leaf].nodes {
		room := s.rooms[node].Parts
		if node != last.Node {
			// A faster node with the same room gave the same distances.
			if s.outranks(node, last.Node) || room == triedRoom {
				continue
			}
			triedRoom = room
		} else if room == last.Parts {
			continue
		}
		s.variant = append(s.variant[:0], Pick{node, room})
		for i, missing := 0, parts-room; missing > 0; i++ {
			taken := min(missing, s.picks[i].Parts)
			s.variant = append(s.variant, Pick{s.picks[i].Node, taken})
			missing -= taken
		}
		s.consider(best, node, s.summedHops(s.variant, parts, best.cost), s.variant)
	}
}

func (s *graphFinder) outranks(a, b int) bool {
	return s.speeds[a] > s.speeds[b] || s.speeds[a] == s.speeds[b] && a < b
}

func (s *graphFinder) consider(best *score, centre, cost int, picks []Pick) {
	if cost > best.cost {
		return
	}
	// Switches take their turn before nodes.
	tried := score{cost: cost, turn: (centre - len(s.rooms) + len(s.positions)) % len(s.positions)}
	for _, pick := range picks {
		tried.speed += speed(pick.Parts) * s.speeds[pick.Node]
	}
	if tried.beats(*best) {
		*best = tried
	}
}

// summedHops adds the distances of all pairs of parts. It may stop once it is past the limit.
func (s *graphFinder) summedHops(picks []Pick, parts, limit int) (sum int) {
	s.used = s.used[:0]
	for _, pick := range picks {
		position := s.positions[pick.Node]
		if s.familyParts[position.family] == 0 {
			s.used = append(s.used, position.family)
		}
		onTwins := s.familyParts[position.family] - s.junctionParts[position.junction]
		sum += pick.Parts * (position.uplinkHops*(parts-pick.Parts) + 2*onTwins)
		s.familyParts[position.family] += pick.Parts
		s.junctionParts[position.junction] += pick.Parts
	}
	for i := 1; i < len(s.used) && sum <= limit; i++ {
		row, hops := s.hopsFrom(s.used[i]), 0
		for _, other := range s.used[:i] {
			hops += s.familyParts[other] * int(row[other])
		}
		sum += s.familyParts[s.used[i]] * hops
	}
	for _, pick := range picks {
		position := s.positions[pick.Node]
		s.familyParts[position.family], s.junctionParts[position.junction] = 0, 0
	}
	return sum
}
