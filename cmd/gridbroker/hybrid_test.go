//go:build linux

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/needs"
	"github.com/gridbroker/gridbroker/internal/cli/profiling"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/predict/hybrid"
)

// withNeighbours gives a user who has built the C example both ways.
func withNeighbours(t testing.TB) *user {
	needs.Program(t, "gcov")
	needs.Program(t, "gprof")
	u := newUser(t)
	for _, name := range []string{"app.yaml", "neighbours.c", "small.csv"} {
		text, err := os.ReadFile("../../configs/examples/neighbours/" + name)
		u.must(err)
		u.write(name, string(text))
	}
	u.compile("neighbours")
	u.compile("neighbours-profiled", "-fno-inline", "--coverage", "-pg")
	return u
}

func (u *user) compile(program string, flags ...string) {
	u.startProgram(needs.Program(u, "gcc"), append(flags, "-O2", "-o", program, "neighbours.c", "-lm")...).exits(0)
}

func TestAProfiledProgramIsQuotedFromItsModel(t *testing.T) {
	u := withNeighbours(t)
	u.write("few.csv", "points,dimensions\n50,50\n100,300\n300,100\n200,200\n50,400\n400,60\n350,350\n")
	learn := func(exitCode int, program string) *command {
		return u.run(exitCode, "predict", "learn", "app.yaml", "--profiled", program, "--sweep", "few.csv")
	}
	learn(0, "neighbours-profiled").says("lines and branches", "dimensions * points^2", "dimensions^2 * points")
	if quote := decode[api.Quote](u.run(0, "quote", "app.yaml", "--local", "--json")); quote.Basis != api.BasisProfile || len(quote.Plans) == 0 {
		t.Errorf("the quote is %+v", quote)
	}

	learn(2, "neighbours").says("left no counts", "--coverage -pg")
	u.must(os.Rename(u.path("neighbours-profiled"), u.path("stale")))
	u.write("neighbours.c", "\n"+u.read("neighbours.c"))
	u.compile("neighbours-profiled", "--coverage", "-pg", "-frandom-seed=1")
	learn(2, "stale").says("another build", "stamp mismatch")
}

// BenchmarkHybridBeyondTheInputsSeen reports the mean error of three predictors that learn from the same small runs.
func BenchmarkHybridBeyondTheInputsSeen(b *testing.B) {
	u := withNeighbours(b)
	large := [][]string{{"2400", "200"}, {"200", "2400"}, {"1800", "600"}, {"600", "1800"}, {"1500", "1500"}}
	missed := map[string]float64{}
	for b.Loop() {
		u.must(os.RemoveAll(u.path("runs")))
		model := decode[struct{ Model json.RawMessage }](u.run(0, "predict", "learn", "app.yaml",
			"--profiled", "neighbours-profiled", "--sweep", "small.csv", "--runs", "runs", "--dry-run", "--json")).Model
		var learned hybrid.Model
		u.must(json.Unmarshal(model, &learned))
		small, err := profiling.Read(u.path("runs"), []string{"points", "dimensions"})
		u.must(err)
		var history predict.History
		var runs []predict.Run
		for _, run := range small.Runs {
			runs = append(runs, predict.Run{Parameters: []string{run.Values["points"], run.Values["dimensions"]}, Runtime: run.Ordinary})
			history.Add(runs[len(runs)-1])
		}
		regression := predict.Fit(predict.Evidence{Past: &history})

		for i, actual := range u.leastCPUTimes(large) {
			task := large[i]
			byHybrid, _ := learned.Predict(map[string]string{"points": task[0], "dimensions": task[1]})
			predictions := map[string]time.Duration{"hybrid": byHybrid, "regression": regression.Predict(task).Expected, "nearest": nearestRun(runs, task).Runtime}
			b.Logf("%v took %v: %v", task, actual, predictions)
			for name, predicted := range predictions {
				missed[name] += math.Abs(predicted.Seconds()/actual.Seconds() - 1)
			}
		}
	}
	for name, sum := range missed {
		b.ReportMetric(100*sum/float64(b.N*len(large)), fmt.Sprintf("%%-error-%s", name))
	}
}

// leastCPUTimes times tasks as predict learn does.
func (u *user) leastCPUTimes(tasks [][]string) []time.Duration {
	least := slices.Repeat([]time.Duration{math.MaxInt64}, len(tasks))
	for range 3 {
		for i, task := range tasks {
			cmd := exec.Command(u.path("neighbours"), task...)
			u.must(cmd.Run())
			least[i] = min(least[i], cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
		}
	}
	return least
}

// nearestRun measures distance on log scales. Beyond the runs, more neighbours would only do worse.
func nearestRun(runs []predict.Run, task []string) predict.Run {
	distance := func(run predict.Run) (sum float64) {
		for i := range task {
			from, _ := strconv.ParseFloat(run.Parameters[i], 64)
			to, _ := strconv.ParseFloat(task[i], 64)
			sum += math.Abs(math.Log(from / to))
		}
		return sum
	}
	return slices.MinFunc(runs, func(a, b predict.Run) int { return cmp.Compare(distance(a), distance(b)) })
}
