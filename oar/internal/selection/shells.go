package selection

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/oar/topology"
)

// shells is MC1x1. Every node with room is tried as a centre, and the first with the least
// sum of shell numbers wins. Within a shell, the nodes nearest to the centre come first.
type shells struct {
	improves      bool
	width, height ring
	rows          lines
	values        []int64

	order, keys, held, toColumn, toRow []int
}

func newShells(name Name, graph *topology.Graph) *shells {
	width, height := graph.Torus()
	w, h := ring(width), ring(height)
	return &shells{improves: name == MC1x1Inc, width: w, height: h, rows: newLines(w, h), keys: make([]int, graph.Nodes())}
}

func (s *shells) place(parts int, rooms []Room, _ uint64) []Pick {
	width := int(s.width)
	s.values = s.values[:0]
	for _, room := range rooms {
		s.values = append(s.values, int64(room.Parts))
	}
	s.rows.load(s.values, width, 1)
	s.order = withRoom(s.order, rooms)
	centre, least := 0, math.MaxInt
	for _, node := range s.order {
		if sum := s.shellSum(node%width, node/width, parts, least); sum < least {
			centre, least = node, sum
		}
	}
	for _, node := range s.order {
		across, down := s.width.hops(node%width, centre%width), s.height.hops(node/width, centre/width)
		s.keys[node] = max(across, down)*len(rooms) + min(across, down)
	}
	slices.SortFunc(s.order, func(a, b int) int { return cmp.Or(s.keys[a]-s.keys[b], a-b) })
	picks := fill(s.order, parts, rooms)
	if s.improves && len(picks) > 1 {
		return s.improve(picks, rooms)
	}
	return picks
}

// shellSum counts each part once for every square that it lies outside. It stops at the limit.
func (s *shells) shellSum(x, y, parts, limit int) (sum int) {
	for shell := 0; sum < limit; shell++ {
		outside := parts - int(s.rows.square(y, x, shell))
		if outside <= 0 {
			break
		}
		sum += outside
	}
	return sum
}

// improve moves one part at a time, by the move that most lowers the summed distance, while any does.
func (s *shells) improve(picks []Pick, rooms []Room) []Pick {
	s.held = zeros(s.held, len(rooms))
	s.toColumn, s.toRow = zeros(s.toColumn, int(s.width)), zeros(s.toRow, int(s.height))
	for _, pick := range picks {
		s.addParts(pick.Node, pick.Parts)
	}
	for from, to := s.bestMove(rooms); from != to; from, to = s.bestMove(rooms) {
		s.addParts(from, -1)
		s.addParts(to, 1)
	}
	picks = picks[:0]
	for node, parts := range s.held {
		if parts > 0 {
			picks = append(picks, Pick{node, parts})
		}
	}
	return picks
}

// addParts adds parts to a node, and keeps the summed distance from all parts to each column and row.
func (s *shells) addParts(node, parts int) {
	s.held[node] += parts
	x, y := node%int(s.width), node/int(s.width)
	for column := range s.toColumn {
		s.toColumn[column] += parts * s.width.hops(column, x)
	}
	for row := range s.toRow {
		s.toRow[row] += parts * s.height.hops(row, y)
	}
}

// bestMove gives the same node twice if no move gains.
func (s *shells) bestMove(rooms []Room) (from, to int) {
	width, most := int(s.width), 0
	remoteness := func(node int) int { return s.toColumn[node%width] + s.toRow[node/width] }
	remotest := 0
	for _, node := range s.order {
		if s.held[node] > 0 {
			remotest = max(remotest, remoteness(node))
		}
	}
	diameter := width/2 + int(s.height)/2
	for _, b := range s.order {
		if s.held[b] == rooms[b].Parts || remotest-remoteness(b)+diameter <= most {
			continue
		}
		for _, a := range s.order {
			if s.held[a] == 0 {
				continue
			}
			// The remoteness of b counts the part that leaves a.
			apart := s.width.hops(a%width, b%width) + s.height.hops(a/width, b/width)
			if gain := remoteness(a) - remoteness(b) + apart; gain > most {
				from, to, most = a, b, gain
			}
		}
	}
	return from, to
}
