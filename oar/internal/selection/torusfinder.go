package selection

import "math/bits"

// torusFinder tries the centres of a torus, each in time proportional to its radius.
//
// All that is nearer than the radius is taken, and running sums count it line by line.
// Only the rim is visited node by node. Distance is that across plus that down, so
// the summed distance follows from the parts in each column and in each row.
type torusFinder struct {
	name          Name
	speeds        []speed
	width, height ring

	rows, columns, rowSpeeds lines
	values                   []int64

	rooms  []Room
	ranked []int
	rank   []uint32 // of each node; those with no room share the one after the last
	rim    []uint64 // a set of ranks, which sorts a rim by speed for free
	taken  []Pick   // from the rim

	radii, inRow, inColumn []int
}

func newTorusFinder(name Name, speeds []speed, width, height int) *torusFinder {
	w, h, nodes := ring(width), ring(height), len(speeds)
	return &torusFinder{
		name: name, speeds: speeds, width: w, height: h,
		rows: newLines(w, h), columns: newLines(h, w), rowSpeeds: newLines(w, h),
		rank: make([]uint32, nodes), rim: make([]uint64, nodes/64+1), radii: make([]int, nodes),
	}
}

func (s *torusFinder) bestCentre(parts int, rooms []Room, ranked []int) int {
	s.load(rooms, ranked)
	least := s.findRadii(parts)
	best := worstScore()
	for centre, radius := range s.radii {
		if s.name == MDM && radius > least {
			continue
		}
		x, y := centre%int(s.width), centre/int(s.width)
		tried := score{cost: radius, turn: centre}
		if s.name == SDM {
			tried.cost = s.summedHops(x, y, radius, parts)
		} else {
			s.takeRim(x, y, radius, parts-int(s.rows.ball(y, x, radius-1)))
		}
		if tried.cost > best.cost {
			continue
		}
		tried.speed = speed(s.rowSpeeds.ball(y, x, radius-1))
		for _, pick := range s.taken {
			tried.speed += speed(pick.Parts) * s.speeds[pick.Node]
		}
		if tried.beats(best) {
			best = tried
		}
	}
	return best.turn
}

func (s *torusFinder) load(rooms []Room, ranked []int) {
	s.rooms, s.ranked = rooms, ranked
	for node := range s.rank {
		s.rank[node] = uint32(len(ranked))
	}
	for rank, node := range ranked {
		s.rank[node] = uint32(rank)
	}
	width := int(s.width)
	s.values = s.values[:0]
	for _, room := range rooms {
		s.values = append(s.values, int64(room.Parts))
	}
	s.rows.load(s.values, width, 1)
	s.columns.load(s.values, 1, width)
	for node, speed := range s.speeds {
		s.values[node] *= int64(speed)
	}
	s.rowSpeeds.load(s.values, width, 1)
}

// findRadii gives the least radius. Those of neighbours differ by at most one, which spares a search.
func (s *torusFinder) findRadii(parts int) (least int) {
	width := int(s.width)
	least = width + int(s.height)
	for y := range int(s.height) {
		for x := range width {
			centre := y*width + x
			low, high := 1, width+int(s.height)
			if x > 0 {
				low, high = max(low, s.radii[centre-1]-1), s.radii[centre-1]+1
			}
			if y > 0 {
				low, high = max(low, s.radii[centre-width]-1), min(high, s.radii[centre-width]+1)
			}
			for low < high && s.rows.ball(y, x, low) < int64(parts) {
				low++
			}
			s.radii[centre], least = low, min(least, low)
		}
	}
	return least
}

func (s *torusFinder) summedHops(x, y, radius, parts int) int {
	s.inRow = s.rows.profile(s.inRow, y, x, radius)
	s.inColumn = s.columns.profile(s.inColumn, x, y, radius)
	missing := parts
	for _, count := range s.inRow {
		missing -= count
	}
	s.takeRim(x, y, radius, missing)
	left, _ := s.width.span(radius)
	up, _ := s.height.span(radius)
	for _, pick := range s.taken {
		row := int(uint32(pick.Node) / uint32(s.width)) // a 64-bit division is slower
		s.inRow[s.height.wrap(row-y+up)] += pick.Parts
		s.inColumn[s.width.wrap(pick.Node-row*int(s.width)-x+left)] += pick.Parts
	}
	return s.width.summedHops(s.inColumn, parts) + s.height.summedHops(s.inRow, parts)
}

// takeRim takes the fastest parts at the radius.
func (s *torusFinder) takeRim(x, y, radius, parts int) {
	s.markRim(x, y, radius)
	s.taken = s.taken[:0]
	for word, ranks := range s.rim {
		for ; ranks != 0; ranks &= ranks - 1 {
			node := s.ranked[word*64+bits.TrailingZeros64(ranks)]
			taken := min(parts, s.rooms[node].Parts)
			s.taken = append(s.taken, Pick{node, taken})
			parts -= taken
			if parts == 0 {
				return
			}
		}
	}
}

// markRim marks nodes with no room too, which costs less than a branch that cannot be predicted.
func (s *torusFinder) markRim(x, y, radius int) {
	rim, width, height := s.rim, s.width, s.height
	clear(rim)
	_, right := width.span(radius)
	up, down := height.span(radius)
	for step := -up; step <= down; step++ {
		across := radius - max(step, -step)
		if across > right {
			continue
		}
		ranks := s.rank[height.wrap(y+step)*int(width):]
		a, b := ranks[width.wrap(x-across)], ranks[width.wrap(x+across)]
		rim[a/64] |= 1 << (a % 64)
		rim[b/64] |= 1 << (b % 64)
	}
}
