package predict_test

import (
	"fmt"
	"strconv"
	"time"

	"github.com/gridbroker/gridbroker/predict"
)

// The time grows with the square of the size, the seed changes nothing, and
// the old cluster is half as fast as it claims.
func Example() {
	var history predict.History
	for size := 1; size <= 20; size++ {
		seed := strconv.Itoa(size * 7919 % 101)
		run := predict.Run{Parameters: []string{strconv.Itoa(size), seed}, Cluster: "new", Speed: 1}
		run.Runtime = time.Duration(size*size) * time.Minute
		if size%2 == 0 {
			run.Cluster, run.Speed, run.Runtime = "old", 0.8, run.Runtime*5/2
		}
		history.Add(run)
	}

	model := predict.Fit(predict.Evidence{Own: &history})
	task := model.Predict([]string{"30", "42"})
	fmt.Printf("size 30: %.0f hours, %s\n", task.Expected.Hours(), model.Basis())
	fmt.Printf("speed of old: %.1f\n", model.Speed("old", 0.8))
	// Output:
	// size 30: 15 hours, measured
	// speed of old: 0.4
}
