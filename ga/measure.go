package ga

import (
	"math"
	"sort"
)

// A measure scores the tasks that a slot could take one after another. A rule
// that sends each task to the least score needs only the score of the last one.
type measure struct {
	time  float64
	lead  int // 0 scores a task by its end, 1 by its start
	scale float64
}

func byEndOf(time float64) measure { return measure{time: time, scale: 1} }

// score is that of the nth task on a slot that is free at the given time.
func (m measure) score(free float64, n int) float64 {
	return (free + float64(n-m.lead)*m.time) * m.scale
}

// fits is how many tasks on one slot score within the limit, up to most.
func (m measure) fits(free, limit float64, most int) int {
	if m.score(free, 1) > limit {
		return 0
	}
	if m.score(free, most) <= limit {
		return most
	}
	n := int((limit/m.scale-free)/m.time) + m.lead
	if m.score(free, n) <= limit && limit < m.score(free, n+1) {
		return n
	}
	// The division has rounded across a whole number.
	return sort.Search(most, func(n int) bool { return m.score(free, n+1) > limit })
}

// A tally is the tasks that score within a limit, and the nearest scores on either side of it.
type tally struct {
	tasks        int
	below, above float64
	slots        float64 // that have a task within it
}

// tally counts over lanes in order of end, and stops at most.
func (m measure) tally(lanes []lane, limit float64, most int) tally {
	t := tally{above: math.Inf(1)}
	for _, l := range lanes {
		each := m.fits(l.end, limit, most)
		if next := m.score(l.end, each+1); next < t.above {
			t.above = next
		}
		if each == 0 {
			break
		}
		if last := m.score(l.end, each); last > t.below {
			t.below = last
		}
		t.slots += float64(l.slots)
		t.tasks += each * l.slots
		if t.tasks >= most {
			t.tasks = most
			break
		}
	}
	return t
}
