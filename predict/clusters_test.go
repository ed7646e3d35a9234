package predict_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gridbroker/gridbroker/predict"
)

// on moves runs to a cluster that claims one speed and has another.
func on(cluster string, claimed, actual float64, runs []predict.Run) []predict.Run {
	for i := range runs {
		runs[i].Cluster, runs[i].Speed = cluster, claimed
		runs[i].Runtime = seconds(runs[i].Runtime.Seconds() / actual)
	}
	return runs
}

func TestSpeedsAreLearned(t *testing.T) {
	s := sweep{product, logNormal(0.1)}
	grid := func(rng *rand.Rand, each int) []predict.Run {
		return slices.Concat(
			on("honest", 1, 1, s.draw(rng, each, 10, 1000)),
			on("boastful", 2, 0.5, s.draw(rng, each, 10, 1000)),
			on("modest", 1, 3, s.draw(rng, each, 10, 1000)),
		)
	}
	assess(30, func(rng *rand.Rand) (predict.Evidence, []predict.Run) {
		return predict.Evidence{Own: historyOf(grid(rng, 30)...)}, grid(rng, 150)
	}).check(t, 0.03, 0.11)

	model := predict.Fit(predict.Evidence{Past: historyOf(grid(seeded(1), 100)...)})
	for cluster, want := range map[string]float64{"honest": 1, "boastful": 0.5, "modest": 3, "untried": 7} {
		if got := model.Speed(cluster, 7); math.Abs(got/want-1) > 0.05 {
			t.Errorf("%s has speed %.2f, want %g", cluster, got, want)
		}
	}
}

func TestAClusterIsNotBlamedForLargerTasks(t *testing.T) {
	s := sweep{power, logNormal(0.1)}
	for seed := range 20 {
		rng := seeded(seed)
		runs := slices.Concat(on("a", 1, 1, s.draw(rng, 50, 10, 300)), on("b", 1, 1, s.draw(rng, 50, 200, 1000)))
		model := predict.Fit(predict.Evidence{Own: historyOf(runs...)})
		if ratio := model.Speed("a", 1) / model.Speed("b", 1); math.Abs(ratio-1) > 0.15 {
			t.Errorf("seed %d: like clusters differ %.2f times", seed, ratio)
		}
	}
}

func TestTheVarianceOfSpeedsLeavesOutTheNoiseOfRuns(t *testing.T) {
	s := sweep{product, logNormal(0.3)}
	// Speeds of 0.8, 1 and 1.25 have logarithms with a variance of 0.05.
	for apart, want := range map[float64]float64{1: 0, 1.25: 0.05} {
		const samples = 10
		mean := 0.0
		for seed := range samples {
			rng := seeded(seed)
			runs := slices.Concat(on("a", 1, 1/apart, s.draw(rng, 20, 10, 1000)), on("b", 1, 1, s.draw(rng, 20, 10, 1000)), on("c", 1, apart, s.draw(rng, 20, 10, 1000)))
			variance, _ := predict.Fit(predict.Evidence{Own: historyOf(runs...)}).SpeedVariance()
			mean += variance / samples
		}
		if mean < want-0.02 || mean > want+0.02 {
			t.Errorf("speeds %v times apart give a variance of %.3f, want %v", apart, mean, want)
		}
	}
	if _, known := predict.Fit(predict.Evidence{Own: historyOf(on("a", 1, 1, s.draw(seeded(1), 60, 10, 1000))...)}).SpeedVariance(); known {
		t.Error("one cluster was compared with itself")
	}
}
