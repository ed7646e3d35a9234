package ga_test

import (
	"testing"

	"github.com/gridbroker/gridbroker/ga"
)

func TestManyKindsOnManyPoolsEndNearTheirBound(t *testing.T) {
	for seed := range 12 {
		problem, goal := shape{kinds: 20, tasks: 200, pools: 100, slots: 30}.brokerLike(t, seed)
		if plan, _ := solve(t, problem, goal, ga.Options{}); !plan.Feasible || plan.Gap > 0.03 {
			t.Errorf("seed %d, %+v: the gap is %.1f%%, and Feasible is %v", seed, goal, 100*plan.Gap, plan.Feasible)
		}
	}
}

// The tasks fit only if every slot is full, as with 6+6 or 5+4+3. Spreading them, longest first, fails.
func TestPatternsKeepADeadlineThatLeavesNoIdleTime(t *testing.T) {
	problem := ga.Problem{Pools: []ga.Pool{{Price: 1, Slots: []ga.Slots{{Count: 1500}}}}}
	for _, time := range []float64{6, 5, 4, 3} {
		problem.Kinds = append(problem.Kinds, ga.Kind{Tasks: 1000, Times: []float64{time}})
	}
	for _, objective := range []ga.Objective{ga.Cost, ga.Time, ga.Balanced} {
		plan, _ := solve(t, problem, ga.Goal{Objective: objective, Deadline: 12, Budget: never}, ga.Options{})
		if !plan.Feasible || plan.Gap != 0 {
			t.Errorf("%s: the plan ends at %g, with a gap of %g", objective, plan.Makespan, plan.Gap)
		}
	}
}
