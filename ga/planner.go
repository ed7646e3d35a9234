package ga

import (
	"cmp"
	"math"
	"slices"
)

const (
	// fewKinds is the most kinds for which work that sorts every kind's pools is worth its time.
	fewKinds = 64
	// hugeKinds is the number of kinds past which their times are far too many for the processor's
	// caches, so that every pass over them counts.
	hugeKinds = 50_000
	// heavyCells is the number of times, kinds x pools, from which one placement is slow to make.
	heavyCells = 1000
)

// A planner holds one problem and the scratch space for one thread's work on it.
type planner struct {
	Problem
	goal     Goal
	overhead float64 // see Goal.fitness
	wanted   []int   // the kinds that have tasks
	tasks    int

	timelines []timeline // by pool
	free      []float64  // by pool, when its first slot is free; +Inf if it has none
	steps     []step     // since begin
	links     []link     // of the timeline whose lanes are being listed
}

func newPlanner(problem Problem, goal Goal) *planner {
	p := &planner{Problem: problem, goal: goal, wanted: make([]int, 0, len(problem.Kinds))}
	for i, kind := range p.Kinds {
		if kind.Tasks > 0 {
			p.wanted = append(p.wanted, i)
			p.tasks += kind.Tasks
		}
	}
	return p.fork()
}

// fork gives a planner of the same problem, for another thread.
func (p *planner) fork() *planner {
	forked := &planner{Problem: p.Problem, goal: p.goal, overhead: p.overhead, wanted: p.wanted, tasks: p.tasks}
	forked.timelines, forked.free = make([]timeline, len(p.Pools)), make([]float64, len(p.Pools))
	for i, pool := range p.Pools {
		forked.timelines[i] = newTimeline(pool)
	}
	return forked
}

func (p *planner) isHuge() bool { return len(p.wanted) > hugeKinds }

func (p *planner) time(kind, pool int) float64 { return p.Kinds[kind].Times[pool] }

// price is the running cost of one task.
func (p *planner) price(kind, pool int) float64 { return p.time(kind, pool) * p.Pools[pool].Price }

func (p *planner) runs(kind, pool int) bool {
	return p.time(kind, pool) <= maxAmount && len(p.timelines[pool].idle) > 0
}

// hosts lists the pools that can run the kind.
func (p *planner) hosts(kind int) []int {
	hosts := make([]int, 0, len(p.Pools))
	for pool := range p.Pools {
		if p.runs(kind, pool) {
			hosts = append(hosts, pool)
		}
	}
	return hosts
}

// quickest lists the pools that can run the kind, from its least time up.
func (p *planner) quickest(kind int) []int {
	return sortedBy(p.hosts(kind), func(pool int) float64 { return p.time(kind, pool) })
}

// leastBy is the first pool with the least time x weight for the kind, and that product.
func (p *planner) leastBy(kind int, weights []float64) (pool int, least float64) {
	least, weights = math.Inf(1), weights[:len(p.Kinds[kind].Times)]
	for i, time := range p.Kinds[kind].Times {
		// Where a kind cannot run the product is +Inf or NaN, and never less.
		if weighed := time * weights[i]; weighed < least {
			pool, least = i, weighed
		}
	}
	return pool, least
}

// weights gives a weight to each pool, and +Inf to those without slots.
func (p *planner) weights(of func(pool int) float64) []float64 {
	weights := make([]float64, len(p.Pools))
	for pool := range weights {
		weights[pool] = math.Inf(1)
		if len(p.timelines[pool].idle) > 0 {
			weights[pool] = of(pool)
		}
	}
	return weights
}

func (p *planner) poolPrice(pool int) float64 { return p.Pools[pool].Price }

func (p *planner) fitness(placed *placement) float64 {
	return p.goal.fitness(placed.outcome, p.overhead)
}

// fittest returns the best of the placements, and of equals the first.
func (p *planner) fittest(placements ...*placement) *placement {
	return slices.MinFunc(placements, func(a, b *placement) int { return cmp.Compare(p.fitness(a), p.fitness(b)) })
}

// sortedBy returns a copy in rising order of key. Ties keep their order.
func sortedBy[T any](items []T, key func(T) float64) []T {
	type keyed struct {
		key float64
		at  int
	}
	keys := make([]keyed, len(items))
	for at, item := range items {
		keys[at] = keyed{key(item), at}
	}
	slices.SortFunc(keys, func(a, b keyed) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return a.at - b.at
	})
	sorted := make([]T, len(items))
	for i, k := range keys {
		sorted[i] = items[k.at]
	}
	return sorted
}
