package beam

import "math"

// A Problem is tasks to place on machines that run one at a time.
type Problem struct {
	Tasks    []Task
	Machines []Machine
	// Temperature is the weighed time whose waste makes a choice e times less likely.
	Temperature float64
}

// A Task has a time on each machine, or +Inf.
type Task struct {
	Times []float64
	// Machine is where the search has put the task or, if it is Fixed, where it stays.
	Machine int
	Fixed   bool
}

// A Machine can start work at Start. Weight is the shadow price of its time.
type Machine struct{ Start, Weight float64 }

// Search places the tasks. Its work is the number of partial plans that it may score, over all its
// decisions. It reports false if it was stopped, or if the numbers were too extreme for it.
func (p Problem) Search(work int, seed uint64, stop func() bool) (placed bool) {
	// A wider beam gains little, and would not fit the processor's cache.
	const widest = 2048
	for _, machine := range p.Machines {
		if weight := machine.Weight / p.Temperature; !(weight > 0) || math.IsInf(weight, 1) {
			return false
		}
	}
	m := newModel(p)
	m.level()
	decisions := m.decisions(seed)
	moves, placed := m.search(decisions, min(1+work/(1+len(decisions)), widest), stop)
	if !placed {
		return false
	}
	for _, c := range m.choices {
		p.Tasks[c.task].Machine = c.options[0].machine
	}
	for _, d := range moves {
		p.Tasks[d.task].Machine = d.to.machine
	}
	return true
}
