package planning

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/predict"
)

// Each law spans about 100 to 1, over 100 sizes, 4 methods and 5 seeds. Noise is log-normal, with a sigma of 0.1.
func TestTwoPercentOfASweepForetellItsTotal(t *testing.T) {
	const tasks, pilots, trials = 2000, 40, 20
	stage := &api.Stage{Sweep: api.Sweep{Product: []api.Axis{
		{Name: "size", Range: &api.Range{From: 1, Step: 1, Count: 100}},
		{Name: "method", Values: []string{"a", "b", "c", "d"}},
		{Name: "seed", Range: &api.Range{From: 1, Step: 1, Count: 5}},
	}}}
	for name, law := range map[string]func(size, method float64) float64{
		"linear":       func(size, _ float64) float64 { return size },
		"fixed+square": func(size, _ float64) float64 { return 1 + size*size/100 },
		"exponential":  func(size, _ float64) float64 { return math.Pow(100, size/100) },
		"by method":    func(size, method float64) float64 { return math.Sqrt(size) * (1 + 3*method) },
		"interacting":  func(size, method float64) float64 { return math.Pow(size, 0.4+0.2*method) },
		"peak":         func(size, _ float64) float64 { return 1 + 99*math.Exp(-(size-60)*(size-60)/800) },
	} {
		var spread, firstRows []float64
		for seed := range uint64(trials) {
			random, runs, total := rand.New(rand.NewPCG(seed, 0)), []predict.Run{{}}, 0.0
			for task := 1; task <= tasks; task++ {
				values := sweep.Values(stage.Sweep, task)
				size, _ := strconv.ParseFloat(values[0], 64)
				seconds := law(size, float64(values[1][0]-'a')) * math.Exp(0.1*random.NormFloat64())
				runs, total = append(runs, predict.Run{Parameters: values, Speed: 1, Runtime: fromSeconds(seconds)}), total+seconds
			}
			missAfter := func(measured []int) float64 {
				var own predict.History
				for _, task := range measured {
					own.Add(runs[task])
				}
				p := planner{StageSnapshot: StageSnapshot{Stage: stage}, belief: &belief{model: predict.Fit(predict.Evidence{Own: &own}), centre: 1}}
				var predicted time.Duration
				for _, k := range p.freshKinds(taskset.Upto(tasks)) {
					predicted += k.Expected * time.Duration(k.members.Len())
				}
				return math.Abs(predicted.Seconds()/total - 1)
			}
			spread = append(spread, missAfter(sweep.DiverseTasks(stage.Sweep, pilots)))
			firstRows = append(firstRows, missAfter(slices.Collect(taskset.Upto(pilots).All())))
		}
		slices.Sort(spread)
		slices.Sort(firstRows)
		t.Logf("%s: median miss %.1f%%, worst %.1f%%; from the first rows, median %.0f%%", name, 100*spread[trials/2], 100*spread[trials-1], 100*firstRows[trials/2])
		if spread[trials-1] > 0.1 {
			t.Errorf("%s misses by more than a tenth", name)
		}
	}
}
