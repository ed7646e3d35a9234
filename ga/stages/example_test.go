package stages_test

import (
	"fmt"
	"log"
	"math"

	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/ga/stages"
)

// A sweep feeds one parallel task, which can take 8, 16 or 32 ranks. The second
// cluster is twice as fast and three times as dear. Times are in hours.
func ExampleSolve() {
	sweep := stages.Stage{Shapes: []stages.Shape{{Kinds: []ga.Kind{{Tasks: 640, Times: []float64{0.5, 0.25}}}}}}
	reduce := stages.Stage{After: []int{0}}
	for _, ranks := range []int{8, 16, 32} {
		hours := 20 / stages.Amdahl(0.05, ranks)
		reduce.Shapes = append(reduce.Shapes, stages.Shape{
			Kinds:  []ga.Kind{{Tasks: 1, Times: []float64{hours, hours / 2}}},
			Widths: []int{ranks, ranks},
		})
	}
	graph := stages.Graph{
		Stages: []stages.Stage{sweep, reduce},
		Pools:  []stages.Pool{{Price: 1, Cores: []stages.Cores{{Count: 64}}}, {Price: 3, Cores: []stages.Cores{{Count: 32}}}},
	}
	plan, err := stages.Solve(graph, ga.Goal{Objective: ga.Cost, Deadline: 6.5, Budget: math.Inf(1)}, ga.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, stage := range plan.Stages {
		fmt.Printf("%.2f to %.2f h on %v cores, for %.1f\n", stage.Start, stage.End, stage.Cores, stage.Cost)
	}
	// Output:
	// 0.00 to 5.00 h on [64 0] cores, for 320.0
	// 5.00 to 6.09 h on [0 16] cores, for 52.5
}
