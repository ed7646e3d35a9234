package ga

import (
	"math"
	"math/rand"

	"github.com/gridbroker/gridbroker/ga/internal/annealing"
	"github.com/gridbroker/gridbroker/ga/internal/ranking"
)

// stepsPerEffort makes annealing take about as long as hill climbing with the same effort.
const stepsPerEffort = 32

// canAnneal reports whether there are few enough tasks, in all or for each kind, to move them one
// by one.
func (p *planner) canAnneal() bool {
	const fewTasks, fewOfAKind, mostTasks = 200, 4, 2_000_000
	return p.tasks <= fewTasks || p.tasks <= min(fewOfAKind*len(p.wanted), mostTasks)
}

// anneal searches for a placement that beats the parent. If it finds none, the genome stays as it
// is.
func (g *genome) anneal(rng *rand.Rand) {
	p, known := g.planner, g.prices
	if known.stop() {
		return
	}
	aim, t := p.aim(g.parent.outcome, known, rng)
	b := p.toSlotState(g.placed)
	b.Stuck = g.stuck
	b.Priced = t == nil || t != known.earliest
	if t != nil {
		for pool := range p.Pools {
			b.Pools[pool].Surcharge = t.surcharge(pool)
		}
	}
	if b.Search(aim, g.effort*stepsPerEffort, rng.Uint64(), known.stop) {
		g.placed = p.fromSlotState(b)
	}
}

// aim picks one way to beat the incumbent, and the pricing that guides the search, if there is one.
func (p *planner) aim(incumbent outcome, known *pricings, rng *rand.Rand) (annealing.Goal, *pricing) {
	const more, less = 1 + ranking.Rounding/2, 1 - 1000*ranking.Rounding
	goal, unlimited := p.goal, math.Inf(1)
	deadline, budget := goal.Deadline*more, goal.Budget*more
	// Large problems seldom have ties, so they spend nothing on breaking them.
	breakTie := len(p.wanted) <= fewKinds && rng.Intn(4) == 0
	if goal.Objective == Time {
		switch {
		case !goal.inBudget(incumbent):
			return annealing.Goal{Lower: annealing.Cost, End: unlimited, Running: unlimited, Cost: incumbent.cost * less}, known.costAware
		case breakTie:
			return annealing.Goal{Lower: annealing.Cost, End: incumbent.end * more, Running: unlimited, Cost: incumbent.cost * less}, known.earliest
		}
		t := known.earliest
		if known.costAware != nil && p.relaxedEnd(known.costAware, budget) > p.relaxedEnd(t, 0) {
			t = known.costAware
		}
		return annealing.Goal{Lower: annealing.End, End: incumbent.end * less, Running: unlimited, Cost: budget}, t
	}
	switch {
	case !goal.inTime(incumbent):
		return annealing.Goal{Lower: annealing.End, End: incumbent.end * less, Running: unlimited, Cost: unlimited}, known.earliest
	case !goal.inBudget(incumbent) && incumbent.running <= budget:
		return annealing.Goal{Lower: annealing.Cost, End: deadline, Running: unlimited, Cost: budget}, known.costAware
	case !goal.inBudget(incumbent):
		return annealing.Goal{Lower: annealing.Running, End: deadline, Running: incumbent.running * less, Cost: unlimited}, known.costAware
	case goal.Objective == Balanced:
		// Pick an end near the incumbent's, and ask for a running cost that makes their product smaller.
		end := min(deadline, incumbent.end*math.Exp(rng.NormFloat64()*rng.Float64()/math.Sqrt(float64(p.tasks))))
		running := (incumbent.running+p.overhead)*(incumbent.end/end) - p.overhead
		lower := []annealing.Metric{annealing.End, annealing.Running}[rng.Intn(2)]
		return annealing.Goal{Lower: lower, End: end, Running: running * less, Cost: budget}, known.costAware
	case breakTie || math.IsInf(deadline, 1) && known.costAware != nil && reached(incumbent.running, known.costAware.work):
		return annealing.Goal{Lower: annealing.End, End: incumbent.end * less, Running: incumbent.running * more, Cost: budget}, known.earliest
	}
	return annealing.Goal{Lower: annealing.Running, End: deadline, Running: incumbent.running * less, Cost: budget}, known.costAware
}

// A slotState is a placement task by task and slot by slot.
type slotState struct {
	annealing.State
	kinds  []int // by task
	groups []int // by slot
}

func (p *planner) toSlotState(placed *placement) *slotState {
	b := &slotState{kinds: make([]int, 0, p.tasks)}
	b.Tasks = make([]annealing.Task, 0, p.tasks)
	for i, pool := range p.Pools {
		b.Pools = append(b.Pools, annealing.Pool{Price: pool.Price})
		used := make([]int, len(pool.Slots))
		addSlot := func(group int) {
			slots := pool.Slots[group]
			b.Slots = append(b.Slots, annealing.Slot{Pool: i, Start: slots.Ready + slots.Startup, Fee: slots.Startup * pool.Price})
			b.groups = append(b.groups, group)
			used[group]++
		}
		for _, lane := range p.lanesOf(i, placed.loads[i]) {
			for range lane.Slots {
				for _, batch := range lane.Batches {
					for range batch.Count {
						b.Tasks = append(b.Tasks, annealing.Task{Times: p.Kinds[batch.Kind].Times, Slot: len(b.Slots)})
						b.kinds = append(b.kinds, batch.Kind)
					}
				}
				addSlot(lane.Group)
			}
		}
		// Idle slots are alike, so a few of each group stand for all.
		for group, slots := range pool.Slots {
			for range min(slots.Count-used[group], 3+used[group]/4) {
				addSlot(group)
			}
		}
	}
	return b
}

func (p *planner) fromSlotState(b *slotState) *placement {
	steps := make([]step, len(b.Tasks))
	for i, task := range b.Tasks {
		steps[i] = step{task.Slot, Batch{b.kinds[i], 1}}
	}
	loads := make([]load, len(p.Pools))
	for i, batches := range byPool(steps, len(b.Slots)) {
		if len(batches) == 0 {
			continue
		}
		slot, busy := b.Slots[i], 0.0
		for _, batch := range batches {
			busy += p.time(batch.Kind, slot.Pool)
		}
		l, running := &loads[slot.Pool], busy*p.Pools[slot.Pool].Price
		l.batches = append(l.batches, batches...)
		l.lanes = append(l.lanes, Lane{Group: b.groups[i], Slots: 1, Batches: batches, End: slot.Start + busy})
		l.outcome = outcome{max(l.end, slot.Start+busy), l.running + running, l.cost + running + slot.Fee}
	}
	return newPlacement(loads)
}
