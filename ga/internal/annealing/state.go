package annealing

// A State says which slot each task is on. The slots of one pool are adjacent in Slots.
type State struct {
	Tasks []Task
	Slots []Slot
	Pools []Pool
	// Priced says that the surcharges are in money, and go on top of the prices.
	// Otherwise they are weights in any unit.
	Priced bool
	// Stuck says that the latest searches have gained nothing.
	Stuck bool
}

// A Task has a time on each pool, or +Inf, and lies on a slot.
type Task struct {
	Times []float64
	Slot  int
}

// A Slot starts its first task at Start, and then costs Fee beside its time.
type Slot struct {
	Pool       int
	Start, Fee float64
}

// A Pool has a price for its slots' time, and a surcharge that says how scarce that time is.
type Pool struct{ Price, Surcharge float64 }

// A Metric is one measure of a plan.
type Metric int

const (
	End     Metric = iota
	Running        // the cost without fees
	Cost
)

// A Goal is a limit on each metric. Whenever the search keeps all three limits, it tightens the one
// that Lower names.
type Goal struct {
	End, Running, Cost float64
	Lower              Metric
}

// Search anneals for a number of steps, or until stop returns true. It reports whether it met the
// goal, and then leaves the tasks on the slots of the best plan that it saw.
func (b *State) Search(goal Goal, steps int, seed uint64, stop func() bool) (found bool) {
	w := newAnnealer(b, goal, seed)
	w.recordIfMet()
	if !w.setWeights() {
		return w.found
	}
	w.chooseOptions()
	period := max(2*len(w.slots), 16)
	const stepsPerPoll = 256 // about 0.1 ms
	for step, polled := 0, 0; step < steps && len(w.movable) > 0; step += period {
		if step >= polled+stepsPerPoll {
			polled = step
			if stop() {
				break
			}
		}
		w.adapt(float64(step) / float64(steps))
		for range min(period, steps-step) {
			w.step()
		}
	}
	return w.found
}
