package ga

import (
	"math"
	"slices"
)

const (
	// exactTasks is the most tasks that the quadratic heuristics take one by one.
	// Past it they take like tasks in batches, and no longer seed the GA.
	exactTasks = 5000
	// maxRoundKinds is the most kinds that they accept.
	maxRoundKinds = 20_000
)

// A claim is a kind's bid for its best pool, in a heuristic that looks at every kind in each round.
type claim struct {
	kind, left int
	pool       int
	end        float64 // of one more task there
	loss       float64 // how much later it would end on the second best
}

func (p *planner) claims() []claim {
	p.begin()
	claims := make([]claim, len(p.wanted))
	for i, kind := range p.wanted {
		claims[i] = claim{kind: kind, left: p.Kinds[kind].Tasks}
		claims[i].pool, claims[i].end = p.soonest(kind)
	}
	return claims
}

// repeats is how many rounds in a row the claim would be the same, which is until its pool's first
// lane is full.
func (p *planner) repeats(c *claim) int {
	if p.time(c.kind, c.pool) == 0 {
		return c.left
	}
	return min(c.left, max(p.timelines[c.pool].lanes[0].slots, p.leastBatch(c.kind)))
}

// leastBatch keeps the rounds few when the tasks are many.
func (p *planner) leastBatch(kind int) int {
	const rounds = 256
	if p.tasks <= exactTasks {
		return 1
	}
	return 1 + p.Kinds[kind].Tasks/max(1, rounds/len(p.wanted))
}

// byEarliestEnd is Min-min when sign is 1 and Max-min when it is -1. It returns nil if it is stopped.
func (p *planner) byEarliestEnd(sign float64, stop func() bool) *placement {
	for claims := p.claims(); len(claims) > 0; {
		if stop() {
			return nil
		}
		next := 0
		for i := range claims {
			c := &claims[i]
			if p.free[c.pool]+p.time(c.kind, c.pool) != c.end {
				c.pool, c.end = p.soonest(c.kind)
			}
			if sign*c.end < sign*claims[next].end {
				next = i
			}
		}
		c := &claims[next]
		tasks := p.repeats(c)
		p.place(c.kind, c.pool, tasks)
		c.left -= tasks
		if c.left == 0 {
			claims = slices.Delete(claims, next, next+1)
		}
	}
	return p.finish()
}

// sufferage returns nil if it is stopped.
func (p *planner) sufferage(stop func() bool) *placement {
	winners := make([]*claim, len(p.Pools))
	for claims := p.claims(); len(claims) > 0; {
		if stop() {
			return nil
		}
		clear(winners)
		for i := range claims {
			c := &claims[i]
			p.bid(c)
			if winners[c.pool] == nil || c.loss > winners[c.pool].loss {
				winners[c.pool] = c
			}
		}
		passes := math.MaxInt
		for _, c := range winners {
			if c != nil {
				passes = min(passes, p.repeats(c))
			}
		}
		for pool, c := range winners {
			if c != nil {
				tasks := min(max(passes, p.leastBatch(c.kind)), c.left)
				p.place(c.kind, pool, tasks)
				c.left -= tasks
			}
		}
		claims = slices.DeleteFunc(claims, func(c claim) bool { return c.left == 0 })
	}
	return p.finish()
}

func (p *planner) bid(c *claim) {
	pool, first, second := 0, math.Inf(1), math.Inf(1)
	for i, time := range p.Kinds[c.kind].Times {
		if end := p.free[i] + time; end < first {
			pool, first, second = i, end, first
		} else if end < second {
			second = end
		}
	}
	c.pool, c.end, c.loss = pool, first, second-first
}
