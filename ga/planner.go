package ga

import (
	"cmp"
	"slices"
)

// A planner holds one problem and the scratch space for working on it.
type planner struct {
	Problem
	goal     Goal
	overhead float64 // see Goal.fitness
	racks    []rack  // by pool
	wanted   []int   // the kinds that have tasks
	hosts    [][]int // by kind, the pools that can run it
	longest  [][]int // by pool, the kinds from the longest to the shortest
}

func newPlanner(problem Problem, goal Goal) *planner {
	p := &planner{Problem: problem, goal: goal}
	for i, kind := range p.Kinds {
		p.hosts = append(p.hosts, kind.hosts(p.Pools))
		if kind.Tasks > 0 {
			p.wanted = append(p.wanted, i)
		}
	}
	for i, pool := range p.Pools {
		p.racks = append(p.racks, newRack(pool))
		p.longest = append(p.longest, sortedBy(p.wanted, func(kind int) float64 { return -p.time(kind, i) }))
	}
	return p
}

func (p *planner) time(kind, pool int) float64 { return p.Kinds[kind].Times[pool] }

// price is the running cost of one task.
func (p *planner) price(kind, pool int) float64 { return p.time(kind, pool) * p.Pools[pool].Price }

// quickest lists the pools that can run the kind, from its least time up.
func (p *planner) quickest(kind int) []int {
	return sortedBy(p.hosts[kind], func(pool int) float64 { return p.time(kind, pool) })
}

// cheapest lists the pools that can run the kind, from its least price up.
func (p *planner) cheapest(kind int) []int {
	return sortedBy(p.quickest(kind), func(pool int) float64 { return p.price(kind, pool) })
}

// sortedBy returns a copy in rising order of key. Ties keep their order.
func sortedBy(indexes []int, key func(int) float64) []int {
	sorted := slices.Clone(indexes)
	slices.SortStableFunc(sorted, func(a, b int) int { return cmp.Compare(key(a), key(b)) })
	return sorted
}

// A load is one pool's tasks, with what it takes to lay them out again.
// Placements share the counts of their loads, so nothing may change them.
type load struct {
	counts  []int   // by kind
	order   []int   // the kinds, in the order in which they are laid
	horizon float64 // if positive, the tasks are packed up to it rather than spread
	outcome
}

// lay puts a load on the pool's rack and fills in its outcome. It fails only
// when the load cannot be packed by its horizon.
func (p *planner) lay(pool int, l load) (load, bool) {
	r := &p.racks[pool]
	r.clear()
	for _, kind := range l.order {
		switch tasks := l.counts[kind]; {
		case tasks == 0:
		case l.horizon <= 0:
			r.spread(kind, tasks, p.time(kind, pool))
		case !r.pack(kind, tasks, p.time(kind, pool), l.horizon):
			return load{}, false
		}
	}
	l.outcome = r.outcome()
	return l, true
}

// spread lays tasks over all the slots that end them sooner, the longest first.
func (p *planner) spread(pool int, counts []int) load {
	l, _ := p.lay(pool, load{counts: counts, order: p.longest[pool]})
	return l
}

// pack lays tasks on as few slots as it can by the horizon, the longest first.
func (p *planner) pack(pool int, counts []int, horizon float64) (load, bool) {
	return p.lay(pool, load{counts: counts, order: p.longest[pool], horizon: horizon})
}

// A placement is a plan in the making.
type placement struct {
	loads []load // by pool
	outcome
}

func newPlacement(loads []load) *placement {
	placed := &placement{loads: loads}
	for _, l := range loads {
		placed.end = max(placed.end, l.end)
		placed.running += l.running
		placed.cost += l.cost
	}
	return placed
}

func (p *planner) fitness(placed *placement) float64 {
	return p.goal.fitness(placed.outcome, p.overhead)
}

// fittest returns the best of the placements, and of equals the first.
func (p *planner) fittest(placements ...*placement) *placement {
	return slices.MinFunc(placements, func(a, b *placement) int { return cmp.Compare(p.fitness(a), p.fitness(b)) })
}

// A chooser shares out one kind's tasks, by calling place at most once for each pool.
type chooser func(kind int, place func(pool, tasks int))

// build places the kinds in the given order. It returns nil if choose leaves a task out.
func (p *planner) build(order []int, choose chooser) *placement {
	kinds := len(p.Kinds)
	loads, counts := make([]load, len(p.Pools)), make([]int, len(p.Pools)*kinds)
	for pool := range loads {
		p.racks[pool].clear()
		loads[pool] = load{counts: counts[pool*kinds:][:kinds], order: order}
	}
	var kind, left int
	place := func(pool, tasks int) {
		if tasks > 0 {
			p.racks[pool].spread(kind, tasks, p.time(kind, pool))
			loads[pool].counts[kind] = tasks
			left -= tasks
		}
	}
	for _, kind = range order {
		left = p.Kinds[kind].Tasks
		if choose(kind, place); left > 0 {
			return nil
		}
	}
	for pool := range loads {
		loads[pool].outcome = p.racks[pool].outcome()
	}
	return newPlacement(loads)
}

func (p *planner) plan(placed *placement) Plan {
	plan := Plan{
		Counts:   make([][]int, len(p.Kinds)),
		Lanes:    make([][]Lane, len(p.Pools)),
		Cost:     placed.cost,
		Makespan: placed.end,
		Feasible: p.goal.keptBy(placed.outcome),
	}
	for kind := range plan.Counts {
		plan.Counts[kind] = make([]int, len(p.Pools))
		for pool, l := range placed.loads {
			plan.Counts[kind][pool] = l.counts[kind]
		}
	}
	for pool, l := range placed.loads {
		p.lay(pool, l)
		plan.Lanes[pool] = p.racks[pool].usedLanes(len(p.Kinds))
	}
	return plan
}
