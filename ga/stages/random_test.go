package stages

import (
	"math"
	"math/rand/v2"

	"github.com/gridbroker/gridbroker/ga"
)

var never = math.Inf(1)

func earliest() ga.Goal { return ga.Goal{Objective: ga.Time, Deadline: never, Budget: never} }

func logUniform(rng *rand.Rand, low, high float64) float64 {
	return low * math.Pow(high/low, rng.Float64())
}

// gridGraph is an application on a grid of unlike, partly busy clusters. Half
// its stages are sweeps of some kinds, a fifth rigid parallel tasks, and the rest moldable.
func gridGraph(seed uint64, stages, pools, kinds int) Graph {
	rng := rand.New(rand.NewPCG(seed, 1))
	var graph Graph
	speeds := make([]float64, pools)
	for pool := range speeds {
		speeds[pool] = logUniform(rng, 0.7, 1.6)
		cores := 32 << rng.IntN(3)
		busy := rng.IntN(cores/8) * 4
		graph.Pools = append(graph.Pools, Pool{
			Price: math.Pow(speeds[pool], 1.5) * (0.7 + 0.6*rng.Float64()) / 3600,
			Cores: []Cores{{Count: cores - busy}, {Count: busy, Ready: 3600 * rng.Float64()}},
		})
	}
	for i := range stages {
		stage := Stage{Shapes: gridShapes(rng, speeds, kinds)}
		for before := range i {
			if rng.Float64() < 2.5/float64(stages) {
				stage.After = append(stage.After, before)
			}
		}
		graph.Stages = append(graph.Stages, stage)
	}
	return graph
}

func gridShapes(rng *rand.Rand, speeds []float64, kinds int) []Shape {
	var paces, delays, startups []float64
	for _, speed := range speeds {
		paces = append(paces, logUniform(rng, 0.8, 1.25)/speed)
		delays, startups = append(delays, 120*rng.Float64()), append(startups, 5)
	}
	shape := func(width int) Shape {
		s := Shape{Delays: delays, Startups: startups}
		for range speeds {
			s.Widths = append(s.Widths, width)
		}
		return s
	}
	with := func(s Shape, tasks int, time float64) Shape {
		kind := ga.Kind{Tasks: tasks}
		for _, pace := range paces {
			kind.Times = append(kind.Times, pace*time)
		}
		s.Kinds = append(s.Kinds, kind)
		return s
	}
	switch draw := rng.IntN(10); {
	case draw < 5:
		sweep, tasks := shape(1), int(logUniform(rng, 50, 5000))
		for range kinds {
			sweep = with(sweep, tasks/kinds, logUniform(rng, 60, 1800))
		}
		return []Shape{sweep}
	case draw < 7:
		return []Shape{with(shape(4<<rng.IntN(4)), 1+rng.IntN(16), logUniform(rng, 600, 7200))}
	}
	var shapes []Shape
	tasks, work := 1+rng.IntN(16), logUniform(rng, 2, 40)*3600
	parallelism, variance := logUniform(rng, 8, 128), 2*rng.Float64()
	for ranks := 8; ranks <= 64; ranks *= 2 {
		shapes = append(shapes, with(shape(ranks), tasks, work/Downey(parallelism, variance, ranks)))
	}
	return shapes
}

// oddGraph has all the corners: no tasks, no time, no price, no cores, ties,
// pools that are too narrow, and stages that are listed before those they wait for.
func oddGraph(rng *rand.Rand) Graph {
	amount := func() float64 {
		return []float64{0, 1, 2, 0.1, 0.3, 10 * rng.Float64(), logUniform(rng, 1e-3, 1e4)}[rng.IntN(7)]
	}
	count := func() int { return []int{0, 1, rng.IntN(8), rng.IntN(100), rng.IntN(100_000)}[rng.IntN(5)] }
	graph := Graph{Pools: make([]Pool, 1+rng.IntN(4)), Stages: make([]Stage, rng.IntN(7))}
	for i := range graph.Pools {
		graph.Pools[i].Price = amount()
		for range rng.IntN(4) {
			graph.Pools[i].Cores = append(graph.Pools[i].Cores, Cores{count(), amount()})
		}
	}
	sure := rng.IntN(len(graph.Pools))
	graph.Pools[sure].Cores = append(graph.Pools[sure].Cores, Cores{5, amount()})
	order := rng.Perm(len(graph.Stages))
	for at, i := range order {
		stage := &graph.Stages[i]
		stage.NotBefore = amount() * float64(rng.IntN(2))
		for range rng.IntN(min(at, 3) + 1) {
			stage.After = append(stage.After, order[rng.IntN(at)])
		}
		for range 1 + rng.IntN(3) {
			shape := Shape{Kinds: make([]ga.Kind, rng.IntN(4))}
			for pool := range graph.Pools {
				shape.Widths = append(shape.Widths, 1+rng.IntN(5))
				shape.Delays, shape.Startups = append(shape.Delays, amount()), append(shape.Startups, amount())
				for k := range shape.Kinds {
					time := amount()
					if pool != sure && rng.IntN(4) == 0 {
						time = never
					}
					shape.Kinds[k] = ga.Kind{Tasks: count(), Times: append(shape.Kinds[k].Times, time)}
				}
			}
			stage.Shapes = append(stage.Shapes, shape)
		}
	}
	return graph
}

// goalNear has limits around a plan's cost and end, on either side.
func goalNear(rng *rand.Rand, plan Plan) ga.Goal {
	limit := func(value float64) float64 {
		return []float64{never, value, value * logUniform(rng, 0.5, 3)}[rng.IntN(3)]
	}
	objective := []ga.Objective{ga.Cost, ga.Time, ga.Balanced}[rng.IntN(3)]
	return ga.Goal{Objective: objective, Deadline: limit(plan.Makespan), Budget: limit(plan.Cost)}
}
