package ga

import (
	"cmp"
	"slices"
)

// A placement is a plan in the making. Placements share their loads' slices, so nothing may change them.
type placement struct {
	loads []load // by pool
	outcome
}

// A load is one pool's tasks, with what it takes to lay them out again.
type load struct {
	batches []Batch // in the order in which they are laid; a kind may recur
	horizon float64 // if positive, the tasks are packed up to it rather than spread
	lanes   []Lane  // if not nil, the layout itself, which no rule would find again
	outcome
}

func newPlacement(loads []load) *placement {
	placed := &placement{loads: loads}
	for i := range loads {
		placed.end = max(placed.end, loads[i].end)
		placed.running += loads[i].running
		placed.cost += loads[i].cost
	}
	return placed
}

// A step is a batch that a rule has sent to a pool.
type step struct {
	pool int
	Batch
}

// begin starts a placement on empty timelines; place adds to it, and finish ends it.
func (p *planner) begin() {
	p.steps = slices.Grow(p.steps[:0], len(p.wanted))
	for pool := range p.timelines {
		p.timelines[pool].clear()
		p.free[pool] = p.timelines[pool].free()
	}
}

func (p *planner) place(kind, pool, tasks int) {
	p.placeWithTime(kind, pool, tasks, p.time(kind, pool))
}

func (p *planner) placeWithTime(kind, pool, tasks int, time float64) {
	if tasks > 0 {
		p.timelines[pool].spread(kind, tasks, time)
		p.free[pool] = p.timelines[pool].free()
		p.steps = append(p.steps, step{pool, Batch{kind, tasks}})
	}
}

func (p *planner) finish() *placement {
	loads := make([]load, len(p.Pools))
	for pool, batches := range byPool(p.steps, len(p.Pools)) {
		loads[pool] = load{batches: batches, outcome: p.timelines[pool].outcome()}
	}
	return newPlacement(loads)
}

// byPool splits steps into each pool's batches, in their order.
func byPool(steps []step, pools int) [][]Batch {
	sizes := make([]int, pools)
	for _, s := range steps {
		sizes[s.pool]++
	}
	all, batches := make([]Batch, len(steps)), make([][]Batch, pools)
	for pool, size := range sizes {
		batches[pool], all = all[:0:size], all[size:]
	}
	for _, s := range steps {
		batches[s.pool] = append(batches[s.pool], s.Batch)
	}
	return batches
}

// arrange makes a placement of steps in any order.
func (p *planner) arrange(steps []step) *placement {
	loads := make([]load, len(p.Pools))
	for pool, batches := range byPool(steps, len(p.Pools)) {
		loads[pool] = p.spread(pool, batches)
	}
	return newPlacement(loads)
}

// layOut puts a load on the pool's timeline and fills in its outcome. It fails only
// when the load cannot be packed by its horizon.
func (p *planner) layOut(pool int, l load) (load, bool) {
	r := &p.timelines[pool]
	r.clear()
	for _, b := range l.batches {
		if l.horizon <= 0 {
			r.spread(b.Kind, b.Count, p.time(b.Kind, pool))
		} else if !r.pack(b.Kind, b.Count, p.time(b.Kind, pool), l.horizon) {
			return load{}, false
		}
	}
	l.outcome = r.outcome()
	return l, true
}

// spread lays tasks over all the slots that end them sooner, the longest first.
func (p *planner) spread(pool int, batches []Batch) load {
	l, _ := p.layOut(pool, load{batches: p.longestFirst(pool, batches)})
	return l
}

// pack lays tasks on as few slots as it can by the horizon, the longest first.
func (p *planner) pack(pool int, batches []Batch, horizon float64) (load, bool) {
	return p.layOut(pool, load{batches: p.longestFirst(pool, batches), horizon: horizon})
}

func (p *planner) longestFirst(pool int, batches []Batch) []Batch {
	return merged(batches, func(a, b Batch) int {
		return cmp.Or(cmp.Compare(p.time(b.Kind, pool), p.time(a.Kind, pool)), a.Kind-b.Kind)
	})
}

// merged returns a sorted copy with one batch a kind, and none that is empty.
func merged(batches []Batch, order func(a, b Batch) int) []Batch {
	sorted := slices.Clone(batches)
	slices.SortFunc(sorted, order)
	sums := sorted[:0]
	for _, b := range sorted {
		if last := len(sums) - 1; last >= 0 && sums[last].Kind == b.Kind {
			sums[last].Count += b.Count
		} else {
			sums = append(sums, b)
		}
	}
	return slices.DeleteFunc(sums, func(b Batch) bool { return b.Count == 0 })
}

// lanesOf gives the used slots of a load. The caller must not change them.
func (p *planner) lanesOf(pool int, l load) []Lane {
	if l.lanes != nil {
		return l.lanes
	}
	r := &p.timelines[pool]
	if r.hasOneSlot() && len(l.batches) > 0 {
		return []Lane{{Group: int(r.idle[0].group), Slots: 1, Batches: l.batches, End: l.end}}
	}
	p.links, r.links = p.links[:0], &p.links
	p.layOut(pool, l)
	lanes := r.usedLanes()
	r.links = nil
	return lanes
}

// count is the load's number of tasks of one kind.
func (l load) count(kind int) (tasks int) {
	for _, b := range l.batches {
		if b.Kind == kind {
			tasks += b.Count
		}
	}
	return tasks
}
