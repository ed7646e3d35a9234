package ga

import (
	"math"

	"github.com/gridbroker/gridbroker/ga/internal/ranking"
	"github.com/gridbroker/gridbroker/ga/internal/shadowprice"
)

// A rounder turns the solution of the relaxation, which may split tasks, into a plan of whole
// tasks.
type rounder struct {
	*planner
	stop    func() bool
	weights []float64
	shares  []step // a kind's follow each other, and the longest kinds come first
}

// newRounder shares out the tasks as the pricing has it. A pool that gets a task
// too many of one kind is the last to get one of the next.
func (p *planner) newRounder(t *pricing, stop func() bool) rounder {
	split := shadowprice.Splitter(t.weights)
	owed := make([]float64, len(p.Pools)) // the weighed time that rounding has kept from each pool
	steps, lengths := make([]step, 0, len(p.wanted)), make([]float64, len(p.Kinds))
	for _, kind := range p.wanted {
		times, tasks := p.Kinds[kind].Times, p.Kinds[kind].Tasks
		shares, left := split(times), tasks
		lengths[kind] = times[shares[0].Pool] * t.weights[shares[0].Pool]
		give := func(pool, count int) {
			if count > 0 {
				steps = append(steps, step{pool, Batch{kind, count}})
				owed[pool] -= float64(count) * lengths[kind]
				left -= count
			}
		}
		for _, share := range shares {
			owed[share.Pool] += share.Part * float64(tasks) * lengths[kind]
			give(share.Pool, min(left, int(share.Part*float64(tasks))))
		}
		for left > 0 {
			neediest := shares[0].Pool
			for _, share := range shares {
				if owed[share.Pool] > owed[neediest] {
					neediest = share.Pool
				}
			}
			give(neediest, 1)
		}
	}
	return rounder{p, stop, t.weights, sortedBy(steps, func(s step) float64 { return -lengths[s.Kind] })}
}

// by follows the shares as far as the horizon allows, and sends what is over to
// the next best pools. It returns nil if the tasks do not all fit.
func (r rounder) by(horizon float64) *placement {
	horizon *= 1 + ranking.Rounding/2
	r.begin()
	over := 0
	for i, s := range r.shares {
		over += r.fillInOrder(s.Kind, s.Count, []int{s.pool}, horizon)
		if i+1 == len(r.shares) || r.shares[i+1].Kind != s.Kind {
			over = r.fillBy(s.Kind, over, r.weights, horizon)
			if over > 0 {
				return nil
			}
		}
	}
	return r.finish()
}

// earliest looks, no earlier than least, for the first horizon at which the plan keeps the budget.
func (r rounder) earliest(least, budget float64) *placement {
	return r.bisect(least, r.by(math.Inf(1)), func(horizon float64) *placement {
		if r.stop() {
			return nil
		}
		if placed := r.by(horizon); placed != nil && ranking.Within(placed.cost, budget) {
			return placed
		}
		return nil
	})
}
