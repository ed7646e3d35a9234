package selection

import (
	"fmt"
	"slices"

	"github.com/gridbroker/gridbroker/oar/topology"
)

// graphSurvey tries the centres of any graph.
//
// Two things make a tree cheap. A node that hangs from one switch is a hop further from
// everything than that switch, so only the other vertices, the junctions, need a search.
// And junctions with the same neighbours, like the leaves of a fat tree, are twins: two
// hops apart, and equally far from all else. So distances are summed by family of twins.
type graphSurvey struct {
	name     Name
	speeds   []speed
	seats    []seat // of each vertex
	families int
	hops     []uint16 // between different junctions, by their families
	reach    int      // no distance is as great

	rooms    []Room
	ranked   []int
	junction []pool    // by vertex
	family   [][2]pool // the junctions that are nodes; the nodes that hang
	atHops   []int
	picks    []Pick
	variant  []Pick

	junctionParts, familyParts, used []int
}

// seat is where a vertex is.
type seat struct {
	junction, family int
	drop             int // hops to the junction: 0 or 1
}

// pool is some nodes with room, the fastest first.
type pool struct {
	nodes []int
	parts int
}

func (p *pool) empty() { p.nodes, p.parts = p.nodes[:0], 0 }

func (p *pool) add(node, parts int) { p.nodes, p.parts = append(p.nodes, node), p.parts+parts }

func newGraphSurvey(name Name, speeds []speed, graph *topology.Graph) *graphSurvey {
	s := &graphSurvey{name: name, speeds: speeds}
	var elders []int
	s.seats, elders = findFamilies(graph)
	s.families = len(elders)
	s.hops = make([]uint16, 0, s.families*s.families)
	for _, a := range elders {
		for _, b := range elders {
			hops := 2
			if a != b {
				hops = graph.Hops(a, b)
			}
			s.hops = append(s.hops, uint16(hops))
		}
	}
	s.reach = int(slices.Max(s.hops)) + 2
	s.junction, s.junctionParts = make([]pool, len(s.seats)), make([]int, len(s.seats))
	s.family, s.familyParts = make([][2]pool, s.families), make([]int, s.families)
	return s
}

// findFamilies seats every vertex, and gives the first junction of each family.
func findFamilies(graph *topology.Graph) (seats []seat, elders []int) {
	neighbours := make([][]int, graph.Vertices())
	for _, link := range graph.Links() {
		neighbours[link.From] = append(neighbours[link.From], link.To)
	}
	seats = make([]seat, len(neighbours))
	for v := range neighbours {
		slices.Sort(neighbours[v])
		neighbours[v] = slices.Compact(neighbours[v])
		seats[v].junction = v
		if v < graph.Nodes() && len(neighbours[v]) == 1 && graph.Leaf(v) != v {
			seats[v] = seat{junction: graph.Leaf(v), drop: 1}
		}
	}
	hangs := func(v int) bool { return seats[v].drop == 1 }
	families := map[string]int{}
	// Backwards, so that a switch has its family before the nodes that hang from it.
	for v := range slices.Backward(seats) {
		if hangs(v) {
			seats[v].family = seats[seats[v].junction].family
			continue
		}
		key := fmt.Sprint(slices.DeleteFunc(neighbours[v], hangs))
		if _, known := families[key]; !known {
			families[key] = len(elders)
			elders = append(elders, v)
		}
		seats[v].family = families[key]
	}
	return seats, elders
}

func (s *graphSurvey) bestCentre(parts int, rooms []Room, ranked []int) int {
	s.load(rooms, ranked)
	best := worstScore()
	for centre, seat := range s.seats {
		if seat.drop == 1 {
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
	return (best.turn + len(rooms)) % len(s.seats)
}

func (s *graphSurvey) load(rooms []Room, ranked []int) {
	s.rooms, s.ranked = rooms, ranked
	for v := range s.junction {
		s.junction[v].empty()
	}
	for f := range s.family {
		s.family[f][0].empty()
		s.family[f][1].empty()
	}
	for _, node := range ranked {
		seat := s.seats[node]
		s.junction[seat.junction].add(node, rooms[node].Parts)
		s.family[seat.family][seat.drop].add(node, rooms[node].Parts)
	}
}

func (s *graphSurvey) hopsFrom(family int) []uint16 { return s.hops[family*s.families:][:s.families] }

// ownDrop is how far a junction is from its own nodes: itself, or those that hang from it.
func (s *graphSurvey) ownDrop(junction int) int {
	if junction < len(s.rooms) {
		return 0
	}
	return 1
}

// radius gives how far from a junction the last part lies, and how many lie nearer.
func (s *graphSurvey) radius(centre, parts int) (radius, inside int) {
	s.atHops = zeros(s.atHops, s.reach)
	for f, hops := range s.hopsFrom(s.seats[centre].family) {
		s.atHops[hops] += s.family[f][0].parts
		s.atHops[hops+1] += s.family[f][1].parts
	}
	// The centre's own nodes were counted as those of a twin.
	own, drop := s.junction[centre].parts, s.ownDrop(centre)
	s.atHops[drop+2] -= own
	s.atHops[drop] += own
	for ; inside+s.atHops[radius] < parts; radius++ {
		inside += s.atHops[radius]
	}
	return radius, inside
}

// gather picks all that is nearer than the radius, and the missing parts at the radius.
func (s *graphSurvey) gather(centre, radius, missing int) {
	s.picks = s.picks[:0]
	if s.ownDrop(centre) < radius {
		for _, node := range s.junction[centre].nodes {
			s.picks = append(s.picks, Pick{node, s.rooms[node].Parts})
		}
	}
	row := s.hopsFrom(s.seats[centre].family)
	for f, hops := range row {
		for drop := range min(2, radius-int(hops)) {
			for _, node := range s.family[f][drop].nodes {
				if s.seats[node].junction != centre {
					s.picks = append(s.picks, Pick{node, s.rooms[node].Parts})
				}
			}
		}
	}
	for _, node := range s.ranked {
		seat := s.seats[node]
		hops := seat.drop
		if seat.junction != centre {
			hops += int(row[seat.family])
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
func (s *graphSurvey) tryHanging(best *score, leaf, parts int) {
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

func (s *graphSurvey) outranks(a, b int) bool {
	return s.speeds[a] > s.speeds[b] || s.speeds[a] == s.speeds[b] && a < b
}

func (s *graphSurvey) consider(best *score, centre, cost int, picks []Pick) {
	if cost > best.cost {
		return
	}
	// Switches take their turn before nodes.
	tried := score{cost: cost, turn: (centre - len(s.rooms) + len(s.seats)) % len(s.seats)}
	for _, pick := range picks {
		tried.speed += speed(pick.Parts) * s.speeds[pick.Node]
	}
	if tried.beats(*best) {
		*best = tried
	}
}

// summedHops adds the distances of all pairs of parts. It may stop once it is past the limit.
func (s *graphSurvey) summedHops(picks []Pick, parts, limit int) (sum int) {
	s.used = s.used[:0]
	for _, pick := range picks {
		seat := s.seats[pick.Node]
		if s.familyParts[seat.family] == 0 {
			s.used = append(s.used, seat.family)
		}
		onTwins := s.familyParts[seat.family] - s.junctionParts[seat.junction]
		sum += pick.Parts * (seat.drop*(parts-pick.Parts) + 2*onTwins)
		s.familyParts[seat.family] += pick.Parts
		s.junctionParts[seat.junction] += pick.Parts
	}
	for i := 1; i < len(s.used) && sum <= limit; i++ {
		row, hops := s.hopsFrom(s.used[i]), 0
		for _, other := range s.used[:i] {
			hops += s.familyParts[other] * int(row[other])
		}
		sum += s.familyParts[s.used[i]] * hops
	}
	for _, pick := range picks {
		seat := s.seats[pick.Node]
		s.familyParts[seat.family], s.junctionParts[seat.junction] = 0, 0
	}
	return sum
}
