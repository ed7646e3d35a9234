package stages

import (
	"fmt"
	"slices"
	"testing"

	"github.com/gridbroker/gridbroker/ga"
)

// fairHEFT is the earliest of HEFT's plans: when it chooses the shapes, and
// when every moldable stage is held to its first shape, to its second, and so on.
func fairHEFT(tb testing.TB, graph Graph) Plan {
	best, _ := checked(tb, graph, earliest(), ga.Options{Algorithm: ga.HEFT})
	for nth := range 4 {
		rigid := Graph{Stages: slices.Clone(graph.Stages), Pools: graph.Pools}
		for i, stage := range graph.Stages {
			rigid.Stages[i].Shapes = stage.Shapes[min(nth, len(stage.Shapes)-1):][:1]
		}
		if plan, err := Solve(rigid, earliest(), ga.Options{Algorithm: ga.HEFT}); err == nil && plan.Makespan < best.Makespan {
			best = plan
		}
	}
	return best
}

// A gain is in percent of fair HEFT's plan, and a gap in percent of the bound.
type gains struct{ end, endGap, cost, costGap, endAtCost float64 }

func meanGains(tb testing.TB, graphs, stages, pools, effort int, model breeding) (mean gains) {
	for seed := range uint64(graphs) {
		graph := gridGraph(seed, stages, pools, 1+int(seed%3))
		heft := fairHEFT(tb, graph)
		solve := func(goal ga.Goal) Plan {
			p, err := newPlanner(graph)
			if err != nil {
				tb.Fatal(err)
			}
			best, err := p.evolve(goal, ga.Options{Seed: seed, Effort: effort}, model)
			if err != nil || !keeps(goal, best.schedule.outcome) {
				tb.Fatalf("seed %d: no plan keeps %+v, as HEFT's does: %v", seed, goal, err)
			}
			return p.plan(best.schedule, goal)
		}
		hasty, thrifty := solve(earliest()), solve(cheapestBy(heft.Makespan))
		funded := solve(ga.Goal{Objective: ga.Time, Deadline: never, Budget: heft.Cost})
		percent := 100 / float64(graphs)
		mean.end += percent * (1 - hasty.Makespan/heft.Makespan)
		mean.cost += percent * (1 - thrifty.Cost/heft.Cost)
		mean.endAtCost += percent * (1 - funded.Makespan/heft.Makespan)
		mean.endGap += percent * hasty.Gap
		mean.costGap += percent * thrifty.Gap
	}
	return mean
}

func TestSearchGainsOnHEFT(t *testing.T) {
	mean := meanGains(t, 20, 10, 10, 0, defaultBreeding())
	t.Logf("%+v", mean)
	if mean.end < 1 || mean.cost < 5 {
		t.Error("the mean gain is under 1% of the makespan or 5% of the cost")
	}
}

func reportGains(b *testing.B, stages, pools, effort int, model breeding) {
	for b.Loop() {
		mean := meanGains(b, 40, stages, pools, effort, model)
		b.ReportMetric(mean.end, "%earlier")
		b.ReportMetric(mean.endGap, "%end-gap")
		b.ReportMetric(mean.cost, "%cheaper")
		b.ReportMetric(mean.costGap, "%cost-gap")
		b.ReportMetric(mean.endAtCost, "%earlier-at-cost")
		b.ReportMetric(0, "ns/op")
	}
}

func BenchmarkGain(b *testing.B) {
	for _, size := range [][3]int{{3, 10, 0}, {10, 4, 0}, {10, 10, 0}, {30, 10, 0}} {
		b.Run(fmt.Sprintf("stages=%d/pools=%d/effort=%d", size[0], size[1], size[2]), func(b *testing.B) {
			reportGains(b, size[0], size[1], size[2], defaultBreeding())
		})
	}
}

func BenchmarkBreeding(b *testing.B) {
	usual := defaultBreeding()
	for _, effort := range []int{0, 2000} {
		for _, model := range []breeding{{1, 0}, {usual.population, 0}, usual, {16, usual.crossoverRate}} {
			b.Run(fmt.Sprintf("effort=%d/population=%d/crossover=%g", effort, model.population, model.crossoverRate), func(b *testing.B) {
				reportGains(b, 10, 10, effort, model)
			})
		}
	}
}

// scaled has so many times the tasks and the cores.
func scaled(graph Graph, times int) Graph {
	for _, pool := range graph.Pools {
		for i := range pool.Cores {
			pool.Cores[i].Count *= times
		}
	}
	for _, stage := range graph.Stages {
		for _, shape := range stage.Shapes {
			for i := range shape.Kinds {
				shape.Kinds[i].Tasks *= times
			}
		}
	}
	return graph
}

func BenchmarkSolve(b *testing.B) {
	for _, size := range []struct{ stages, pools, kinds, scale int }{
		{2, 10, 1, 1}, {2, 10, 8, 1}, {10, 10, 1, 1}, {10, 10, 8, 1}, {10, 10, 1, 1000}, {10, 10, 8, 1000}, {10, 100, 1, 1}, {100, 10, 1, 1},
	} {
		b.Run(fmt.Sprintf("stages=%d/pools=%d/kinds=%d/scale=%d", size.stages, size.pools, size.kinds, size.scale), func(b *testing.B) {
			var graphs []Graph
			var goals []ga.Goal
			for seed := range uint64(10) {
				graph := scaled(gridGraph(seed, size.stages, size.pools, size.kinds), size.scale)
				heft, err := Solve(graph, earliest(), ga.Options{Algorithm: ga.HEFT})
				if err != nil {
					b.Fatal(err)
				}
				graphs, goals = append(graphs, graph, graph), append(goals, earliest(), cheapestBy(1.5*heft.Makespan))
			}
			for i := 0; b.Loop(); i++ {
				if _, err := Solve(graphs[i%len(graphs)], goals[i%len(goals)], ga.Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
