package stages

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/ga"
)

func sweepOf(tasks int, times ...float64) []Shape {
	return []Shape{{Kinds: []ga.Kind{{Tasks: tasks, Times: times}}}}
}

func poolOf(price float64, cores int) Pool { return Pool{Price: price, Cores: []Cores{{Count: cores}}} }

func TestBadInputIsNamed(t *testing.T) {
	for want, spoil := range map[string]func(*Graph, *ga.Goal, *ga.Options){
		"cycle: stage 1 after stage 2 after stage 1": func(g *Graph, _ *ga.Goal, _ *ga.Options) {
			g.Stages[0].After, g.Stages[1].After, g.Stages[2].After = []int{1}, []int{2}, []int{1}
		},
		"cycle: stage 0 after stage 0":                       func(g *Graph, _ *ga.Goal, _ *ga.Options) { g.Stages[0].After = []int{0} },
		"stage 1: it comes after stage 3":                    func(g *Graph, _ *ga.Goal, _ *ga.Options) { g.Stages[1].After = []int{3} },
		"stage 1: it has no shape":                           func(g *Graph, _ *ga.Goal, _ *ga.Options) { g.Stages[1].Shapes = nil },
		"stage 1: its earliest start is -1":                  func(g *Graph, _ *ga.Goal, _ *ga.Options) { g.Stages[1].NotBefore = -1 },
		"stage 2: no pool can run its tasks":                 func(g *Graph, _ *ga.Goal, _ *ga.Options) { g.Stages[2].Shapes[0].Widths = []int{5} },
		"stage 2: shape 0: kind 0: pool 0: its width is 0":   func(g *Graph, _ *ga.Goal, _ *ga.Options) { g.Stages[2].Shapes[0].Widths = []int{0} },
		"stage 2: shape 0: it has 0 widths, 2 delays":        func(g *Graph, _ *ga.Goal, _ *ga.Options) { g.Stages[2].Shapes[0].Delays = []float64{1, 1} },
		"stage 2: shape 0: kind 0: it has 2 times for 1":     func(g *Graph, _ *ga.Goal, _ *ga.Options) { g.Stages[2].Shapes = sweepOf(1, 1, 1) },
		"stage 2: shape 0: kind 0: pool 0: its time is NaN":  func(g *Graph, _ *ga.Goal, _ *ga.Options) { g.Stages[2].Shapes = sweepOf(1, math.NaN()) },
		"stage 2: shape 0: kind 0: the number of tasks is -": func(g *Graph, _ *ga.Goal, _ *ga.Options) { g.Stages[2].Shapes = sweepOf(-1, 1) },
		"pool 0: the price is +Inf":                          func(g *Graph, _ *ga.Goal, _ *ga.Options) { g.Pools[0].Price = never },
		"NaN":                                                func(_ *Graph, goal *ga.Goal, _ *ga.Options) { goal.Budget = math.NaN() },
		"unknown algorithm":                                  func(_ *Graph, _ *ga.Goal, o *ga.Options) { o.Algorithm = "best" },
		"effort":                                             func(_ *Graph, _ *ga.Goal, o *ga.Options) { o.Effort = -1 },
	} {
		graph := Graph{Pools: []Pool{poolOf(1, 4)}, Stages: []Stage{{Shapes: sweepOf(1, 1)}, {Shapes: sweepOf(1, 1)}, {Shapes: sweepOf(1, 1)}}}
		goal, options := earliest(), ga.Options{}
		spoil(&graph, &goal, &options)
		if _, err := Solve(graph, goal, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFallBacks(t *testing.T) {
	// A stage takes 10 and costs 10 on the first pool, or takes 1 and costs 100 on the second.
	graph := Graph{
		Pools:  []Pool{poolOf(1, 1), poolOf(100, 1)},
		Stages: []Stage{{Shapes: sweepOf(1, 10, 1)}, {After: []int{0}, Shapes: sweepOf(1, 10, 1)}},
	}
	for _, c := range []struct {
		goal      ga.Goal
		cost, end float64
		feasible  bool
	}{
		{ga.Goal{Objective: ga.Cost, Deadline: 12, Budget: never}, 110, 11, true},
		{ga.Goal{Objective: ga.Cost, Deadline: 12, Budget: 50}, 110, 11, false},
		{ga.Goal{Objective: ga.Cost, Deadline: -never, Budget: never}, 200, 2, false},
		{ga.Goal{Objective: ga.Balanced, Deadline: 1, Budget: 50}, 200, 2, false},
		{ga.Goal{Objective: ga.Balanced, Deadline: never, Budget: never}, 200, 2, true},
		{ga.Goal{Objective: ga.Time, Deadline: never, Budget: 150}, 110, 11, true},
		{ga.Goal{Objective: ga.Time, Deadline: 5, Budget: 150}, 110, 11, false},
		{ga.Goal{Objective: ga.Time, Deadline: never, Budget: 0}, 20, 20, false},
	} {
		if plan, _ := checked(t, graph, c.goal, ga.Options{}); plan.Cost != c.cost || plan.Makespan != c.end || plan.Feasible != c.feasible {
			t.Errorf("%+v gives %+v", c, plan)
		}
	}
}

func TestFewerSlotsWhenStartupsBreakTheBudget(t *testing.T) {
	shapes := sweepOf(100, 1)
	shapes[0].Startups = []float64{1}
	graph := Graph{Pools: []Pool{poolOf(1, 100)}, Stages: []Stage{{Shapes: shapes}, {After: []int{0}, Shapes: shapes}}}
	for _, objective := range []ga.Objective{ga.Cost, ga.Time, ga.Balanced} {
		// The budget pays for ten slots in each stage, which end at 22.
		if plan, _ := checked(t, graph, ga.Goal{Objective: objective, Deadline: never, Budget: 220}, ga.Options{}); !plan.Feasible || plan.Makespan > 25 {
			t.Errorf("%s: %+v", objective, plan)
		}
	}
}

func TestLatest(t *testing.T) {
	// Stages 0 and 3 are critical. Stages 1 and 2 take turns on one core, unless there are two.
	stages := []Stage{
		{Shapes: sweepOf(1, 10, never)}, {Shapes: sweepOf(1, never, 3)}, {Shapes: sweepOf(1, never, 2)},
		{After: []int{0, 1, 2}, Shapes: sweepOf(1, 5, never)},
	}
	for _, c := range []struct {
		cores    int
		deadline float64
		want     []float64
	}{
		{1, never, []float64{10, 8, 10, 15}},
		{2, 100, []float64{10, 10, 10, 15}},
		{2, 14, []float64{10, 9, 9, 15}},
	} {
		plan, _ := checked(t, Graph{stages, []Pool{poolOf(1, 1), poolOf(1, c.cores)}}, cheapestBy(c.deadline), ga.Options{Algorithm: ga.HEFT})
		if !slices.EqualFunc(plan.Stages, c.want, func(sp StagePlan, want float64) bool { return sp.Latest == want }) {
			t.Errorf("%+v gives %+v", c, plan.Stages)
		}
	}
}

func TestWorkDoesNotGrowWithTasksOrCores(t *testing.T) {
	steps := func(times int) (total int) {
		for seed := range uint64(10) {
			p, err := newPlanner(scaled(gridGraph(seed, 10, 10, 3), times))
			if err != nil {
				t.Fatal(err)
			}
			p.heft()
			total += p.steps
		}
		return total
	}
	if few, many := steps(1), steps(100_000); many > 2*few {
		t.Errorf("%d steps, and %d for 100,000 times the tasks and the cores", few, many)
	}
}

func TestTimesOfAnyMagnitude(t *testing.T) {
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 5))
		amount := func() float64 { return logUniform(rng, 1e-12, 1e12) }
		count := func() int { return int(logUniform(rng, 1, maxCount)) }
		graph := Graph{Pools: []Pool{{amount(), []Cores{{count(), amount()}}}, {amount(), []Cores{{count(), amount()}}}}}
		for range 3 {
			graph.Stages = append(graph.Stages, Stage{NotBefore: amount(), Shapes: sweepOf(count(), amount(), amount())})
		}
		heft, _ := checked(t, graph, earliest(), ga.Options{Algorithm: ga.HEFT})
		checked(t, graph, goalNear(rng, heft), ga.Options{Effort: 32})
	}
}

func TestStopAndProgress(t *testing.T) {
	var trace []ga.Progress
	asked := 0
	plan, _ := checked(t, gridGraph(1, 10, 10, 1), earliest(), ga.Options{
		Effort:   math.MaxInt,
		Stop:     func() bool { asked++; return asked > 20 },
		Progress: func(p ga.Progress) { trace = append(trace, p) },
	})
	if len(trace) < 2 || trace[len(trace)-1].Makespan != plan.Makespan || trace[0].Makespan <= plan.Makespan {
		t.Errorf("the plan ends at %g, and the trace is %+v", plan.Makespan, trace)
	}
}

func TestSpeedups(t *testing.T) {
	for i, c := range [][2]float64{
		{Amdahl(0, 8), 8}, {Amdahl(1, 8), 1}, {Amdahl(0.1, 9), 5},
		{Downey(16, 0, 8), 8}, {Downey(16, 0, 64), 16},
		{Downey(16, 0.5, 9), 8}, {Downey(16, 0.5, 19), 152.0 / 11}, {Downey(16, 0.5, 31), 16},
		{Downey(16, 2, 9), 6.75}, {Downey(16, 2, 46), 16}, {Downey(16, 2, 100), 16},
	} {
		if !near(c[0], c[1]) {
			t.Errorf("case %d: got %g, want %g", i, c[0], c[1])
		}
	}
	for ranks := 1; ranks < 40; ranks++ {
		if low, high := Downey(16, 1, ranks), Downey(16, 1+1e-12, ranks); !near(low, high) {
			t.Errorf("on %d ranks the two models give %g and %g where they meet", ranks, low, high)
		}
	}
}
