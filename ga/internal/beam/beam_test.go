package beam

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func never() bool { return false }

// draw makes a problem whose machines are alike on average, so that equal weights are about right.
func draw(rng *rand.Rand, tasks, machines int) Problem {
	p := Problem{Tasks: make([]Task, tasks), Temperature: 0.1}
	for range machines {
		p.Machines = append(p.Machines, Machine{Start: rng.Float64(), Weight: 1})
		for i := range p.Tasks {
			p.Tasks[i].Times = append(p.Tasks[i].Times, 1+rng.Float64())
		}
	}
	return p
}

// The scores are sums of many small updates. At the end of any path they must come to what they
// stand for, but for a constant: the waste, and the distance of the loads from level ones.
func TestScoresAddUpToWasteAndUnevenness(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	m := newModel(draw(rng, 60, 5))
	m.level()
	decisions := m.decisions(0)
	if len(decisions) <= len(m.choices) {
		t.Fatal("no task has several decisions")
	}
	var constants []float64
	for range 50 {
		loads, score, waste, moved := m.loads(), 0.0, 0.0, -1
		for _, d := range decisions {
			switch product := dot(d.direction, loads); {
			case d.task == moved:
				score += d.moved.score(product)
			case rng.IntN(4) > 0:
				score += d.stay.score(product)
			default:
				score, waste, moved = score+d.move.score(product), waste+d.to.waste-d.from.waste, d.task
				d.apply(loads)
			}
		}
		unevenness := 0.0
		for i, row := range m.noisePrecision() {
			unevenness += loads[i] * dot(row, loads) / 2
		}
		constants = append(constants, score-waste-unevenness)
	}
	if spread := slices.Max(constants) - slices.Min(constants); !(spread < 1e-4) {
		t.Errorf("the scores are off by up to %g", spread)
	}
}

func TestFixedTasksStayAndTheOthersLevelTheLoads(t *testing.T) {
	p := draw(rand.New(rand.NewPCG(2, 0)), 100, 4)
	for i := range 8 {
		p.Tasks[i].Machine, p.Tasks[i].Fixed = 3, true
	}
	if !p.Search(50_000, 0, never) {
		t.Fatal("the search failed")
	}
	ends := make([]float64, len(p.Machines))
	for i, machine := range p.Machines {
		ends[i] = machine.Start
	}
	for i, task := range p.Tasks {
		if ends[task.Machine] += task.Times[task.Machine]; task.Fixed && task.Machine != 3 {
			t.Errorf("task %d has moved", i)
		}
	}
	if slices.Max(ends)-slices.Min(ends) > 0.5 {
		t.Errorf("the machines end at %v, and no task is shorter than 1", ends)
	}
}

func TestASearchGivesUpWhenStoppedOrOutOfRange(t *testing.T) {
	p := draw(rand.New(rand.NewPCG(3, 0)), 100, 4)
	if p.Search(50_000, 0, func() bool { return true }) {
		t.Error("a stopped search went on")
	}
	for _, p.Temperature = range []float64{0, math.Inf(1)} {
		if p.Search(50_000, 0, never) {
			t.Errorf("a temperature of %g gave a plan", p.Temperature)
		}
	}
}
