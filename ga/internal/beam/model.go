package beam

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/ga/internal/shadowprice"
)

// These were tuned on generated matrices of 512 tasks and 16 machines.
const (
	// An option that wastes more would be taken once in 400 times. More options only narrow the beam.
	mostWaste, mostOptions = 6, 4
	// idle is how long a machine of a good plan stands idle: the mean, and the standard deviation.
	idle = 1.0
)

// A model says how likely each task is to go to each machine. Its loads, sizes and wastes are
// weighed times, in units of the temperature.
type model struct {
	weights []float64 // by machine, from time to load
	excess  []float64 // by machine, the load of the tasks without a choice, less its load in a level plan
	choices []choice
	tilts   []float64 // by machine, a correction to its weight, as a share of it
	drift   float64   // the variance of the time at which the plan is level
}

// A choice is a task that has several options.
type choice struct {
	task    int
	options []option
}

type option struct {
	machine             int
	size, waste, chance float64
}

// newModel finds the choices, and puts every other task on its machine.
func newModel(p Problem) *model {
	machines := len(p.Machines)
	m := &model{weights: make([]float64, machines), excess: make([]float64, machines), tilts: make([]float64, machines)}
	load, weight := 0.0, 0.0
	for i, machine := range p.Machines {
		m.weights[i] = machine.Weight / p.Temperature
		m.excess[i] = machine.Start * m.weights[i]
		load, weight = load+m.excess[i], weight+m.weights[i]
	}
	all := make([]option, 0, 2*len(p.Tasks))
	m.choices = make([]choice, 0, len(p.Tasks))
	for i := range p.Tasks {
		t, first := &p.Tasks[i], len(all)
		if !t.Fixed {
			least := shadowprice.LeastOf(t.Times, m.weights)
			for machine, time := range t.Times {
				if size := time * m.weights[machine]; size <= least+mostWaste {
					all = append(all, option{machine: machine, size: size, waste: size - least})
				}
			}
			slices.SortFunc(all[first:], func(a, b option) int { return cmp.Compare(a.waste, b.waste) })
			all = all[:min(len(all), first+mostOptions)]
			t.Machine = all[first].machine
		}
		size := t.Times[t.Machine] * m.weights[t.Machine]
		load += size
		if len(all) > first+1 {
			m.choices = append(m.choices, choice{i, all[first:]})
		} else {
			m.excess[t.Machine] += size
			all = all[:first]
		}
	}
	for i, w := range m.weights {
		m.excess[i] -= w*(load+idle*float64(machines))/weight - idle
	}
	// The drift is so large that a plan may be level at any time. Its waste already says how late.
	m.drift = math.Pow(100*float64(machines)/weight, 2)
	return m
}

// noise is the covariance of two machines' loads in a plan that counts as level.
func (m *model) noise(a, b int) float64 {
	shared := m.drift * m.weights[a] * m.weights[b]
	if a == b {
		return shared + idle*idle
	}
	return shared
}

// noisePrecision is the inverse of the matrix of noise.
func (m *model) noisePrecision() square {
	precision := newSquare(len(m.weights))
	for i := range precision {
		precision[i][i] = 1 / (idle * idle)
	}
	precision.widen(m.weights, math.Sqrt(m.drift), make([]float64, len(m.weights)))
	return precision
}

// loads gives each machine's excess when every task takes its likeliest option.
func (m *model) loads() []float64 {
	loads := slices.Clone(m.excess)
	for _, c := range m.choices {
		loads[c.options[0].machine] += c.options[0].size
	}
	return loads
}

// offCentre is how far a machine's load lies from the one aimed at, without the choices.
func (m *model) offCentre(machine int) float64 {
	off := m.excess[machine]
	for other, tilt := range m.tilts {
		off -= m.noise(machine, other) * tilt
	}
	return off
}

// level tilts the weights by Newton's method until the expected loads are level, which is where
// the normal distribution describes them best. It leaves each choice with its likely options, the
// likeliest first.
func (m *model) level() {
	machines := len(m.weights)
	covariance, off := newSquare(machines), make([]float64, machines)
	const mostSteps, longestStep, shortStep = 6, 2, 0.2
	for range mostSteps {
		m.setChances()
		for a := range off {
			off[a] = m.offCentre(a)
			for b := range off {
				covariance[a][b] = m.noise(a, b)
			}
		}
		for _, c := range m.choices {
			for _, a := range c.options {
				mean := a.chance * a.size
				off[a.machine] += mean
				covariance[a.machine][a.machine] += mean * a.size
				for _, b := range c.options {
					covariance[a.machine][b.machine] -= mean * b.chance * b.size
				}
			}
		}
		covariance.solve(off)
		// A step that changes some odds by much has left the region that the covariance describes.
		change := 0.0
		for _, c := range m.choices {
			a, b := c.options[0], c.options[1]
			change = max(change, math.Abs(off[a.machine]*a.size-off[b.machine]*b.size))
		}
		for i := range m.tilts {
			m.tilts[i] += off[i] * min(1, longestStep/change)
		}
		if change < shortStep {
			break
		}
	}
	m.setChances()
	const rare = 0.01 // an option that is less likely is not worth the time of a decision
	for i, c := range m.choices {
		slices.SortFunc(c.options, func(a, b option) int { return cmp.Compare(b.chance, a.chance) })
		m.choices[i].options = slices.DeleteFunc(c.options, func(o option) bool { return o.chance < rare })
	}
}

func (m *model) setChances() {
	energy := func(o option) float64 { return o.waste + m.tilts[o.machine]*o.size }
	for _, c := range m.choices {
		least, sum := math.Inf(1), 0.0
		for _, o := range c.options {
			least = min(least, energy(o))
		}
		for i, o := range c.options {
			const rarest = 30 // keeps every chance above 0
			c.options[i].chance = math.Exp(-min(energy(o)-least, rarest))
			sum += c.options[i].chance
		}
		for i := range c.options {
			c.options[i].chance /= sum
		}
	}
}
