package ga

import "math"

func (p *planner) met() *placement {
	return p.build(p.wanted, func(kind int, place func(pool, tasks int)) {
		place(p.quickest(kind)[0], p.Kinds[kind].Tasks)
	})
}

func (p *planner) mct() *placement { return p.build(p.wanted, p.endFirst) }

// mect needs only two steps for a kind. The first fills the gaps before the
// last slot is free. If tasks are left, the next goes where it ends first, which
// opens no new gap, and so do all the others.
func (p *planner) mect() *placement {
	return p.build(p.wanted, func(kind int, place func(pool, tasks int)) {
		tasks := p.Kinds[kind].Tasks
		horizon := justBefore(p.lastFree())
		if p.room(kind, horizon) < tasks {
			p.endFirst(kind, place)
			return
		}
		p.fillInOrder(kind, p.quickest(kind), horizon, place)
	})
}

// endFirst has the effect of sending the tasks, one by one, where they would end first.
func (p *planner) endFirst(kind int, place func(pool, tasks int)) {
	end := p.earliestEnd(kind)
	before, tasks := justBefore(end), p.Kinds[kind].Tasks
	tied := tasks - p.room(kind, before)
	for _, pool := range p.hosts[kind] {
		r, time := &p.racks[pool], p.time(kind, pool)
		sure := r.room(time, before, tasks)
		share := r.room(time, end, sure+tied)
		tied -= share - sure
		place(pool, share)
	}
}

// fillInOrder gives each pool in turn all the tasks that it can end by the horizon.
func (p *planner) fillInOrder(kind int, pools []int, horizon float64, place func(pool, tasks int)) {
	left := p.Kinds[kind].Tasks
	for _, pool := range pools {
		share := p.racks[pool].room(p.time(kind, pool), horizon, left)
		place(pool, share)
		if left -= share; left == 0 {
			return
		}
	}
}

// room is how many of the kind's tasks the racks can end by the horizon.
func (p *planner) room(kind int, horizon float64) int {
	left := p.Kinds[kind].Tasks
	for _, pool := range p.hosts[kind] {
		if left -= p.racks[pool].room(p.time(kind, pool), horizon, left); left == 0 {
			break
		}
	}
	return p.Kinds[kind].Tasks - left
}

// earliestEnd is exactly the least horizon with room for all the kind's tasks.
// It bisects the bits of the float, whose order is that of the numbers.
func (p *planner) earliestEnd(kind int) float64 {
	tasks := p.Kinds[kind].Tasks
	first, serial := math.Inf(1), math.Inf(1)
	for _, pool := range p.hosts[kind] {
		free, time := p.racks[pool].lanes[0].end, p.time(kind, pool)
		first, serial = min(first, free+time), min(serial, free+float64(tasks)*time)
	}
	low, high := math.Float64bits(first), math.Float64bits(serial)
	for low < high {
		if middle := low + (high-low)/2; p.room(kind, math.Float64frombits(middle)) == tasks {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return math.Float64frombits(high)
}

// lastFree is when the last slot of all is free.
func (p *planner) lastFree() float64 {
	last := 0.0
	for i := range p.racks {
		if lanes := p.racks[i].lanes; len(lanes) > 0 {
			last = max(last, lanes[len(lanes)-1].end)
		}
	}
	return last
}

func justBefore(time float64) float64 { return math.Nextafter(time, math.Inf(-1)) }
