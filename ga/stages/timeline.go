package stages

import (
	"math"
)

// A timeline is the slots that one stage could use, while its tasks are laid on them.
type timeline struct {
	gantts    []gantt
	shapeInfo *shapeInfo
	release   float64
	lanes     [][]lane // by pool; empty until they are first asked for
	runs      []run
	// closed and open are kept only to be used again.
	closed, open []window
	// steps counts the work done, which stands in for a clock.
	steps int
}

// A lane is slots of one window that have got the same tasks.
type lane struct {
	window
	free float64 // when each could start another task
	used bool
}

// A run is like tasks, back to back on each of some slots.
type run struct {
	pool, kind  int
	slots, each int
	start       float64
}

func (r *timeline) clear(f *shapeInfo, release float64) {
	r.shapeInfo, r.release, r.runs = f, release, r.runs[:0]
	for pool := range r.lanes {
		r.lanes[pool] = r.lanes[pool][:0]
	}
}

func (r *timeline) lanesOf(pool int) []lane {
	if len(r.lanes[pool]) == 0 {
		r.findLanes(pool)
	}
	r.steps += 1 + len(r.lanes[pool])
	return r.lanes[pool]
}

func (r *timeline) findLanes(pool int) {
	f := r.shapeInfo
	r.closed, r.open = r.gantts[pool].windows(r.release+f.Delays[pool], f.Widths[pool], r.closed[:0], r.open[:0])
	r.steps += len(r.gantts[pool])
	shortest := math.Inf(1)
	for i := range f.bags {
		shortest = min(shortest, f.bags[i].times[pool])
	}
	for _, windows := range [...][]window{r.closed, r.open} {
		for _, w := range windows {
			if free := w.start + f.Startups[pool]; free+shortest <= w.until {
				r.lanes[pool] = append(r.lanes[pool], lane{window: w, free: free})
			}
		}
	}
}

// after is when so many more tasks would end. The conversion forbids a fused
// multiply-add, so that every caller gets the same bits.
func (l *lane) after(tasks int, time float64) float64 { return l.free + float64(float64(tasks)*time) }

// fits is how many more tasks each slot can end by the horizon, up to most.
func (l *lane) fits(time, horizon float64, most int) int {
	if l.until < horizon {
		horizon = l.until
	}
	if l.free+time > horizon {
		return 0
	}
	if l.after(most, time) <= horizon {
		return most
	}
	tasks := int((horizon-l.free)/time) + 1
	for l.after(tasks, time) > horizon {
		tasks--
	}
	return tasks
}

// give adds tasks to some slots of a lane, which it splits from the others. It
// returns how many tasks that makes.
func (r *timeline) give(b *bag, pool, i, slots, each int) int {
	if slots == 0 || each == 0 {
		return 0
	}
	if rest := r.lanes[pool][i]; slots < rest.slots {
		rest.slots -= slots
		r.lanes[pool] = append(r.lanes[pool], rest)
	}
	l := &r.lanes[pool][i]
	r.runs = append(r.runs, run{pool: pool, kind: b.kind, slots: slots, each: each, start: l.free})
	l.slots, l.free, l.used = slots, l.after(each, b.times[pool]), true
	return slots * each
}

// pack fills slot after slot up to the horizon, the used ones first, so that it
// starts few. It returns the number of tasks left.
func (r *timeline) pack(b *bag, tasks int, pools []int, horizon float64) int {
	for _, used := range [...]bool{true, false} {
		for _, pool := range pools {
			if tasks == 0 {
				return 0
			}
			r.lanesOf(pool)
			for i := 0; i < len(r.lanes[pool]) && tasks > 0; i++ {
				if l := &r.lanes[pool][i]; l.used == used {
					if each := l.fits(b.times[pool], horizon, tasks); each > 0 {
						tasks -= r.give(b, pool, i, min(l.slots, tasks/each), each)
					}
				}
			}
		}
	}
	return tasks
}

// spread has the effect of sending the tasks, one by one, to the slot that
// would end them first, with ties to the lowest pool.
func (r *timeline) spread(b *bag, tasks int, pools []int) {
	for tasks > 0 {
		end := r.earliestEnd(b, tasks, pools)
		tasks = r.pack(b, tasks, pools, math.Nextafter(end, -1))
		tasks = r.pack(b, tasks, pools, end)
	}
}

// A capacityBy is what some pools could do with a bag by a horizon.
type capacityBy struct {
	room       int     // for tasks; it may stop counting once there is enough
	last, next float64 // the ends of tasks that are nearest to the horizon
	rate       float64 // tasks in a unit of time, at the horizon
}

func (r *timeline) capacityBy(b *bag, tasks int, pools []int, horizon float64) capacityBy {
	s := capacityBy{next: math.Inf(1)}
	for _, pool := range pools {
		time, lanes, busy := b.times[pool], r.lanesOf(pool), 0
		for i := range lanes {
			l := &lanes[i]
			each := l.fits(time, horizon, tasks)
			if each > 0 {
				s.room = min(s.room+each*l.slots, math.MaxInt/2)
				if last := l.after(each, time); last > s.last {
					s.last = last
				}
			}
			if next := l.after(each+1, time); next <= l.until {
				if next < s.next {
					s.next = next
				}
				if l.free <= horizon {
					busy += l.slots
				}
			}
		}
		if busy > 0 {
			s.rate += float64(busy) / time
		}
	}
	return s
}

// earliestEnd is the least horizon with room for the tasks. It takes Newton's
// steps, halves the range when they stall, and moves each side of the range to
// the nearest end of a task, so that the two meet exactly.
func (r *timeline) earliestEnd(b *bag, tasks int, pools []int) float64 {
	const trustedSteps = 4
	low, high := r.capacityBy(b, tasks, pools, -1).next, math.Inf(1)
	for step, guess := 0, low; low < high; step++ {
		s := r.capacityBy(b, tasks, pools, guess)
		if s.room >= tasks {
			high = s.last
		} else {
			low = max(s.next, math.Nextafter(guess, high))
		}
		guess = max(low, guess+float64(tasks-s.room)/s.rate)
		switch stalled := step >= trustedSteps && step%2 == 0; {
		case math.IsInf(high, 1) && stalled:
			guess = 2 * low
		case stalled || !(guess < high):
			guess = low + (high-low)/2
		}
		if !(guess < high) {
			guess = low
		}
	}
	return high
}

// fill gives the pools what they can end when it is due, and returns the number of tasks left.
func (r *timeline) fill(b *bag, tasks int, pools []int, c choice) int {
	if c.narrow || r.capacityBy(b, tasks, pools, c.due).room < tasks {
		return r.pack(b, tasks, pools, c.due)
	}
	r.spread(b, tasks, pools)
	return 0
}
