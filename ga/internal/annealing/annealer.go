package annealing

import (
	"math/bits"
	"math/rand/v2"
	"slices"
)

type annealer struct {
	state *State
	goal  Goal
	rng   rand.PCG
	found bool
	settings

	tasks   []task
	options []option
	movable []int32
	slots   []slot
	pools   []pool

	running, fees float64
	late          int     // the slots that end after goal.End
	moved         []int32 // the tasks that may not be where the state has them

	leasts          []float64 // by task, its least weighed time
	least           float64   // their sum
	costWeight      float64   // the weight of money
	firstCostWeight float64
	target          float64 // the end past which a slot is penalised
	temperature     float64
}

type task struct {
	time        float64 // on its slot
	first, last int32   // its options
	slot, place int32   // slots[slot].movable[place] is this task
	moved       bool
}

// An option is a pool that a task may be tried on.
type option struct {
	time float64
	pool int32
}

type slot struct {
	end        float64
	weight     float64 // of its time
	rate       float64 // of its time past the target
	fee        float64 // weighed
	penalty    float64 // the penalty and fee that it bears now
	tasks      int32
	pool       int32
	alone      int32   // 1 if its pool has no other slot
	lateFactor float64 // rate, as a multiple of its pool's unit
	movable    []int32
}

type pool struct {
	first, slots int32
	receiver     int32 // the slot that takes the tasks that are pushed to the pool
	unit         float64
}

func newAnnealer(b *State, goal Goal, seed uint64) *annealer {
	w := &annealer{state: b, goal: goal, tasks: make([]task, len(b.Tasks)), slots: make([]slot, len(b.Slots)), pools: make([]pool, len(b.Pools))}
	w.rng.Seed(seed, 0)
	w.settings = w.drawSettings()
	for i, s := range slices.Backward(b.Slots) {
		w.slots[i] = slot{end: s.Start, pool: int32(s.Pool), lateFactor: 1}
		w.pools[s.Pool] = pool{first: int32(i), receiver: int32(i), slots: w.pools[s.Pool].slots + 1}
	}
	for _, p := range w.pools {
		if p.slots == 1 {
			w.slots[p.first].alone = 1
		}
	}
	for i, t := range b.Tasks {
		s := &w.slots[t.Slot]
		w.tasks[i] = task{time: t.Times[s.pool], slot: int32(t.Slot)}
		s.end += t.Times[s.pool]
		w.running += t.Times[s.pool] * b.Pools[s.pool].Price
		s.tasks++
		if s.tasks == 1 {
			w.fees += b.Slots[t.Slot].Fee
		}
	}
	w.countLate()
	return w
}

func (w *annealer) isLate(s *slot) bool { return s.tasks > 0 && s.end > w.goal.End }

func (w *annealer) countLate() {
	w.late = 0
	for i := range w.slots {
		if w.isLate(&w.slots[i]) {
			w.late++
		}
	}
}

func (w *annealer) affordable() bool {
	return w.running <= w.goal.Running && w.running+w.fees <= w.goal.Cost
}

// recordIfMet writes the plan to the state if it meets the goal, and then aims lower.
func (w *annealer) recordIfMet() {
	if w.late > 0 || !w.affordable() {
		return
	}
	w.found = true
	for _, i := range w.moved {
		w.state.Tasks[i].Slot, w.tasks[i].moved = int(w.tasks[i].slot), false
	}
	w.moved = w.moved[:0]
	const less = 1 - 1e-9
	switch w.goal.Lower {
	case End:
		w.goal.End = w.end() * less
		w.countLate()
	case Running:
		w.goal.Running = w.running * less
	case Cost:
		w.goal.Cost = (w.running + w.fees) * less
	}
}

func (w *annealer) end() (end float64) {
	for i := range w.slots {
		if s := &w.slots[i]; s.tasks > 0 && s.end > end {
			end = s.end
		}
	}
	return end
}

// randomBelow is a random number below n.
func (w *annealer) randomBelow(n int) int {
	high, _ := bits.Mul64(w.rng.Uint64(), uint64(n))
	return int(high)
}

// uniform is a random number above 0, up to 1.
func (w *annealer) uniform() float64 { return float64(w.rng.Uint64()>>11+1) / (1 << 53) }
