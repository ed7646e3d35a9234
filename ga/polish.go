package ga

import (
	"math"
	"math/rand"

	"github.com/gridbroker/gridbroker/ga/internal/ranking"
	"github.com/gridbroker/gridbroker/ga/internal/walk"
)

// stepsPerEffort makes a walk take about as long as a climb of the same effort.
const stepsPerEffort = 32

// walkable says that tasks are few enough, beside the kinds, to be moved one by one.
func (p *planner) walkable() bool {
	const fewTasks, fewOfAKind, mostTasks = 200, 4, 2_000_000
	return p.tasks <= fewTasks || p.tasks <= min(fewOfAKind*len(p.wanted), mostTasks)
}

// polish walks in search of a placement that beats the parent. If it finds none it leaves the genome as it is.
func (g *genome) polish(rng *rand.Rand) {
	p, known := g.planner, g.prices
	aim, t := p.aim(g.parent.outcome, known, rng)
	b := p.unfold(g.placed)
	b.Stuck = g.stuck
	b.Priced = t == nil || t != known.earliest
	if t != nil {
		for pool := range p.Pools {
			b.Pools[pool].Surcharge = t.surcharge(pool)
		}
	}
	if b.Walk(aim, g.effort*stepsPerEffort, rng.Uint64(), known.stop) {
		g.placed = p.fold(b)
	}
}

// aim picks one way to beat the rival, and the tariff that guides it, if there is one.
func (p *planner) aim(rival outcome, known *prices, rng *rand.Rand) (walk.Aim, *tariff) {
	const more, less = 1 + ranking.Rounding/2, 1 - 1000*ranking.Rounding
	goal, unlimited := p.goal, math.Inf(1)
	deadline, budget := goal.Deadline*more, goal.Budget*more
	// Large problems seldom have ties, so they spend nothing on breaking them.
	breakTie := len(p.wanted) <= fewKinds && rng.Intn(4) == 0
	if goal.Objective == Time {
		switch {
		case !goal.inBudget(rival):
			return walk.Aim{Lower: walk.Cost, End: unlimited, Running: unlimited, Cost: rival.cost * less}, known.thrifty
		case breakTie:
			return walk.Aim{Lower: walk.Cost, End: rival.end * more, Running: unlimited, Cost: rival.cost * less}, known.earliest
		}
		t := known.earliest
		if known.thrifty != nil && p.fluidEnd(known.thrifty, budget) > p.fluidEnd(t, 0) {
			t = known.thrifty
		}
		return walk.Aim{Lower: walk.End, End: rival.end * less, Running: unlimited, Cost: budget}, t
	}
	switch {
	case !goal.inTime(rival):
		return walk.Aim{Lower: walk.End, End: rival.end * less, Running: unlimited, Cost: unlimited}, known.earliest
	case !goal.inBudget(rival) && rival.running <= budget:
		return walk.Aim{Lower: walk.Cost, End: deadline, Running: unlimited, Cost: budget}, known.thrifty
	case !goal.inBudget(rival):
		return walk.Aim{Lower: walk.Running, End: deadline, Running: rival.running * less, Cost: unlimited}, known.thrifty
	case goal.Objective == Balanced:
		// The product stays the same along a curve; try for the far side of one point on it.
		end := min(deadline, rival.end*math.Exp(rng.NormFloat64()*rng.Float64()/math.Sqrt(float64(p.tasks))))
		running := (rival.running+p.overhead)*(rival.end/end) - p.overhead
		lower := []walk.Figure{walk.End, walk.Running}[rng.Intn(2)]
		return walk.Aim{Lower: lower, End: end, Running: running * less, Cost: budget}, known.thrifty
	case breakTie || math.IsInf(deadline, 1) && known.thrifty != nil && reached(rival.running, known.thrifty.work):
		return walk.Aim{Lower: walk.End, End: rival.end * less, Running: rival.running * more, Cost: budget}, known.earliest
	}
	return walk.Aim{Lower: walk.Running, End: deadline, Running: rival.running * less, Cost: budget}, known.thrifty
}

// A board is a placement task by task and slot by slot.
type board struct {
	walk.Board
	kinds  []int // by task
	groups []int // by slot
}

func (p *planner) unfold(placed *placement) *board {
	b := &board{kinds: make([]int, 0, p.tasks)}
	b.Tasks = make([]walk.Task, 0, p.tasks)
	for i, pool := range p.Pools {
		b.Pools = append(b.Pools, walk.Pool{Price: pool.Price})
		used := make([]int, len(pool.Slots))
		addSlot := func(group int) {
			slots := pool.Slots[group]
			b.Slots = append(b.Slots, walk.Slot{Pool: i, Start: slots.Ready + slots.Startup, Fee: slots.Startup * pool.Price})
			b.groups = append(b.groups, group)
			used[group]++
		}
		for _, lane := range p.lanesOf(i, placed.loads[i]) {
			for range lane.Slots {
				for _, batch := range lane.Batches {
					for range batch.Count {
						b.Tasks = append(b.Tasks, walk.Task{Times: p.Kinds[batch.Kind].Times, Slot: len(b.Slots)})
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

func (p *planner) fold(b *board) *placement {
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
