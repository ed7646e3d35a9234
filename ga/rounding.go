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
	shares  []share // a kind's follow each other, and the longest kinds come first
}

// A share is so many tasks of a kind on a pool. It has its own copy of their time there, which
// would be slow to fetch from a huge problem.
type share struct {
	kind        int
	pool, tasks int32
	time        float64
}

// newRounder shares out the tasks as the pricing has it. A pool that gets a task
// too many of one kind is the last to get one of the next.
func (p *planner) newRounder(t *pricing, stop func() bool) rounder {
	split := shadowprice.Splitter(t.weights)
	owed := make([]float64, len(p.Pools)) // the weighed time that rounding has kept from each pool
	given, lengths := make([]share, 0, len(p.wanted)), make([]float64, len(p.Kinds))
	for _, kind := range p.wanted {
		times, tasks := p.Kinds[kind].Times, p.Kinds[kind].Tasks
		shares, left := split(times), tasks
		lengths[kind] = times[shares[0].Pool] * t.weights[shares[0].Pool]
		give := func(pool, count int) {
			if count > 0 {
				given = append(given, share{kind, int32(pool), int32(count), times[pool]})
				owed[pool] -= float64(count) * lengths[kind]
				left -= count
			}
		}
		for _, s := range shares {
			owed[s.Pool] += s.Part * float64(tasks) * lengths[kind]
			give(s.Pool, min(left, int(s.Part*float64(tasks))))
		}
		for left > 0 {
			neediest := shares[0].Pool
			for _, s := range shares {
				if owed[s.Pool] > owed[neediest] {
					neediest = s.Pool
				}
			}
			give(neediest, 1)
		}
	}
	if p.isHuge() {
		return rounder{p, stop, t.weights, roughlyLongestFirst(given, lengths)}
	}
	return rounder{p, stop, t.weights, sortedBy(given, func(s share) float64 { return -lengths[s.kind] })}
}

// roughlyLongestFirst orders shares by the binary exponent of their kinds' lengths. It is a counting
// sort, which takes linear time and is near enough to the order of length when tasks are many.
func roughlyLongestFirst(shares []share, lengths []float64) []share {
	const exponents, fractionBits = 1 << 11, 52
	class := func(s share) uint64 { return ^math.Float64bits(lengths[s.kind]) >> fractionBits % exponents }
	var starts [exponents + 1]int
	for _, s := range shares {
		starts[class(s)+1]++
	}
	for i := range exponents {
		starts[i+1] += starts[i]
	}
	sorted := make([]share, len(shares))
	for _, s := range shares {
		sorted[starts[class(s)]] = s
		starts[class(s)]++
	}
	return sorted
}

// by follows the shares as far as the horizon allows, and sends what is over to
// the next best pools. It returns nil if the tasks do not all fit.
func (r rounder) by(horizon float64) *placement {
	horizon *= 1 + ranking.Rounding/2
	r.begin()
	over := 0
	for i, s := range r.shares {
		fit := r.timelines[s.pool].room(s.time, horizon, int(s.tasks))
		r.placeWithTime(s.kind, int(s.pool), fit, s.time)
		over += int(s.tasks) - fit
		if i+1 == len(r.shares) || r.shares[i+1].kind != s.kind {
			over = r.fillBy(s.kind, over, r.weights, horizon)
			if over > 0 {
				return nil
			}
		}
	}
	return r.finish()
}

// earliest looks, no earlier than least, for the first horizon at which the plan keeps the budget.
func (r rounder) earliest(least, budget float64) *placement {
	try := func(horizon float64) *placement {
		if r.stop() {
			return nil
		}
		if placed := r.by(horizon); placed != nil && ranking.Within(placed.cost, budget) {
			return placed
		}
		return nil
	}
	if r.isHuge() {
		// So many tasks nearly always fit just after the bound, and a bisection would gain little.
		for _, margin := range []float64{1.005, 1.012, 1.025} {
			if placed := try(margin * least); placed != nil {
				return placed
			}
		}
	}
	return r.bisect(least, r.by(math.Inf(1)), try)
}
