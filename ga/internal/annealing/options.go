package annealing

import "math"

// chooseOptions gives each task its options: its own pool, and those where it wastes
// little beside a slot's part of the slack.
func (w *annealer) chooseOptions() {
	const mostOptions = 12
	weights, width := w.weights(), w.width()
	w.options = make([]option, 0, 2*len(w.tasks))
	for i, given := range w.state.Tasks {
		t, limit := &w.tasks[i], w.leasts[i]+width
		own := w.slots[t.slot].pool
		t.first = int32(len(w.options))
		w.options = append(w.options, option{t.time, own})
		seen := 1
		for pool, time := range given.Times {
			if time*weights[pool] <= limit && int32(pool) != own {
				// Past the most, a fair sample is kept.
				seen++
				if seen <= mostOptions {
					w.options = append(w.options, option{time, int32(pool)})
				} else if at := 1 + w.randomBelow(seen-1); at < mostOptions {
					w.options[int(t.first)+at] = option{time, int32(pool)}
				}
			}
		}
		t.last = int32(len(w.options))
		if seen > 1 || w.pools[own].slots > 1 {
			s := &w.slots[t.slot]
			t.place, s.movable = int32(len(s.movable)), append(s.movable, int32(i))
			w.movable = append(w.movable, int32(i))
		}
	}
}

// width is how much weighed time an option may waste. It is drawn afresh for each search.
func (w *annealer) width() float64 {
	const tiny = 32
	if len(w.tasks) <= tiny && w.randomBelow(2) == 0 {
		return math.MaxFloat64
	}
	width := w.slack() / w.busySlots() * 0.7 * math.Pow(1.5, 2*w.uniform()-1)
	if w.randomBelow(2) == 0 {
		// Where few slots are tight, one task may have to waste much of the slack.
		width *= math.Pow(min(w.busySlots(), 8), w.uniform())
	}
	// Among many tasks there are enough that waste next to nothing.
	tasks := float64(len(w.tasks))
	return min(width, w.least/tasks*max(0.15, 1500/tasks))
}
