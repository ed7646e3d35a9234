package ga

import (
	"math"
	"math/rand"
	"slices"

	"github.com/MaxHalford/eaopt"
)

// A genome is the number of tasks of each kind on each pool. Its operators
// replace the placement and never change it, so clones can share one.
type genome struct {
	planner *planner
	placed  *placement
}

func (g *genome) Evaluate() (float64, error) { return g.planner.fitness(g.placed), nil }

func (g *genome) Clone() eaopt.Genome {
	clone := *g
	return &clone
}

// Crossover takes from the mate the whole placement of one kind. It leaves the
// mate alone, because eaopt would not evaluate it again.
func (g *genome) Crossover(mate eaopt.Genome, rng *rand.Rand) {
	e := g.edit(rng)
	kind := pick(rng, e.wanted)
	for pool, theirs := range mate.(*genome).placed.loads {
		if change := theirs.counts[kind] - e.loads[pool].counts[kind]; change != 0 {
			e.add(pool, kind, change)
		}
	}
	g.placed = newPlacement(e.loads)
}

// Mutate moves some like tasks to another pool. If that pool then ends too
// late it passes on as much work, either back or to a third pool, and so on.
func (g *genome) Mutate(rng *rand.Rand) {
	const longestChain = 3
	e := g.edit(rng)
	origin, kind := e.source()
	from, tasks := origin, e.amount(e.loads[origin].counts[kind])
	to := e.destination(kind, from)
	for range longestChain {
		e.move(kind, tasks, from, to)
		if from == to || to == origin || e.loads[to].end <= e.horizon {
			break
		}
		work := float64(tasks) * e.time(kind, to)
		from, kind = to, e.otherKind(to, kind)
		tasks = e.tasksWorth(work, kind, from)
		if to = origin; rng.Intn(2) == 0 || math.IsInf(e.time(kind, origin), 1) {
			to = e.destination(kind, from)
		}
	}
	g.placed = newPlacement(e.loads)
}

// An edit is one operator's work on a copy of a placement.
type edit struct {
	*planner
	rng     *rand.Rand
	loads   []load
	horizon float64 // by when the pools that change should end
	hurried bool    // the edit aims at an earlier end rather than a lower cost
}

func (g *genome) edit(rng *rand.Rand) *edit {
	e := &edit{planner: g.planner, rng: rng, loads: slices.Clone(g.placed.loads), horizon: g.placed.end}
	switch goal, now := e.goal, g.placed.outcome; {
	case goal.Objective == Time && !goal.inBudget(now):
		e.horizon = math.Inf(1)
	case goal.Objective == Time || goal.Objective == Balanced || !goal.inTime(now):
		e.hurried = rng.Intn(3) > 0
	default:
		e.hurried = rng.Intn(4) == 0
		e.horizon = goal.Deadline * (1 + rounding/2)
	}
	if e.hurried {
		e.horizon = g.placed.end * (1 - 1000*rounding)
	}
	return e
}

// source picks tasks to move: in a hurry, those of the pool that ends last.
func (e *edit) source() (pool, kind int) {
	if e.hurried {
		late := func(pool int) bool { return e.loads[pool].end > e.horizon }
		if pool, ok := sample(e.rng, len(e.loads), late); ok {
			return pool, e.otherKind(pool, -1)
		}
	}
	kind = pick(e.rng, e.wanted)
	pool, _ = sample(e.rng, len(e.loads), func(pool int) bool { return e.loads[pool].counts[kind] > 0 })
	return pool, kind
}

// otherKind picks a kind that the pool holds, and the given one only if there is no other.
func (e *edit) otherKind(pool, kind int) int {
	counts := e.loads[pool].counts
	if other, ok := sample(e.rng, len(counts), func(k int) bool { return k != kind && counts[k] > 0 }); ok {
		return other
	}
	return kind
}

// amount picks how many of the tasks to move: now and then all, else any order of magnitude.
func (e *edit) amount(tasks int) int {
	return min(tasks, int(math.Pow(float64(tasks+1), 1.2*e.rng.Float64())))
}

// tasksWorth is about how many of a pool's tasks of one kind make up the work.
func (e *edit) tasksWorth(work float64, kind, pool int) int {
	held, time := e.loads[pool].counts[kind], e.time(kind, pool)
	if work >= float64(held)*time {
		return held
	}
	return min(held, max(1, int(work/time)+e.rng.Intn(2)))
}

// destination picks the more promising of two pools. It may return from, which
// then lays out the same tasks again for the horizon.
func (e *edit) destination(kind, from int) int {
	a, b := pick(e.rng, e.hosts[kind]), pick(e.rng, e.hosts[kind])
	better := e.price(kind, b) < e.price(kind, a)
	if e.hurried {
		better = e.loads[b].end+e.time(kind, b) < e.loads[a].end+e.time(kind, a)
	}
	if a == from || (better && b != from) {
		return b
	}
	return a
}

func (e *edit) move(kind, tasks, from, to int) {
	if from == to {
		e.add(from, kind, 0)
		return
	}
	e.add(from, kind, -tasks)
	e.add(to, kind, tasks)
}

// add changes one count and lays the pool out again. Packing sometimes meets a
// horizon that spreading misses.
func (e *edit) add(pool, kind, tasks int) {
	counts := slices.Clone(e.loads[pool].counts)
	counts[kind] += tasks
	l := e.spread(pool, counts)
	if l.end > e.horizon && e.racks[pool].couldEndBy(e.horizon) {
		if packed, ok := e.pack(pool, counts, e.horizon); ok {
			l = packed
		}
	}
	e.loads[pool] = l
}

func pick(rng *rand.Rand, from []int) int { return from[rng.Intn(len(from))] }

// sample picks one of the numbers below n that qualify, all alike.
func sample(rng *rand.Rand, n int, qualifies func(int) bool) (chosen int, ok bool) {
	seen := 0
	for i := range n {
		if qualifies(i) {
			if seen++; rng.Intn(seen) == 0 {
				chosen = i
			}
		}
	}
	return chosen, seen > 0
}
