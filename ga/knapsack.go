package ga

import (
	"math"

	"github.com/gridbroker/gridbroker/ga/internal/ranking"
)

// A knapsack proves that tasks cannot fit when a slot holds only a few. Give each
// kind a value: if all the slots, each filled as well as whole tasks allow, hold
// less value than the tasks have, no plan ends by the horizon.
type knapsack struct {
	*planner
	values []float64 // by kind
	supply []float64 // by kind, the tasks in the best filling of all the slots

	// The search for one slot's best filling.
	pool        int
	order       []int // the kinds that it can run, by falling value for their time
	taken, best []int // by kind
	most        float64
	tries       int
}

// packedEnd raises a lower bound on the end with the knapsack proof. found is the end of a known
// plan. The proof is skipped if the bound is already close, or if the problem is too large.
func (p *planner) packedEnd(bound, found float64, t *pricing) float64 {
	const near, mostWork, bisections = 0.02, 400, 5
	groups := 0
	for pool := range p.timelines {
		groups += len(p.timelines[pool].idle)
	}
	if t == nil || found <= bound*(1+near) || groups*len(p.wanted) > mostWork {
		return bound
	}
	kinds := len(p.Kinds)
	k := knapsack{planner: p, values: make([]float64, kinds), supply: make([]float64, kinds), taken: make([]int, kinds), best: make([]int, kinds)}
	for _, kind := range p.wanted {
		_, k.values[kind] = p.leastBy(kind, t.weights)
	}
	high, horizon := found, found*(1-10*roundingMargin)
	for try := 0; try < bisections && high > bound*(1+near/4); try++ {
		if k.overflows(horizon) {
			bound = horizon
		} else {
			high = horizon
		}
		horizon = (bound + high) / 2
	}
	return bound
}

// overflows looks for a proof, by raising the values of the kinds that the slots leave over.
func (k *knapsack) overflows(horizon float64) bool {
	for step := 0.4; step > 0.01; step *= 0.85 {
		held, wanted := k.fill(horizon), 0.0
		for _, kind := range k.wanted {
			wanted += float64(k.Kinds[kind].Tasks) * k.values[kind]
		}
		if wanted*(1-roundingMargin) > held {
			return true
		}
		for _, kind := range k.wanted {
			tasks := float64(k.Kinds[kind].Tasks)
			k.values[kind] *= 1 + step*(tasks-k.supply[kind])/max(tasks, k.supply[kind])
		}
	}
	return false
}

// fill gives no less than the most value that the slots can hold by the horizon.
func (k *knapsack) fill(horizon float64) (held float64) {
	clear(k.supply)
	for k.pool = range k.timelines {
		k.order = k.order[:0]
		for _, kind := range k.wanted {
			if k.runs(kind, k.pool) && k.values[kind] > 0 {
				k.order = append(k.order, kind)
			}
		}
		k.order = sortedBy(k.order, func(kind int) float64 { return -k.rate(kind) })
		for _, l := range k.timelines[k.pool].idle {
			room := horizon*(1+ranking.Rounding) - l.end
			if room < 0 || len(k.order) == 0 {
				continue
			}
			const mostTries = 100
			clear(k.best)
			k.most, k.tries = 0, mostTries
			k.search(0, room, 0)
			if k.tries < 0 {
				k.most = math.Inf(1)
				if rate := k.rate(k.order[0]); rate < k.most {
					k.most = room * rate
				}
			}
			held += float64(l.slots) * k.most
			for _, kind := range k.order {
				k.supply[kind] += float64(l.slots) * float64(k.best[kind])
			}
		}
	}
	return held
}

func (k *knapsack) rate(kind int) float64 { return k.values[kind] / k.time(kind, k.pool) }

// search is branch and bound over the kinds from the nth on. It reports false
// if even their best rate could not beat the best filling.
func (k *knapsack) search(n int, room, value float64) (promising bool) {
	k.tries--
	if value > k.most {
		k.most = value
		copy(k.best, k.taken)
	}
	if n == len(k.order) || k.tries < 0 || value+room*k.rate(k.order[n]) <= k.most {
		return false
	}
	kind := k.order[n]
	time, tasks := k.time(kind, k.pool), k.Kinds[kind].Tasks
	fits := byEndOf(time).fits(0, room, tasks)
	// Each task fewer can only lower what the rest promises.
	for k.taken[kind] = fits; k.taken[kind] >= 0; k.taken[kind]-- {
		taken := float64(k.taken[kind])
		if !k.search(n+1, room-taken*time, value+taken*k.values[kind]) {
			break
		}
	}
	k.taken[kind] = 0
	return true
}
