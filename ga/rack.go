package ga

import "slices"

// A rack is one pool's slots while tasks are laid on them. Slots that have got
// the same work form one lane, and each kind splits off at most two more.
type rack struct {
	pool    Pool
	idle    []lane
	lanes   []lane // in order of end
	batches []batch
	busy    float64 // the summed time of all tasks
}

type lane struct {
	end   float64 // when each slot could start another task
	slots int
	group int32
	last  int32 // the newest batch, counted from 1; 0 while the lane is unused
}

// A batch is like tasks on each slot of a lane. Lanes that split share their earlier batches.
type batch struct {
	kind, count int
	previous    int32
}

func newRack(pool Pool) rack {
	r := rack{pool: pool}
	for i, group := range pool.Slots {
		if group.Count > 0 {
			r.idle = append(r.idle, lane{end: group.Ready + group.Startup, slots: group.Count, group: int32(i)})
		}
	}
	slices.SortStableFunc(r.idle, byEnd)
	return r
}

func byEnd(a, b lane) int {
	switch {
	case a.end < b.end:
		return -1
	case a.end > b.end:
		return 1
	}
	return 0
}

func (r *rack) clear() {
	r.lanes = append(r.lanes[:0], r.idle...)
	r.batches = r.batches[:0]
	r.busy = 0
}

// sort restores the order of the lanes, which are few and nearly in order.
func (r *rack) sort() {
	lanes := r.lanes
	for i := 1; i < len(lanes); i++ {
		moved, at := lanes[i], i
		for ; at > 0 && lanes[at-1].end > moved.end; at-- {
			lanes[at] = lanes[at-1]
		}
		lanes[at] = moved
	}
}

// fits is how many more tasks each slot can end by the horizon, up to most.
func (l lane) fits(time, horizon float64, most int) int {
	if l.end+time > horizon {
		return 0
	}
	if l.end+float64(most)*time <= horizon {
		return most
	}
	count := int((horizon - l.end) / time)
	// The division may round across a whole number.
	if l.end+float64(count)*time > horizon {
		return count - 1
	}
	if l.end+float64(count+1)*time <= horizon {
		return count + 1
	}
	return count
}

// room is how many more tasks the rack can end by the horizon, up to most.
func (r *rack) room(time, horizon float64, most int) int {
	room := 0
	for _, l := range r.lanes {
		each := l.fits(time, horizon, most)
		if room += each * l.slots; each == 0 || room >= most {
			break
		}
	}
	return min(room, most)
}

// give adds each tasks to so many slots of lane i, and splits off the rest of
// the lane at the end of the list. It returns the number of tasks given.
func (r *rack) give(i, slots, kind, each int, time float64) int {
	if slots == 0 || each == 0 {
		return 0
	}
	if rest := r.lanes[i]; slots < rest.slots {
		rest.slots -= slots
		r.lanes = append(r.lanes, rest)
	}
	l := &r.lanes[i]
	r.batches = append(r.batches, batch{kind: kind, count: each, previous: l.last})
	l.slots, l.last = slots, int32(len(r.batches))
	l.end += float64(each) * time
	r.busy += float64(slots*each) * time
	return slots * each
}

// spread has the effect of giving the tasks, one by one, to the slot that is
// free first. It pours them in like water, and then deals out the remainder.
func (r *rack) spread(kind, tasks int, time float64) {
	if time == 0 {
		r.give(0, 1, kind, tasks, time)
		return
	}
	floor := r.lanes[0].end
	depth, reached := r.waterLine(float64(tasks) * time)
	for i, l := range r.lanes[:reached] {
		each := int(max(0, depth-(l.end-floor)) / time)
		if each*l.slots > tasks {
			each = tasks / l.slots
		}
		tasks -= r.give(i, l.slots, kind, each, time)
	}
	r.sort()
	for tasks > 0 {
		for i := 0; i < reached && tasks > 0; i++ {
			tasks -= r.give(i, min(r.lanes[i].slots, tasks), kind, 1, time)
		}
		r.sort()
	}
}

// waterLine is how far above the first lane's end the work would rise if it
// could be cut anywhere, and how many lanes it would reach.
func (r *rack) waterLine(work float64) (depth float64, reached int) {
	slots := 0.0
	for _, l := range r.lanes {
		height := l.end - r.lanes[0].end
		if reached > 0 && height*slots >= work {
			break
		}
		work += float64(l.slots) * height
		slots += float64(l.slots)
		reached++
	}
	return work / slots, reached
}

// pack fills slot after slot up to the horizon, the used ones first, so that it
// starts few. It reports whether all the tasks fitted.
func (r *rack) pack(kind, tasks int, time, horizon float64) bool {
	for _, used := range [...]bool{true, false} {
		for i := 0; i < len(r.lanes) && tasks > 0; i++ {
			if l := r.lanes[i]; (l.last != 0) == used {
				if each := l.fits(time, horizon, tasks); each > 0 {
					tasks -= r.give(i, min(l.slots, tasks/each), kind, each, time)
				}
			}
		}
	}
	r.sort()
	return tasks == 0
}

func (r *rack) outcome() outcome {
	end, startups := 0.0, 0.0
	for _, l := range r.lanes {
		if l.last != 0 {
			end = max(end, l.end)
			startups += float64(l.slots) * r.pool.Slots[l.group].Startup
		}
	}
	return outcome{end: end, running: r.pool.Price * r.busy, cost: r.pool.Price * (r.busy + startups)}
}

// usedLanes lists the lanes that have tasks, by group, the latest to end first.
func (r *rack) usedLanes(kinds int) []Lane {
	var lanes []Lane
	for _, l := range slices.Backward(r.lanes) {
		if l.last == 0 {
			continue
		}
		counts := make([]int, kinds)
		for at := l.last; at != 0; at = r.batches[at-1].previous {
			counts[r.batches[at-1].kind] += r.batches[at-1].count
		}
		lanes = append(lanes, Lane{Group: int(l.group), Slots: l.slots, Counts: counts, End: l.end})
	}
	slices.SortStableFunc(lanes, func(a, b Lane) int { return a.Group - b.Group })
	return lanes
}

// couldEndBy says whether the work would fit by the horizon if it could be cut anywhere.
func (r *rack) couldEndBy(horizon float64) bool {
	room := 0.0
	for _, l := range r.idle {
		room += float64(l.slots) * max(0, horizon-l.end)
	}
	return within(r.busy, room)
}
