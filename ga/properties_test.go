package ga_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/gridbroker/gridbroker/ga"
)

func mctOf(t *testing.T, problem ga.Problem) result {
	t.Helper()
	_, r := solve(t, problem, unlimited(ga.Cost), ga.Options{Algorithm: ga.MCT})
	return r
}

func TestTheGAIsValidRepeatableAndNeverWorseThanAHeuristic(t *testing.T) {
	for seed := range 400 {
		rng := seeded(seed)
		problem := shape{
			kinds: 12, tasks: []int{3, 100, 1e7}[seed%3], pools: 10, groups: 4, slots: []int{2, 1000}[rng.IntN(2)],
			startups: true, unrelated: seed%2 == 0,
		}.draw(rng)
		mct := mctOf(t, problem)
		goal, options := drawGoal(rng, mct), ga.Options{Seed: uint64(seed), Effort: 100}
		plan, got := solve(t, problem, goal, options)
		if again, _ := solve(t, problem, goal, options); !reflect.DeepEqual(plan, again) {
			t.Fatalf("seed %d gave two plans", seed)
		}
		for _, heuristic := range []ga.Algorithm{ga.MET, ga.MCT, ga.MECT} {
			if _, rival := solve(t, problem, goal, ga.Options{Algorithm: heuristic}); beats(goal, rival, got, mct) {
				t.Fatalf("seed %d, %+v: %s has %+v, the GA only %+v", seed, goal, heuristic, rival, got)
			}
		}
	}
}

func TestTheGAAgainstEnumeration(t *testing.T) {
	const trials = 1000
	for _, c := range []struct {
		name    string
		shape   shape
		optimal int
	}{
		{"one kind", shape{kinds: 1, tasks: 9, pools: 3, groups: 2, slots: 2}, 1000},
		{"one kind with start-ups", shape{kinds: 1, tasks: 9, pools: 3, groups: 2, slots: 2, startups: true}, 970},
		{"several kinds", shape{kinds: 3, tasks: 3, pools: 3, groups: 1, slots: 2, startups: true}, 970},
		{"unrelated times", shape{kinds: 6, tasks: 1, pools: 4, groups: 1, slots: 2, unrelated: true}, 970},
	} {
		t.Run(c.name, func(t *testing.T) {
			optimal, feasible, found := 0, 0, 0
			for seed := range trials {
				rng := seeded(seed)
				problem := c.shape.draw(rng)
				mct := mctOf(t, problem)
				goal := drawGoal(rng, mct)
				plan, got := solve(t, problem, goal, ga.Options{})
				best := got
				enumerate(problem, func(r result) {
					if beats(goal, r, best, mct) {
						best = r
					}
				})
				if best == got {
					optimal++
				}
				if missed, _ := standing(goal, best, mct); missed == 0 {
					feasible++
				}
				if plan.Feasible {
					found++
				}
			}
			t.Logf("optimal in %d of %d; feasible in %d of the %d that can be", optimal, trials, found, feasible)
			if optimal < c.optimal {
				t.Errorf("want at least %d optimal", c.optimal)
			}
		})
	}
}

// oneByOne follows a heuristic's definition to the letter.
func oneByOne(problem ga.Problem, algorithm ga.Algorithm) (counts [][]int, end float64) {
	slots := slotsOf(problem)
	for _, kind := range problem.Kinds {
		row := make([]int, len(problem.Pools))
		for range kind.Tasks {
			s := &slots[chooseSlot(slots, kind.Times, algorithm)]
			s.free += kind.Times[s.pool]
			row[s.pool]++
			end = max(end, s.free)
		}
		counts = append(counts, row)
	}
	return counts, end
}

func chooseSlot(slots []slot, times []float64, algorithm ga.Algorithm) int {
	lastFree := 0.0
	for _, s := range slots {
		lastFree = max(lastFree, s.free)
	}
	first, quickest := 0, -1
	for i, s := range slots {
		end := s.free + times[s.pool]
		if end < slots[first].free+times[slots[first].pool] {
			first = i
		}
		if algorithm == ga.MET || algorithm == ga.MECT && end < lastFree {
			if quickest < 0 || times[s.pool] < times[slots[quickest].pool] ||
				s.pool == slots[quickest].pool && s.free < slots[quickest].free {
				quickest = i
			}
		}
	}
	if quickest >= 0 {
		return quickest
	}
	return first
}

func TestHeuristicsOnCountsMatchTheirDefinitions(t *testing.T) {
	for seed := range 1000 {
		size := shape{kinds: 6, tasks: 40, pools: 5, groups: 3, slots: 4, startups: true, unrelated: seed%2 == 0}
		if seed%4 == 0 {
			size = shape{kinds: 60, tasks: 1, pools: 8, groups: 1, slots: 1, unrelated: true} // a time matrix
		}
		problem := size.draw(seeded(seed))
		for _, algorithm := range []ga.Algorithm{ga.MET, ga.MCT, ga.MECT} {
			plan, _ := solve(t, problem, unlimited(ga.Cost), ga.Options{Algorithm: algorithm})
			if counts, end := oneByOne(problem, algorithm); !reflect.DeepEqual(plan.Counts, counts) || plan.Makespan != end {
				t.Fatalf("seed %d, %s: got %v ending at %g, want %v ending at %g",
					seed, algorithm, plan.Counts, plan.Makespan, counts, end)
			}
		}
	}
}

func TestExtremeNumbersGiveValidPlans(t *testing.T) {
	amounts := []float64{0, 1e-300, 1e-9, 0.1, 1, 1e9, 1e30}
	counts := []int{0, 1, 7, 1e9}
	for seed := range 1500 {
		rng := seeded(seed)
		amount := func() float64 { return amounts[rng.IntN(len(amounts))] }
		problem := shape{kinds: 3, tasks: 1, pools: 3, groups: 2, slots: 1}.draw(rng)
		for p := range problem.Pools {
			problem.Pools[p].Price = amount()
			for g := range problem.Pools[p].Slots {
				problem.Pools[p].Slots[g] = ga.Slots{Count: counts[1+rng.IntN(3)], Ready: amount(), Startup: amount()}
			}
			for k := range problem.Kinds {
				problem.Kinds[k].Tasks, problem.Kinds[k].Times[p] = counts[rng.IntN(4)], amount()
			}
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			goal := drawGoal(rng, mctOf(t, problem))
			solve(t, problem, goal, ga.Options{Effort: 30})
		})
	}
}

func BenchmarkSolve(b *testing.B) {
	for _, size := range []shape{
		{kinds: 1, tasks: 1e7, pools: 10, groups: 5, slots: 300},
		{kinds: 4, tasks: 5000, pools: 3, groups: 5, slots: 30},
		{kinds: 12, tasks: 1e6, pools: 10, groups: 5, slots: 300},
		{kinds: 12, tasks: 1e6, pools: 100, groups: 5, slots: 300},
	} {
		size.startups = true
		problem := size.drawFull(seeded(1))
		mct, err := ga.Solve(problem, unlimited(ga.Cost), ga.Options{Algorithm: ga.MCT})
		if err != nil {
			b.Fatal(err)
		}
		for _, objective := range []ga.Objective{ga.Cost, ga.Time, ga.Balanced} {
			goal := ga.Goal{Objective: objective, Deadline: 2 * mct.Makespan, Budget: 0.9 * mct.Cost}
			b.Run(fmt.Sprintf("%dkinds/%dpools/%s", size.kinds, size.pools, objective), func(b *testing.B) {
				for b.Loop() {
					if _, err := ga.Solve(problem, goal, ga.Options{}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
