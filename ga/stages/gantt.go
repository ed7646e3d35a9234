package stages

import (
	"cmp"
	"math"
	"slices"
)

// A gantt is a pool's free cores over time, from zero on. Cores are counted and
// not named: bookings that never exceed the count can always be given cores.
type gantt []step

// A step lasts until the next, and the last for ever.
type step struct {
	from float64
	free int
}

func idleGantt(pool Pool) gantt {
	g := gantt{{}}
	byReady := func(a, b Cores) int { return cmp.Compare(a.Ready, b.Ready) }
	for _, group := range slices.SortedFunc(slices.Values(pool.Cores), byReady) {
		if last := g[len(g)-1]; group.Count > 0 && group.Ready > last.from {
			g = append(g, step{group.Ready, last.free})
		}
		g[len(g)-1].free += group.Count
	}
	return g
}

// cores is how many are free in the end.
func (g gantt) cores() int { return g[len(g)-1].free }

// at finds the step that holds a time.
func (g gantt) at(time float64) int {
	low, high := 0, len(g)
	for high-low > 1 {
		if middle := (low + high) / 2; g[middle].from <= time {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

func (g *gantt) book(cores int, start, end float64) {
	first := g.cut(start)
	last := g.cut(end)
	for i := first; i < last; i++ {
		(*g)[i].free -= cores
	}
	g.mergeStep(last)
	if first < last {
		g.mergeStep(first)
	}
}

// cut returns the step that begins at a time, and makes it if there is none.
func (g *gantt) cut(time float64) int {
	i := g.at(time)
	if (*g)[i].from == time {
		return i
	}
	steps := append(*g, step{})
	copy(steps[i+1:], steps[i:])
	steps[i+1].from = time
	*g = steps
	return i + 1
}

// mergeStep drops a step that changes nothing.
func (g *gantt) mergeStep(i int) {
	if steps := *g; i > 0 && steps[i].free == steps[i-1].free {
		*g = append(steps[:i], steps[i+1:]...)
	}
}

// A window is slots that are free from start, and taken again at until.
type window struct {
	slots        int
	start, until float64
}

// windows cuts the free cores after a time into level strips, each as long as
// can be. It appends to closed the gaps between bookings, and to open, earliest
// first, the strips that last for ever.
func (g gantt) windows(from float64, width int, closed, open []window) (_, _ []window) {
	height := 0
	for _, s := range g[g.at(from):] {
		// Counts fit in 32 bits, whose division is much the quicker.
		slots, time := int(uint32(s.free)/uint32(width)), from
		if s.from > from {
			time = s.from
		}
		if slots > height {
			open, height = append(open, window{slots - height, time, math.Inf(1)}), slots
		}
		for height > slots {
			top := &open[len(open)-1]
			ended := min(top.slots, height-slots)
			closed, height = append(closed, window{ended, top.start, time}), height-ended
			top.slots -= ended
			if top.slots == 0 {
				open = open[:len(open)-1]
			}
		}
	}
	return closed, open
}
