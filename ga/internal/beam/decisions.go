package beam

import (
	"math"
	"slices"
)

// A decision is whether to move a task from its likeliest option to another. A task's decisions
// follow each other, and at most one of them moves it.
//
// With x the expected loads less the level ones, and Q the inverse of the covariance that the
// undecided tasks leave, a score holds xQx/2. A decision changes Q by a matrix of rank one, so
// the change in a score follows from one product, of the plan's loads and the direction.
type decision struct {
	task              int
	from, to          option
	direction         []float64
	move, stay, moved branch // moved is for a plan in which an earlier decision has moved the task
}

// A branch adds (product + shift)²/2 + cost to a score.
type branch struct{ shift, cost float64 }

func (b branch) score(product float64) float64 {
	return (product+b.shift)*(product+b.shift)/2 + b.cost
}

func (d *decision) apply(loads []float64) {
	loads[d.from.machine] -= d.from.size
	loads[d.to.machine] += d.to.size
}

// decisions lists them in the order of the search. It works from the last to the first, since each
// is scored by what the later ones can make up for.
func (m *model) decisions(seed uint64) []decision {
	machines, count := len(m.weights), 0
	for _, c := range m.choices {
		count += len(c.options) - 1
	}
	f := future{
		precision: m.noisePrecision(), offset: make([]float64, machines), own: make([]float64, machines), swing: make([]float64, machines),
		decisions: make([]decision, 0, count), directions: make([]float64, count*machines),
	}
	for i := range f.offset {
		f.offset[i] = m.offCentre(i) - m.excess[i]
	}
	for left := m.candidates(seed); len(left) > 0; {
		f.prepend(left.takeEasiest(f.precision))
	}
	slices.Reverse(f.decisions)
	return f.decisions
}

// A future is the last decisions of the search, and what they can do to the loads.
type future struct {
	decisions []decision // the last comes first
	precision square     // Q before them
	offset    []float64  // x before them, less a plan's loads

	own, swing, directions []float64 // room to work in
}

// prepend puts a task's decisions before the others.
func (f *future) prepend(c *choice) {
	// Whole tasks cannot make up for as much as a normal distribution of their variance could.
	const trust = 0.7
	// own is the expected change in the loads from this task's later decisions, if they are reached.
	own, swing, machines := f.own, f.swing, len(f.own)
	clear(own)
	from := c.options[0]
	reached := from.chance
	for _, to := range c.options[1:] {
		d := decision{task: c.task, from: from, to: to, direction: f.directions[len(f.decisions)*machines:][:machines]}
		reached += to.chance
		chance := to.chance / reached
		clear(swing)
		addScaled(swing, -1, own)
		d.apply(swing)
		addScaled(own, chance, swing)
		deviation := trust * math.Sqrt(reached*chance*(1-chance))
		gain := f.precision.widen(swing, deviation, d.direction)
		d.moved.shift = dot(d.direction, f.offset)
		shift := d.moved.shift + dot(d.direction, own)
		branchOf := func(chance, surprise float64) branch {
			return branch{shift + surprise*gain, -math.Log(chance) - surprise*surprise/2}
		}
		d.move, d.stay = branchOf(chance, (1-chance)/deviation), branchOf(1-chance, -chance/deviation)
		f.decisions = append(f.decisions, d)
	}
	addScaled(f.offset, 1, own)
}
