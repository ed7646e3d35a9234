package ga

import "math"

// A scoring is how a rule sees one kind on every pool.
type scoring struct {
	*planner
	kind   int
	lead   int
	scales []float64 // by pool; nil is 1 for all, and +Inf bars a pool
}

func (s *scoring) measure(pool int) (m measure, open bool) {
	m = measure{time: s.time(s.kind, pool), lead: s.lead, scale: 1}
	if s.scales != nil {
		m.scale = s.scales[pool]
	}
	return m, m.time <= maxAmount && m.scale <= maxAmount
}

// leastScoreFirst has the effect of sending the tasks, one by one, where they score least.
func (p *planner) leastScoreFirst(kind, tasks, lead int, scales []float64) {
	if tasks == 0 {
		return
	}
	s := &scoring{p, kind, lead, scales}
	if tasks == 1 {
		pool, _ := s.least(1)
		p.place(kind, pool, 1)
		return
	}
	last := s.lastScore(tasks)
	before := justBefore(last)
	sooner, _ := s.tally(before, tasks)
	tied := tasks - sooner.tasks
	for pool := range p.Pools {
		if m, open := s.measure(pool); open {
			sure := m.tally(p.timelines[pool].lanes, before, tasks).tasks
			share := m.tally(p.timelines[pool].lanes, last, sure+tied).tasks
			tied -= share - sure
			p.place(kind, pool, share)
		}
	}
}

// least is the first of the pools whose first slot scores least for its nth task, and that score.
func (s *scoring) least(n int) (pool int, least float64) {
	least = math.Inf(1)
	for i, free := range s.free {
		if m, open := s.measure(i); open && m.score(free, n) < least {
			pool, least = i, m.score(free, n)
		}
	}
	return pool, least
}

// lastScore is exactly the least score within which all the tasks fit. It goes by
// Newton's method and now and then bisects, moving each end to a score that occurs.
func (s *scoring) lastScore(tasks int) float64 {
	const plenty = 2 * maxCount
	_, low := s.least(1)
	_, high := s.least(tasks)
	for try, limit := 1, low; low < high; try++ {
		limit = min(max(limit, low), justBefore(high))
		t, rate := s.tally(limit, plenty)
		switch {
		case t.tasks < tasks:
			low = t.above
		case t.tasks < plenty:
			high = t.below
		default:
			high = limit
		}
		limit += float64(tasks-t.tasks) / rate
		if try%5 == 0 || math.IsNaN(limit) {
			limit = (low + high) / 2
		}
	}
	return high
}

// tally counts over all the pools, and stops at most. The count grows with the limit at about the rate.
func (s *scoring) tally(limit float64, most int) (sum tally, rate float64) {
	sum.above = math.Inf(1)
	for pool := 0; pool < len(s.Pools) && sum.tasks < most; pool++ {
		if m, open := s.measure(pool); open {
			t := m.tally(s.timelines[pool].lanes, limit, most-sum.tasks)
			sum.tasks, sum.below, sum.above = sum.tasks+t.tasks, max(sum.below, t.below), min(sum.above, t.above)
			rate += t.slots / (m.time * m.scale)
		}
	}
	return sum, rate
}
