package stages

import (
	"cmp"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/gridbroker/gridbroker/ga"
)

// eachCase gives odd and ordinary graphs, each with a goal near HEFT's plan.
func eachCase(t *testing.T, cases int, test func(graph Graph, goal ga.Goal, seed uint64)) {
	for seed := range uint64(cases) {
		rng := rand.New(rand.NewPCG(seed, 2))
		graph := oddGraph(rng)
		if seed%8 == 0 {
			graph = gridGraph(seed, 1+rng.IntN(10), 3+rng.IntN(6), 1+rng.IntN(4))
		}
		heft, _ := checked(t, graph, earliest(), ga.Options{Algorithm: ga.HEFT})
		test(graph, goalNear(rng, heft), seed)
	}
}

func TestHeuristicsGiveValidPlans(t *testing.T) {
	eachCase(t, 200, func(graph Graph, goal ga.Goal, _ uint64) {
		for _, algorithm := range []ga.Algorithm{ga.MET, ga.MCT, ga.MECT, ga.OLB, ga.MinMin, ga.MaxMin, ga.Sufferage, ga.DBC, ga.MemoryQoS} {
			checked(t, graph, goal, ga.Options{Algorithm: algorithm})
		}
	})
}

// standing restates ga.Goal: a lower tier is better, and within a tier a lower value.
func standing(goal ga.Goal, plan Plan, running, overhead float64) (tier int, value float64) {
	late, dear := plan.Makespan > goal.Deadline*(1+1e-12), plan.Cost > goal.Budget*(1+1e-12)
	switch {
	case late && goal.Objective != ga.Time:
		return 2, plan.Makespan
	case dear:
		return 1, running
	case goal.Objective == ga.Time:
		return 0, plan.Makespan
	case goal.Objective == ga.Balanced:
		return 0, (running + overhead) * plan.Makespan
	}
	return 0, running
}

func TestSearchIsValidAndNeverWorseThanHEFT(t *testing.T) {
	eachCase(t, 1500, func(graph Graph, goal ga.Goal, seed uint64) {
		heft, heftRunning := checked(t, graph, goal, ga.Options{Algorithm: ga.HEFT})
		plan, running := checked(t, graph, goal, ga.Options{Seed: seed, Effort: 1 + int(seed%100)})
		heftTier, heftValue := standing(goal, heft, heftRunning, heftRunning/20)
		if tier, value := standing(goal, plan, running, heftRunning/20); tier > heftTier || tier == heftTier && !atMost(value, heftValue) {
			t.Errorf("seed %d, goal %+v: tier %d and value %g, against HEFT's %d and %g", seed, goal, tier, value, heftTier, heftValue)
		}
	})
}

func TestSameArgumentsGiveSamePlan(t *testing.T) {
	eachCase(t, 50, func(graph Graph, goal ga.Goal, seed uint64) {
		first, _ := checked(t, graph, goal, ga.Options{Seed: seed})
		if again, err := Solve(graph, goal, ga.Options{Seed: seed, Threads: 1}); err != nil || !reflect.DeepEqual(first, again) {
			t.Errorf("seed %d: %+v, and then %+v, %v", seed, first, again, err)
		}
	})
}

func TestFrontTradesCostForTime(t *testing.T) {
	longest := 0
	eachCase(t, 100, func(graph Graph, _ ga.Goal, seed uint64) {
		points := 1 + int(seed%7)
		front, err := Front(graph, points, ga.Options{Effort: 32})
		if err != nil || len(front) == 0 || len(front) > points {
			t.Fatalf("seed %d: %d of %d points, %v", seed, len(front), points, err)
		}
		for i, plan := range front[1:] {
			if plan.Cost <= front[i].Cost || plan.Makespan >= front[i].Makespan || !atMost(plan.Bound, plan.Cost) {
				t.Errorf("seed %d: %+v follows %+v", seed, plan, front[i])
			}
		}
		if heft, _ := checked(t, graph, earliest(), ga.Options{Algorithm: ga.HEFT}); points > 1 && !atMost(front[len(front)-1].Makespan, heft.Makespan) {
			t.Errorf("seed %d: the front stops short of HEFT's end", seed)
		}
		longest = max(longest, len(front))
	})
	if longest < 6 {
		t.Errorf("the longest front has %d points", longest)
	}
}

// textbookHEFT goes task by task, on graphs with one shape and kind a stage and no start-ups.
func textbookHEFT(graph Graph) []float64 {
	var rank func(stage int) float64
	rank = func(stage int) float64 {
		shape := graph.Stages[stage].Shapes[0]
		var sum, slots, after float64
		for pool, time := range shape.Kinds[0].Times {
			here := float64(readyBy(graph.Pools[pool], never) / shape.Widths[pool])
			sum, slots = sum+here*(time+shape.Delays[pool]), slots+here
		}
		for next := range graph.Stages {
			if slices.Contains(graph.Stages[next].After, stage) {
				after = max(after, rank(next))
			}
		}
		return sum/slots + after
	}
	order := make([]int, len(graph.Stages))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rank(b), rank(a)) })
	var uses []use
	ends := make([]float64, len(order))
	for _, stage := range order {
		shape := graph.Stages[stage].Shapes[0]
		for range shape.Kinds[0].Tasks {
			best := use{end: never}
			for pool := range graph.Pools {
				if u := firstFit(graph, uses, shape, pool, releaseOf(graph.Stages[stage], ends)); u.end < best.end {
					best = u
				}
			}
			uses, ends[stage] = append(uses, best), max(ends[stage], best.end)
		}
	}
	return ends
}

func releaseOf(stage Stage, ends []float64) float64 {
	release := stage.NotBefore
	for _, before := range stage.After {
		release = max(release, ends[before])
	}
	return release
}

// firstFit is the earliest place for one task of the shape's first kind on a pool. It ends never if there is none.
func firstFit(graph Graph, uses []use, shape Shape, pool int, release float64) use {
	starts := []float64{0}
	for _, u := range uses {
		starts = append(starts, u.end)
	}
	for _, group := range graph.Pools[pool].Cores {
		starts = append(starts, group.Ready)
	}
	slices.Sort(starts)
	for _, start := range starts {
		start = max(start, release+shape.Delays[pool])
		u := use{pool, shape.Widths[pool], start, start + shape.Kinds[0].Times[pool]}
		if overbooked(graph.Pools, append(uses, u)) == nil {
			return u
		}
	}
	return use{end: never}
}

// smallGraph has whole times, so that sums are exact, and no start-ups.
func smallGraph(rng *rand.Rand, stages, tasks, shapes int) Graph {
	whole := func(below int) float64 { return float64(rng.IntN(below)) }
	graph := Graph{Pools: make([]Pool, 2), Stages: make([]Stage, stages)}
	for i := range graph.Pools {
		graph.Pools[i] = Pool{Price: whole(4), Cores: []Cores{{2, 0}, {1 + rng.IntN(2), whole(2) * whole(300)}}}
	}
	for i := range graph.Stages {
		stage, count := &graph.Stages[i], 1+rng.IntN(tasks)
		stage.NotBefore = whole(2) * whole(200)
		for before := range i {
			if rng.IntN(3) == 0 {
				stage.After = append(stage.After, before)
			}
		}
		for range 1 + rng.IntN(shapes) {
			stage.Shapes = append(stage.Shapes, Shape{
				Kinds:  []ga.Kind{{Tasks: count, Times: []float64{1 + whole(500), 1 + whole(500)}}},
				Widths: []int{1 + rng.IntN(3), 1 + rng.IntN(3)}, Delays: []float64{whole(50), whole(50)}, Startups: []float64{0, 0},
			})
		}
	}
	return graph
}

func TestHEFTIsTheTextbooks(t *testing.T) {
	for seed := range uint64(500) {
		rng := rand.New(rand.NewPCG(seed, 3))
		graph := smallGraph(rng, 12, 1, 1)
		if seed%2 == 0 {
			// In a chain there are no gaps, which the tasks of one stage could share out in several ways.
			graph = smallGraph(rng, 3, 20, 1)
			graph.Stages[1].After, graph.Stages[2].After = []int{0}, []int{1}
		}
		plan, _ := checked(t, graph, earliest(), ga.Options{Algorithm: ga.HEFT})
		for stage, end := range textbookHEFT(graph) {
			if plan.Stages[stage].End != end {
				t.Fatalf("seed %d: stage %d ends at %g, and by the textbook at %g", seed, stage, plan.Stages[stage].End, end)
			}
		}
	}
}

// enumerate visits every shape, order and pool of the tasks, each as early as
// it can be. The best schedule for any goal is among these.
func enumerate(graph Graph, visit func(cost, end float64)) {
	n := len(graph.Stages)
	placed, shapes, ends := make([]int, n), make([]int, n), make([]float64, n)
	done := func(stage int) bool { return placed[stage] == graph.Stages[stage].Shapes[0].Kinds[0].Tasks }
	var next func(uses []use, cost float64)
	next = func(uses []use, cost float64) {
		complete := true
		for i, stage := range graph.Stages {
			complete = complete && done(i)
			if done(i) || slices.ContainsFunc(stage.After, func(before int) bool { return !done(before) }) {
				continue
			}
			for index, shape := range stage.Shapes {
				for pool := 0; pool < len(graph.Pools) && (placed[i] == 0 || shapes[i] == index); pool++ {
					u, end := firstFit(graph, uses, shape, pool, releaseOf(stage, ends)), ends[i]
					placed[i], shapes[i], ends[i] = placed[i]+1, index, max(end, u.end)
					next(append(uses, u), cost+graph.Pools[pool].Price*float64(u.cores)*(u.end-u.start))
					placed[i], ends[i] = placed[i]-1, end
				}
			}
		}
		if complete {
			visit(cost, slices.Max(ends))
		}
	}
	next(nil, 0)
}

func TestBoundsAndPlansAgainstTheOptimum(t *testing.T) {
	const cases = 150
	optimal := 0
	for seed := range uint64(cases) {
		rng := rand.New(rand.NewPCG(seed, 4))
		graph := smallGraph(rng, 2+rng.IntN(2), 2, 2)
		heft, _ := checked(t, graph, earliest(), ga.Options{Algorithm: ga.HEFT})
		thrifty := cheapestBy(heft.Makespan * (1 + rng.Float64()))
		hasty := ga.Goal{Objective: ga.Time, Deadline: never, Budget: heft.Cost * (1 + rng.Float64()/4)}
		leastCost, leastEnd, leastOfAll := never, never, never
		enumerate(graph, func(cost, end float64) {
			leastOfAll = min(leastOfAll, end)
			if end <= thrifty.Deadline {
				leastCost = min(leastCost, cost)
			}
			if cost <= hasty.Budget {
				leastEnd = min(leastEnd, end)
			}
		})
		for i, goal := range []ga.Goal{thrifty, hasty, earliest()} {
			plan, _ := checked(t, graph, goal, ga.Options{})
			optimum, value := []float64{leastCost, leastEnd, leastOfAll}[i], []float64{plan.Cost, plan.Makespan, plan.Makespan}[i]
			if !plan.Feasible || !atMost(plan.Bound, optimum) || !atMost(optimum, value) {
				t.Errorf("seed %d, goal %+v: bound %g, optimum %g, plan %+v", seed, goal, plan.Bound, optimum, plan)
			}
			if near(value, optimum) {
				optimal++
			}
		}
	}
	t.Logf("%d of %d plans are optimal", optimal, 3*cases)
	if optimal < 3*cases*99/100 {
		t.Error("that is under 99%")
	}
}
