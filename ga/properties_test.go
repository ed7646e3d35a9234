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

// drawAny makes counts of every magnitude, or a time matrix.
func drawAny(seed int) ga.Problem {
	rng := seeded(seed)
	size := shape{
		kinds: 12, tasks: []int{3, 100, 1e7}[seed%3], pools: 10, groups: 4, slots: []int{2, 1000}[rng.IntN(2)],
		startups: true, unrelated: seed%2 == 0,
	}
	if seed%5 == 0 {
		size.kinds, size.tasks = 200, 1
	}
	return size.draw(rng)
}

func TestTheGAIsNeverWorseThanItsSeeds(t *testing.T) {
	for seed := range 300 {
		problem := drawAny(seed)
		mct := mctOf(t, problem)
		goal := drawGoal(seeded(seed), mct)
		plan, got := solve(t, problem, goal, ga.Options{Seed: uint64(seed), Effort: 1 + seed%2*100})
		tasks := 0
		for _, counts := range plan.Counts {
			tasks += total(counts)
		}
		for _, heuristic := range heuristics() {
			rivalPlan, rival := solve(t, problem, goal, ga.Options{Algorithm: heuristic})
			seeds := tasks <= 5000 || heuristic == ga.MET || heuristic == ga.MCT || heuristic == ga.HEFT
			if seeds && beats(goal, rival, got, mct) {
				t.Fatalf("seed %d, %+v: %s has %+v, the GA only %+v", seed, goal, heuristic, rival, got)
			}
			if covered(goal, rival, got) && !atMost(rivalPlan.Bound, minimised(goal, got)) {
				t.Fatalf("seed %d, %+v: %s has the bound %g, and the GA %+v", seed, goal, heuristic, rivalPlan.Bound, got)
			}
		}
	}
}

func TestThreadsNeverChangeThePlan(t *testing.T) {
	for seed := range 30 {
		problem := drawAny(seed)
		goal, options := drawGoal(seeded(seed), mctOf(t, problem)), ga.Options{Seed: uint64(seed), Effort: 1500, Threads: 1}
		one, _ := solve(t, problem, goal, options)
		options.Threads = 2 + seed%15
		if many, _ := solve(t, problem, goal, options); !reflect.DeepEqual(one, many) {
			t.Fatalf("seed %d gave another plan on %d threads", seed, options.Threads)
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
		{"one kind with start-ups", shape{kinds: 1, tasks: 9, pools: 3, groups: 2, slots: 2, startups: true}, 990},
		{"several kinds", shape{kinds: 3, tasks: 3, pools: 3, groups: 1, slots: 2, startups: true}, 990},
		{"several tasks on a slot", shape{kinds: 3, tasks: 5, pools: 2, groups: 2, slots: 1, startups: true, unrelated: true}, 990},
		{"unrelated times", shape{kinds: 6, tasks: 1, pools: 4, groups: 1, slots: 2, unrelated: true}, 990},
		{"time matrices", shape{kinds: 9, tasks: 1, pools: 3, groups: 1, slots: 1, unrelated: true}, 990},
	} {
		t.Run(c.name, func(t *testing.T) {
			optimal, feasible, found := 0, 0, 0
			for seed := range trials {
				rng := seeded(seed)
				problem := c.shape.draw(rng)
				mct := mctOf(t, problem)
				goal := drawGoal(rng, mct)
				plan, got := solve(t, problem, goal, ga.Options{})
				hasty, hastily := solve(t, problem, goal, ga.Options{Hasty: true})
				best := got
				heuristic := heuristics()[seed%len(heuristics())]
				rough, roughly := solve(t, problem, goal, ga.Options{Algorithm: heuristic})
				enumerate(problem, func(r result) {
					if covered(goal, got, r) && !atMost(plan.Bound, minimised(goal, r)) ||
						covered(goal, roughly, r) && !atMost(rough.Bound, minimised(goal, r)) {
						t.Fatalf("seed %d, %+v: %+v is below the bound %g, or %s's %g", seed, goal, r, plan.Bound, heuristic, rough.Bound)
					}
					if covered(goal, hastily, r) && !atMost(hasty.Bound, minimised(goal, r)) {
						t.Fatalf("seed %d, %+v: %+v is below the hasty plan's bound %g", seed, goal, r, hasty.Bound)
					}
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
			solve(t, problem, goal, ga.Options{Algorithm: heuristics()[seed%len(heuristics())]})
		})
	}
}
