package ga_test

import (
	"fmt"
	"log"
	"math"

	"github.com/gridbroker/gridbroker/ga"
)

// Times are in hours here, and prices per slot-hour.
func ExampleSolve() {
	problem := ga.Problem{
		Kinds: []ga.Kind{{Tasks: 1000, Times: []float64{1, 0.5}}},
		Pools: []ga.Pool{
			{Price: 1, Slots: []ga.Slots{{Count: 50}}},
			{Price: 4, Slots: []ga.Slots{{Count: 100, Ready: 2}}},
		},
	}
	for _, deadline := range []float64{24, 8, 4} {
		goal := ga.Goal{Objective: ga.Cost, Deadline: deadline, Budget: math.Inf(1)}
		plan, err := ga.Solve(problem, goal, ga.Options{})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("by %g: tasks %v, cost %g, end %g, feasible %t\n",
			deadline, plan.Counts[0], plan.Cost, plan.Makespan, plan.Feasible)
	}
	// Output:
	// by 24: tasks [1000 0], cost 1000, end 20, feasible true
	// by 8: tasks [400 600], cost 1600, end 8, feasible true
	// by 4: tasks [300 700], cost 1700, end 6, feasible false
}
