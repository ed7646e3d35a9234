package ga

import (
	"math"
	"slices"
	"sort"
)

// A timeline is one pool's slots while tasks are laid on them. Slots that have got
// the same work form one lane, and each kind splits off at most two more.
type timeline struct {
	pool  Pool
	idle  []lane
	lanes []lane  // in order of end
	links *[]link // nil unless the caller wants to know each lane's tasks
	busy  float64 // the summed time of all tasks
}

type lane struct {
	end   float64 // when each slot could start another task
	slots int
	group int32
	last  int32 // the newest link, counted from 1; 0 while the lane is unused
}

// A link is a batch on each slot of a lane. Lanes that split share their earlier links.
type link struct {
	Batch
	previous int32
}

func newTimeline(pool Pool) timeline {
	r := timeline{pool: pool}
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

func (r *timeline) hasOneSlot() bool { return len(r.idle) == 1 && r.idle[0].slots == 1 }

func (r *timeline) clear() {
	r.lanes = append(r.lanes[:0], r.idle...)
	r.busy = 0
}

// sort restores the order of the lanes, which are few and nearly in order.
func (r *timeline) sort() {
	lanes := r.lanes
	for i := 1; i < len(lanes); i++ {
		moved, at := lanes[i], i
		for ; at > 0 && lanes[at-1].end > moved.end; at-- {
			lanes[at] = lanes[at-1]
		}
		lanes[at] = moved
	}
}

// free is when the first slot could start another task.
func (r *timeline) free() float64 {
	if len(r.lanes) == 0 {
		return math.Inf(1)
	}
	return r.lanes[0].end
}

// room is how many more tasks the timeline can end by the horizon, up to most.
func (r *timeline) room(time, horizon float64, most int) int {
	return byEndOf(time).tally(r.lanes, horizon, most).tasks
}

// link gives a lane's newest link after a batch. Without links, it only marks the lane as used.
func (r *timeline) link(b Batch, previous int32) int32 {
	if r.links == nil {
		return 1
	}
	*r.links = append(*r.links, link{b, previous})
	return int32(len(*r.links))
}

// give adds each tasks to so many slots of lane i, and splits off the rest of
// the lane at the end of the list. It returns the number of tasks given.
func (r *timeline) give(i, slots, kind, each int, time float64) int {
	if slots == 0 || each == 0 {
		return 0
	}
	if rest := r.lanes[i]; slots < rest.slots {
		rest.slots -= slots
		r.lanes = append(r.lanes, rest)
	}
	l := &r.lanes[i]
	l.slots, l.last = slots, r.link(Batch{kind, each}, l.last)
	l.end += float64(each) * time
	r.busy += float64(slots*each) * time
	return slots * each
}

// spread has the effect of giving the tasks, one by one, to the slot that is free first. It fills
// the lanes to a common level (water-filling), and then hands out the remaining tasks.
func (r *timeline) spread(kind, tasks int, time float64) {
	if time == 0 {
		r.give(0, 1, kind, tasks, time)
		return
	}
	if tasks <= r.lanes[0].slots {
		r.giveOneEach(kind, tasks, time)
		return
	}
	floor := r.lanes[0].end
	depth, reached := r.waterLine(float64(tasks) * time)
	for i, l := range r.lanes[:reached] {
		each := int(min(max(0, depth-(l.end-floor))/time, float64(tasks)))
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

// giveOneEach is spread for tasks that fit side by side on the first lane. It is quick however many lanes there are.
func (r *timeline) giveOneEach(kind, tasks int, time float64) {
	taken := r.lanes[0]
	r.busy += float64(tasks) * time
	taken.end, taken.slots, taken.last = taken.end+time, tasks, r.link(Batch{kind, 1}, taken.last)
	at := sort.Search(len(r.lanes), func(i int) bool { return r.lanes[i].end > taken.end })
	r.lanes[0].slots -= tasks
	if r.lanes[0].slots > 0 {
		r.lanes = slices.Insert(r.lanes, at, taken)
		return
	}
	copy(r.lanes, r.lanes[1:at])
	r.lanes[at-1] = taken
}

// waterLine is how far above the first lane's end the work would rise if it
// could be cut anywhere, and how many lanes it would reach.
func (r *timeline) waterLine(work float64) (depth float64, reached int) {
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
func (r *timeline) pack(kind, tasks int, time, horizon float64) bool {
	for _, used := range [...]bool{true, false} {
		for i := 0; i < len(r.lanes) && tasks > 0; i++ {
			if l := r.lanes[i]; (l.last != 0) == used {
				if each := byEndOf(time).fits(l.end, horizon, tasks); each > 0 {
					tasks -= r.give(i, min(l.slots, tasks/each), kind, each, time)
				}
			}
		}
	}
	r.sort()
	return tasks == 0
}

func (r *timeline) outcome() outcome {
	end, startups := 0.0, 0.0
	for _, l := range r.lanes {
		if l.last != 0 {
			end = max(end, l.end)
			startups += float64(l.slots) * r.pool.Slots[l.group].Startup
		}
	}
	return outcome{end: end, running: r.pool.Price * r.busy, cost: r.pool.Price * (r.busy + startups)}
}

// usedLanes lists the lanes that have tasks. It needs the links.
func (r *timeline) usedLanes() []Lane {
	var lanes []Lane
	links := *r.links
	all := make([]Batch, 0, len(links))
	for _, l := range r.lanes {
		first := len(all)
		for at := l.last; at != 0; at = links[at-1].previous {
			all = append(all, links[at-1].Batch)
		}
		if len(all) > first {
			lanes = append(lanes, Lane{Group: int(l.group), Slots: l.slots, Batches: slices.Clip(all[first:]), End: l.end})
		}
	}
	return lanes
}

// capacity is the work that the empty timeline could end by the horizon, if tasks could be cut anywhere.
func (r *timeline) capacity(horizon float64) float64 {
	work := 0.0
	for _, l := range r.idle {
		work += float64(l.slots) * max(0, horizon-l.end)
	}
	return work
}
