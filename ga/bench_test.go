package ga_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gridbroker/gridbroker/ga"
)

// rangeBased makes a matrix as Braun's "hihi" ones were made. In a consistent one, machines rank alike for every task.
func rangeBased(rng *rand.Rand, tasks, machines int, consistent bool) (problem ga.Problem) {
	for range tasks {
		length, times := 1+2999*rng.Float64(), make([]float64, machines)
		for i := range times {
			times[i] = length * (1 + 999*rng.Float64())
		}
		if consistent {
			slices.Sort(times)
		}
		problem.Kinds = append(problem.Kinds, ga.Kind{Tasks: 1, Times: times})
	}
	problem.Pools = slices.Repeat([]ga.Pool{{Price: 1, Slots: []ga.Slots{{Count: 1}}}}, machines)
	return problem
}

// brokerLike makes a problem whose slots have start-ups and fall free at different times, and a goal that can be kept.
func (s shape) brokerLike(t testing.TB, seed int) (ga.Problem, ga.Goal) {
	s.groups, s.startups, s.unrelated = 5, true, seed%2 == 0
	problem := s.drawFull(seeded(seed))
	for p := range problem.Pools {
		problem.Pools[p].Price++
	}
	mct, _ := solve(t, problem, unlimited(ga.Cost), ga.Options{Algorithm: ga.MCT})
	return problem, ga.Goal{Objective: []ga.Objective{ga.Cost, ga.Time, ga.Balanced}[seed%3], Deadline: 1.5 * mct.Makespan, Budget: mct.Cost}
}

func (s shape) name() string {
	return fmt.Sprintf("%dkinds/%dtasks/%dpools", s.kinds, s.tasks, s.pools)
}

// BenchmarkCounts solves problems like the broker's, at the default effort, under goals that can be kept.
func BenchmarkCounts(b *testing.B) {
	for _, size := range []shape{
		{kinds: 1, tasks: 1e7, pools: 10, slots: 300},
		{kinds: 1, tasks: 1e4, pools: 100, slots: 300},
		{kinds: 4, tasks: 30, pools: 5, slots: 30},
		{kinds: 4, tasks: 1000, pools: 5, slots: 30},
		{kinds: 12, tasks: 1e6, pools: 10, slots: 300},
		{kinds: 20, tasks: 200, pools: 100, slots: 30},
		{kinds: 20, tasks: 1e6, pools: 100, slots: 300},
	} {
		problems, goals := make([]ga.Problem, 30), make([]ga.Goal, 30)
		for i := range problems {
			problems[i], goals[i] = size.brokerLike(b, i)
		}
		b.Run(size.name(), func(b *testing.B) {
			var gaps []float64
			for i := 0; b.Loop(); i = (i + 1) % len(problems) {
				plan, err := ga.Solve(problems[i], goals[i], ga.Options{})
				if err != nil {
					b.Fatal(err)
				}
				gaps = append(gaps, plan.Gap)
			}
			reportGaps(b, gaps)
		})
	}
}

func reportGaps(b *testing.B, gaps []float64) {
	sum := 0.0
	for _, gap := range gaps {
		sum += gap
	}
	b.ReportMetric(100*sum/float64(len(gaps)), "mean-gap-%")
	b.ReportMetric(100*slices.Max(gaps), "worst-gap-%")
}

// BenchmarkScale gives every task its own times, on 100 pools.
func BenchmarkScale(b *testing.B) {
	for _, slots := range []int{1, 32} {
		for _, tasks := range []int{10_000, 100_000} {
			b.Run(fmt.Sprintf("%dslots/%dtasks", slots, tasks), func(b *testing.B) {
				problem := rangeBased(seeded(1), tasks, 100, false)
				problem.Pools[0].Slots[0].Count = slots // which all the pools share
				b.ReportAllocs()
				var gaps []float64
				for b.Loop() {
					plan, err := ga.Solve(problem, unlimited(ga.Time), ga.Options{})
					if err != nil {
						b.Fatal(err)
					}
					gaps = append(gaps, plan.Gap)
				}
				reportGaps(b, gaps)
			})
		}
	}
}
