package walk

// A Board is tasks on slots. The slots of a pool follow each other.
type Board struct {
	Tasks []Task
	Slots []Slot
	Pools []Pool
	// Priced says that the surcharges are in money, and go on top of the prices.
	// Otherwise they are weights in any unit.
	Priced bool
	// Stuck says that the latest walks have gained nothing.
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

// A Figure is one measure of a plan.
type Figure int

const (
	End     Figure = iota
	Running        // the cost without fees
	Cost
)

// An Aim is a limit on each figure. Whenever a walk is within all three, it lowers one.
type Aim struct {
	End, Running, Cost float64
	Lower              Figure
}

// Walk searches for so many steps, or until stop. If it met the aim it reports
// so, and leaves the tasks on the slots of the best plan that it saw.
func (b *Board) Walk(aim Aim, steps int, seed uint64, stop func() bool) (found bool) {
	w := newWalker(b, aim, seed)
	w.check()
	if !w.weigh() {
		return w.found
	}
	w.choose()
	period := max(2*len(w.slots), 16)
	const stepsPerPoll = 2048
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
