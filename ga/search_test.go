package ga_test

import (
	"testing"

	"github.com/gridbroker/gridbroker/ga"
)

func TestAReplanStartsFromTheLastPlan(t *testing.T) {
	problem, goal := rangeBased(seeded(1), 200, 8, false), unlimited(ga.Time)
	last, _ := solve(t, problem, goal, ga.Options{Effort: 2000})
	cold, _ := solve(t, problem, goal, ga.Options{Effort: 1})
	warm, _ := solve(t, problem, goal, ga.Options{Effort: 1, Start: last.Counts})
	if !atMost(warm.Makespan, last.Makespan) || warm.Makespan >= cold.Makespan {
		t.Errorf("the last plan ends at %g, one from it at %g, and one from nothing at %g", last.Makespan, warm.Makespan, cold.Makespan)
	}
}

func TestAnyStartIsRepaired(t *testing.T) {
	for seed := range 100 {
		earlier, _ := solve(t, drawAny(seed+1), unlimited(ga.Time), ga.Options{Algorithm: ga.MCT})
		earlier.Counts[0][0] = []int{-1, 1 << 62}[seed%2]
		solve(t, drawAny(seed), unlimited(ga.Time), ga.Options{Effort: 1, Start: earlier.Counts})
	}
}

func TestAStoppedSearchGivesTheLastPlanThatItReported(t *testing.T) {
	problem := rangeBased(seeded(2), 300, 8, true)
	for _, polls := range []int{0, 5, 100, 1000} {
		var trace []ga.Progress
		plan, _ := solve(t, problem, unlimited(ga.Time), ga.Options{
			Stop:     func() bool { polls--; return polls < 0 },
			Progress: func(p ga.Progress) { trace = append(trace, p) },
		})
		for i, p := range trace[1:] {
			if p.Effort < trace[i].Effort || !atMost(p.Makespan, trace[i].Makespan) {
				t.Errorf("%+v follows %+v", p, trace[i])
			}
		}
		if last := trace[len(trace)-1]; last.Makespan != plan.Makespan {
			t.Errorf("the plan ends at %g, and the trace at %g", plan.Makespan, last.Makespan)
		}
	}
}

func TestOneKindIsProvedOptimal(t *testing.T) {
	for seed := range 300 {
		problem := shape{kinds: 1, tasks: []int{5, 500, 1e7}[seed%3], pools: 10, groups: 4, slots: 300}.draw(seeded(seed))
		goal := drawGoal(seeded(seed), mctOf(t, problem))
		if plan, _ := solve(t, problem, goal, ga.Options{}); plan.Feasible && plan.Gap > 1e-4 {
			t.Errorf("seed %d, %+v: the gap is %g", seed, goal, plan.Gap)
		}
	}
}

func TestAFrontRunsFromTheCheapestToTheEarliest(t *testing.T) {
	for seed := range 40 {
		problem, points := drawAny(seed), 1+seed%7
		front, err := ga.Front(problem, points, ga.Options{Effort: 100})
		if err != nil || len(front) == 0 || len(front) > points {
			t.Fatalf("seed %d: %d plans of %d, %v", seed, len(front), points, err)
		}
		for i, plan := range front {
			check(t, problem, unlimited(ga.Balanced), plan)
			if i > 0 && (plan.Cost <= front[i-1].Cost || plan.Makespan >= front[i-1].Makespan) {
				t.Fatalf("seed %d: of plans %d and %d, one beats the other", seed, i-1, i)
			}
		}
		cheapest, _ := solve(t, problem, unlimited(ga.Cost), ga.Options{Effort: 100})
		earliest, _ := solve(t, problem, unlimited(ga.Time), ga.Options{Effort: 100})
		if !atMost(front[0].Cost, cheapest.Cost) || points > 1 && !atMost(front[len(front)-1].Makespan, earliest.Makespan) {
			t.Fatalf("seed %d: the front misses an extreme", seed)
		}
	}
}

func TestManyKindsGetAPlanNearItsBound(t *testing.T) {
	plan, _ := solve(t, rangeBased(seeded(3), 2*ga.MaxDenseKinds, 20, true), unlimited(ga.Time), ga.Options{})
	if plan.Gap > 0.01 {
		t.Errorf("the gap is %g", plan.Gap)
	}
}
