package oar

import "slices"

// gantt is the future of a cluster. Each slice lasts until the next one starts;
// the last has no end, and nothing booked in it.
//
// While every job takes any cores, counting them is enough: jobs that fit by
// count always find cores as they start. Once a job cares where it runs, the
// Gantt is built again with what is free on every node.
type gantt struct {
	cluster *cluster
	slices  []slice
	// byNode is nil, or has a row for each slice.
	byNode []*usage
	// spare holds the rows of slices that are gone, for new slices to take.
	spare []*usage
}

type slice struct {
	start moment
	// cores is how many are free in all.
	cores int
	// roomier says that whatever fits on the nodes in the slice before fits in this one too.
	roomier bool
}

func newGantt(c *cluster, now moment, byNode bool) *gantt {
	g := &gantt{cluster: c, slices: []slice{{start: now}}}
	for _, size := range c.present {
		g.slices[0].cores += size.Cores
	}
	if byNode {
		g.byNode = []*usage{{free: slices.Clone(c.present)}}
	}
	return g
}

func (g *gantt) clone() *gantt {
	copied := &gantt{cluster: g.cluster, slices: slices.Clone(g.slices)}
	for _, row := range g.byNode {
		copied.byNode = append(copied.byNode, copied.copyOf(row))
	}
	return copied
}

func (g *gantt) copyOf(row *usage) *usage {
	if len(g.spare) == 0 {
		g.spare = append(g.spare, &usage{})
	}
	last := len(g.spare) - 1
	copied := g.spare[last]
	g.spare = g.spare[:last]
	copied.copyFrom(row)
	return copied
}

func (g *gantt) countsOnly() bool { return g.byNode == nil }

// now is the start of the first slice.
func (g *gantt) now() moment { return g.slices[0].start }

func (g *gantt) coresFreeNow() int { return g.slices[0].cores }

// advance forgets the past.
func (g *gantt) advance(now moment) {
	g.drop(0, g.sliceAt(now))
	g.slices[0].start = now
}

func (g *gantt) book(p placement) { g.add(p, -1) }

func (g *gantt) release(p placement) { g.add(p, 1) }

// add changes what is free, over the part of p that is not past.
func (g *gantt) add(p placement, sign int) {
	if p.end <= max(p.start, g.now()) {
		return
	}
	first := g.splitAt(p.start)
	last := g.splitAt(p.end)
	if g.countsOnly() {
		change := sign * p.request.width()
		for i := first; i < last; i++ {
			g.slices[i].cores += change
		}
	} else {
		for i := first; i < last; i++ {
			g.addShares(i, p.shares, sign)
		}
		// The slices between changed alike, so they compare as they did.
		for _, i := range []int{first, last} {
			g.slices[i].roomier = i > 0 && g.byNode[i].hasRoomOf(g.byNode[i-1])
		}
	}
	g.joinIfAlike(last)
	g.joinIfAlike(first)
}

func (g *gantt) addShares(i int, all shares, sign int) {
	row := g.byNode[i]
	for _, s := range all {
		before := row.free[s.node].Cores
		if sign < 0 {
			row.take(s)
		} else {
			row.giveBack(s)
		}
		// An overfull node takes nothing from the others.
		g.slices[i].cores += max(row.free[s.node].Cores, 0) - max(before, 0)
	}
}

// sliceAt gives the slice that holds a moment, or the first for a past one.
// This is the inner loop of a replay, where a search through a callback shows.
func (g *gantt) sliceAt(m moment) int {
	low, high := 0, len(g.slices)
	for high-low > 1 {
		if middle := (low + high) / 2; g.slices[middle].start <= m {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// splitAt makes a slice start at the moment, and gives that slice.
func (g *gantt) splitAt(m moment) int {
	i := g.sliceAt(m)
	if g.slices[i].start >= m {
		return i
	}
	g.slices = slices.Insert(g.slices, i+1, slice{start: m, cores: g.slices[i].cores})
	if !g.countsOnly() {
		g.byNode = slices.Insert(g.byNode, i+1, g.copyOf(g.byNode[i]))
	}
	return i + 1
}

// joinIfAlike merges a slice into the one before, so that the Gantt's size
// follows its bookings and not its history.
func (g *gantt) joinIfAlike(i int) {
	if i > 0 && g.slices[i-1].cores == g.slices[i].cores && (g.countsOnly() || g.byNode[i-1].equal(g.byNode[i])) {
		g.drop(i, i+1)
	}
}

func (g *gantt) drop(from, to int) {
	g.slices = slices.Delete(g.slices, from, to)
	if !g.countsOnly() {
		g.spare = append(g.spare, g.byNode[from:to]...)
		g.byNode = slices.Delete(g.byNode, from, to)
	}
}
