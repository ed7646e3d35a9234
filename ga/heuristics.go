package ga

import "math"

// inOrder places each kind in turn by a rule.
func (p *planner) inOrder(kinds []int, rule func(kind, tasks int)) *placement {
	p.begin()
	for _, kind := range kinds {
		rule(kind, p.Kinds[kind].Tasks)
	}
	return p.finish()
}

func (p *planner) met() *placement {
	alike := p.weights(func(int) float64 { return 1 })
	return p.inOrder(p.wanted, func(kind, tasks int) {
		pool, _ := p.leastBy(kind, alike)
		p.place(kind, pool, tasks)
	})
}

func (p *planner) mct() *placement { return p.inOrder(p.wanted, p.endFirst) }

// mect needs only two steps for a kind. The first fills the gaps before the
// last slot is free. If tasks are left, the next goes where it ends first, which
// opens no new gap, and so do all the others.
func (p *planner) mect() *placement {
	alike := p.weights(func(int) float64 { return 1 })
	return p.inOrder(p.wanted, func(kind, tasks int) {
		horizon := justBefore(p.lastFree())
		if tasks > 1 && p.room(kind, tasks, horizon) < tasks {
			p.endFirst(kind, tasks)
		} else {
			p.endFirst(kind, p.fillBy(kind, tasks, alike, horizon))
		}
	})
}

func (p *planner) olb() *placement {
	return p.inOrder(p.wanted, func(kind, tasks int) { p.leastScoreFirst(kind, tasks, 1, nil) })
}

// memoryQoS raises each end by the share of the pool's memory that would be in
// use if the kind ran on all the slots that it could fill.
func (p *planner) memoryQoS() *placement {
	slots := p.weights(func(pool int) (slots float64) {
		for _, group := range p.Pools[pool].Slots {
			slots += float64(group.Count)
		}
		return slots
	})
	scales := make([]float64, len(p.Pools))
	return p.inOrder(p.wanted, func(kind, tasks int) {
		for i, pool := range p.Pools {
			scales[i] = 1
			if pool.Memory > 0 {
				scales[i] += min(1, (pool.MemoryUsed+p.Kinds[kind].Memory*min(slots[i], float64(tasks)))/pool.Memory)
			}
		}
		p.leastScoreFirst(kind, tasks, 0, scales)
	})
}

func (p *planner) heft() *placement {
	return p.inOrder(sortedBy(p.wanted, func(kind int) float64 {
		sum, hosts := 0.0, 0.0
		for pool, time := range p.Kinds[kind].Times {
			if p.runs(kind, pool) {
				sum, hosts = sum+time, hosts+1
			}
		}
		return -sum / hosts
	}), p.endFirst)
}

// endFirst has the effect of sending the tasks, one by one, where they would end first.
func (p *planner) endFirst(kind, tasks int) {
	if tasks == 1 {
		pool, _ := p.soonest(kind)
		p.place(kind, pool, 1)
	} else {
		p.leastScoreFirst(kind, tasks, 0, nil)
	}
}

// soonest is the first of the pools where one more task would end first, and that end.
func (p *planner) soonest(kind int) (pool int, end float64) {
	end = math.Inf(1)
	for i, time := range p.Kinds[kind].Times {
		if p.free[i]+time < end {
			pool, end = i, p.free[i]+time
		}
	}
	return pool, end
}

// fillBy fills the pools up to the horizon from the least time x weight up, and returns the tasks left.
func (p *planner) fillBy(kind, tasks int, weights []float64, horizon float64) int {
	for tasks > 0 {
		pool, least := -1, math.Inf(1)
		for i, time := range p.Kinds[kind].Times {
			if time*weights[i] < least && p.free[i]+time <= horizon {
				pool, least = i, time*weights[i]
			}
		}
		if pool < 0 {
			break
		}
		tasks = p.fillInOrder(kind, tasks, []int{pool}, horizon)
	}
	return tasks
}

// fillInOrder gives each pool in turn all the tasks that it can end by the horizon, and returns those left.
func (p *planner) fillInOrder(kind, tasks int, pools []int, horizon float64) int {
	for _, pool := range pools {
		share := p.timelines[pool].room(p.time(kind, pool), horizon, tasks)
		p.place(kind, pool, share)
		tasks -= share
		if tasks == 0 {
			break
		}
	}
	return tasks
}

// room is how many of the tasks the timelines can end by the horizon.
func (p *planner) room(kind, tasks int, horizon float64) int {
	left := tasks
	for pool := 0; pool < len(p.Pools) && left > 0; pool++ {
		if p.runs(kind, pool) {
			left -= p.timelines[pool].room(p.time(kind, pool), horizon, left)
		}
	}
	return tasks - left
}

// lastFree is when the last slot of all is free.
func (p *planner) lastFree() float64 {
	last := 0.0
	for i := range p.timelines {
		if lanes := p.timelines[i].lanes; len(lanes) > 0 && lanes[len(lanes)-1].end > last {
			last = lanes[len(lanes)-1].end
		}
	}
	return last
}

func justBefore(time float64) float64 { return math.Nextafter(time, math.Inf(-1)) }
