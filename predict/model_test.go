package predict_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/predict"
)

func wantNear(t *testing.T, got, want time.Duration, tolerance float64) {
	t.Helper()
	if math.Abs(got.Seconds()/want.Seconds()-1) > tolerance {
		t.Errorf("got %v, want %v within %g%%", got, want, 100*tolerance)
	}
}

func TestWhatAModelRestsOn(t *testing.T) {
	ran := func(runtime time.Duration) *predict.History { return historyOf(predict.Run{Runtime: runtime}) }
	running := func(runtime time.Duration) []predict.Run { return []predict.Run{{Runtime: runtime}} }
	cut := historyOf(predict.Run{Runtime: time.Hour, Cut: true})
	for _, c := range []struct {
		name     string
		evidence predict.Evidence
		basis    predict.Basis
		expected time.Duration
	}{
		{"nothing", predict.Evidence{}, predict.Unknown, 0},
		{"only lower bounds", predict.Evidence{Own: cut, Running: running(time.Minute)}, predict.Unknown, 0},
		{"the past", predict.Evidence{Past: ran(time.Hour)}, predict.FromHistory, time.Hour},
		{"an estimate over the past", predict.Evidence{Past: ran(time.Hour), Estimate: time.Minute}, predict.FromEstimate, time.Minute},
		{"a run over an estimate", predict.Evidence{Own: ran(time.Hour), Estimate: time.Minute}, predict.Measured, time.Hour},
		{"an estimate that holds", predict.Evidence{Running: running(time.Second), Estimate: time.Minute}, predict.FromEstimate, time.Minute},
		{"an estimate outlasted", predict.Evidence{Own: cut, Estimate: time.Minute}, predict.FromEstimate, 2 * time.Hour},
		{"the past outlasted", predict.Evidence{Own: cut, Past: ran(time.Minute)}, predict.FromHistory, 90 * time.Minute},
	} {
		t.Run(c.name, func(t *testing.T) {
			model := predict.Fit(c.evidence)
			got := model.Predict(nil).Expected
			if model.Basis() != c.basis || (got-c.expected).Abs() > c.expected/5 {
				t.Errorf("got %v from %q, want about %v from %q", got, model.Basis(), c.expected, c.basis)
			}
		})
	}
}

func TestCutRunsAreLowerBounds(t *testing.T) {
	const limit = 70 * time.Second // cuts two runs in five
	s := sweep{constant, logNormal(0.5)}
	assess(40, func(rng *rand.Rand) (predict.Evidence, []predict.Run) {
		runs := s.draw(rng, 200, 10, 1000)
		for i, run := range runs {
			runs[i].Runtime, runs[i].Cut = min(run.Runtime, limit), run.Runtime > limit
		}
		return predict.Evidence{Own: historyOf(runs...)}, s.draw(rng, 500, 10, 1000)
	}).check(t, 0.04, 0.43)
}

// Tasks of 1 ms take 100 ms now and then, alone or in spells, when the machine is busy.
func TestStallsOfVeryShortTasksAreNoTrend(t *testing.T) {
	const quick, stalled, share = 0.001, 0.1, 0.05
	const mean = quick*(1-share) + stalled*share
	for _, c := range []struct {
		runs, spell int
		most        float64 // times too high or too low
	}{{30, 1, 10}, {30, 5, 25}, {100, 5, 10}, {2000, 1, 2.5}, {2000, 5, 4}} {
		for seed := range 50 {
			rng, history, typical := seeded(seed), historyOf(), quick
			for i := range c.runs {
				if rng.IntN(c.spell) == 0 {
					typical = quick
					if rng.Float64() < share {
						typical = stalled
					}
				}
				history.Add(predict.Run{Parameters: []string{strconv.Itoa(1 + i)}, Runtime: seconds(typical * logNormal(0.2)(rng))})
			}
			got := predict.Fit(predict.Evidence{Own: history}).Predict([]string{"100000"}).Expected
			if ratio := got.Seconds() / mean; ratio > c.most || ratio < 1/c.most {
				t.Errorf("%+v, seed %d: got %v for a mean of %v", c, seed, got, seconds(mean))
			}
		}
	}
}

func TestAnyEvidenceGivesUsableAndRepeatablePredictions(t *testing.T) {
	values := []string{"", "0", "1", "2", "3", "-5", "1,5", "1e-320", "1e99", "-1e99", "1e400", "NaN", "Inf", "lu"}
	runtimes := []time.Duration{-1, 0, 1, time.Millisecond, time.Second, time.Hour, math.MaxInt64}
	speeds := []float64{1, 1, 2, 0, -1, 1e-300, math.Inf(1), math.NaN()}
	for seed := range 1500 {
		rng := seeded(seed)
		draw := func() []predict.Run {
			runs := make([]predict.Run, rng.IntN([]int{3, 10, 80}[seed%3]))
			for i := range runs {
				run := predict.Run{Cluster: strconv.Itoa(rng.IntN(3)), Speed: speeds[rng.IntN(len(speeds))], Cut: rng.IntN(4) == 0}
				kind := rng.IntN(len(values))
				run.Parameters = []string{values[kind], values[rng.IntN(len(values))], strconv.Itoa(i)}[:rng.IntN(4)]
				run.Runtime = runtimes[(kind/2+rng.IntN(1+seed%4))%len(runtimes)]
				runs[i] = run
			}
			return runs
		}
		evidence := predict.Evidence{
			Own: historyOf(draw()...), Past: historyOf(draw()...), Running: draw(), Estimate: runtimes[rng.IntN(len(runtimes))],
		}
		model, again := predict.Fit(evidence), predict.Fit(evidence)
		for _, task := range draw() {
			p, speed, margin := model.Predict(task.Parameters), model.Speed(task.Cluster, task.Speed), model.Margin()
			usable := (p.Expected > 0) == (model.Basis() != predict.Unknown) && p.Upper >= p.Expected &&
				speed > 0 && !math.IsInf(speed, 0) && margin > 0 && margin <= 2
			if !usable || p != again.Predict(task.Parameters) {
				t.Fatalf("seed %d: %+v at speed %g with margin %g", seed, p, speed, margin)
			}
		}
	}
}
