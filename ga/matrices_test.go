package ga_test

import (
	"cmp"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/gridbroker/gridbroker/ga"
)

func TestBeamSearchBeatsAnnealingAlone(t *testing.T) {
	sum := func(genes ga.Genetics) (gaps float64) {
		for seed := range 6 {
			plan, err := genes.Solve(rangeBased(seeded(seed), 512, 16, false), unlimited(ga.Time), ga.Options{Effort: 1000})
			if err != nil {
				t.Fatal(err)
			}
			gaps += plan.Gap
		}
		return gaps
	}
	if with, without := sum(ga.DefaultGenetics()), sum(ga.DefaultGenetics().WithoutBeam()); with > 0.85*without {
		t.Errorf("the gaps add up to %g with it, and to %g without", with, without)
	}
}

// These matrices are full enough for beam search, and have what it was not tuned on.
func TestOddMatricesGetSoundPlansOnAnyThreads(t *testing.T) {
	amounts := []float64{0, 1e-300, 1e-9, 1, 1e30, never}
	for seed := range 60 {
		rng := seeded(seed)
		problem := rangeBased(rng, 65+rng.IntN(60), 1+rng.IntN(8), seed%2 == 0)
		for pool := range problem.Pools {
			problem.Pools[pool].Slots = []ga.Slots{{Count: 1, Ready: float64(seed%3) * 1e7 * rng.Float64(), Startup: float64(seed % 4)}}
			odds, odd := rng.Float64()*float64(seed%5)/3, amounts[rng.IntN(len(amounts))]
			for _, kind := range problem.Kinds {
				if pool > 0 && rng.Float64() < odds {
					kind.Times[pool] = []float64{odd, kind.Times[0]}[seed%7/5]
				}
			}
		}
		problem.Kinds = slices.Insert(problem.Kinds, 3, ga.Kind{Times: problem.Kinds[0].Times})
		goal, options := unlimited(ga.Time), ga.Options{Seed: uint64(seed), Effort: 1 + seed%4*100, Threads: 1}
		one, _ := solve(t, problem, goal, options)
		options.Threads = 2 + seed%5
		if many, _ := solve(t, problem, goal, options); !reflect.DeepEqual(one, many) {
			t.Fatalf("seed %d gave another plan on %d threads", seed, options.Threads)
		}
		for _, heuristic := range heuristics() {
			if rival, _ := solve(t, problem, goal, ga.Options{Algorithm: heuristic}); !atMost(one.Makespan, rival.Makespan) {
				t.Fatalf("seed %d: %s ends at %g, and the GA at %g", seed, heuristic, rival.Makespan, one.Makespan)
			}
		}
	}
}

func TestAHugeMatrixGetsAClosePlanInLittleMemory(t *testing.T) {
	const tasks, mostBytesForATask = 60_000, 500
	for _, consistent := range []bool{false, true} {
		problem := rangeBased(seeded(4), tasks, 12, consistent)
		// The longest tasks come last, where they would be hardest to place.
		slices.SortFunc(problem.Kinds, func(a, b ga.Kind) int { return cmp.Compare(a.Times[0], b.Times[0]) })
		problem.Pools[0].Slots[0].Count = 4 // which all the pools share
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		plan, err := ga.Solve(problem, unlimited(ga.Time), ga.Options{})
		runtime.ReadMemStats(&after)
		if bytes := (after.TotalAlloc - before.TotalAlloc) / tasks; err != nil || plan.Gap > 0.015 || bytes > mostBytesForATask {
			t.Fatalf("consistent %t: the gap is %g, with %d bytes for a task, %v", consistent, plan.Gap, bytes, err)
		}
		check(t, problem, unlimited(ga.Time), plan)
		goal := ga.Goal{Objective: ga.Cost, Deadline: 1.2 * plan.Makespan, Budget: never}
		if plan, _ := solve(t, problem, goal, ga.Options{}); !plan.Feasible || plan.Gap > 0.03 {
			t.Errorf("consistent %t, under a deadline: feasible %t, gap %g", consistent, plan.Feasible, plan.Gap)
		}
	}
}

// BenchmarkMillion gives each of a million tasks its own times, on 100 pools.
func BenchmarkMillion(b *testing.B) {
	for _, c := range []struct {
		slots      int
		consistent bool
	}{{1, false}, {32, false}, {1, true}} {
		b.Run(fmt.Sprintf("%dslots/consistent=%t", c.slots, c.consistent), func(b *testing.B) {
			problem := rangeBased(seeded(1), 1_000_000, 100, c.consistent)
			problem.Pools[0].Slots[0].Count = c.slots // which all the pools share
			var before, after runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&before)
			var gaps []float64
			for b.Loop() {
				plan, err := ga.Solve(problem, unlimited(ga.Time), ga.Options{})
				if err != nil {
					b.Fatal(err)
				}
				gaps = append(gaps, plan.Gap)
			}
			runtime.ReadMemStats(&after)
			reportGaps(b, gaps)
			b.ReportMetric(float64(before.HeapAlloc)/1e6, "problem-MB")
			b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/1e6/float64(b.N), "allocated-MB")
		})
	}
}
