package economystudy

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/testbed/internal/world"
	"github.com/gridbroker/gridbroker/units"
)

type kind string

const (
	sweep    kind = "sweep"
	chain    kind = "chain"
	parallel kind = "parallel"
)

const (
	sweepShare, chainShare = 0.6, 0.2
	chainStages            = 3
	runtimeSigma           = 0.3
	// grace is added to every deadline.
	grace = time.Hour

	// In the hard mix, these shares of the budgets are too small, and of the stages have a wide scatter.
	infeasibleShare, scatteredShare = 0.25, 0.25
	scatteredSigma                  = 1
)

// application is a user's request, with the true runtimes, which the broker is not told.
type application struct {
	kind kind
	// arrival counts from the end of the warm-up, and deadline from the arrival.
	arrival, deadline time.Duration
	stages            []stage
	// ranks is zero unless the application is parallel.
	ranks             int
	leastCost, budget units.Credits
	siteBudgets       api.SiteBudgets
	// sites is nil if it may use them all.
	sites []string
}

// stage has the runtimes of a stage's tasks at speed 1.
type stage struct {
	runtimes []time.Duration
	estimate time.Duration
	// affinity multiplies each cluster's speed for this stage. It is empty where the clusters suit all stages alike.
	affinity map[world.ClusterID]float64
}

func (s stage) work() (sum time.Duration) {
	for _, runtime := range s.runtimes {
		sum += runtime
	}
	return sum
}

func (s stage) meanRuntime() time.Duration { return s.work() / time.Duration(len(s.runtimes)) }

func (a application) tasks() (count int) {
	for _, s := range a.stages {
		count += len(s.runtimes)
	}
	return count
}

func (a application) feasible() bool { return a.budget >= a.leastCost }

// generator draws the applications of a seed. What sets a mix apart comes from streams of its own,
// so all mixes but the long one have the same arrivals, sizes and estimates.
type generator struct {
	*Design
	mix                                 mix
	grid                                idleGrid
	random, affinities, hardships, caps *rand.Rand
}

func (g generator) applications() (all []application) {
	gap := func() time.Duration {
		return time.Duration(g.random.ExpFloat64() * float64(time.Hour) / float64(g.perHour))
	}
	for arrival := gap(); arrival < g.arrivals; arrival += gap() {
		if g.mix == longMix {
			all = append(all, g.longWork(arrival))
			arrival += (longEvery - 1) * gap()
			continue
		}
		app := g.work()
		app.arrival = arrival
		stretch, slack := uniform(g.random, 1.5, 4), uniform(g.random, 1.1, 2)
		app.deadline = scale(g.grid.earliestEnd(app), stretch) + grace
		app.leastCost = g.grid.leastCost(app)
		app.budget = scale(app.leastCost, slack)
		if g.mix == cappedMix || g.mix == fewSitesMix {
			app = g.withCaps(app, stretch, slack)
		}
		if g.mix == hardMix && g.hardships.Float64() < infeasibleShare {
			app.budget = scale(app.leastCost, uniform(g.hardships, 0.3, 0.8))
		}
		all = append(all, app)
	}
	return all
}

func (g generator) work() application {
	switch share := g.random.Float64(); {
	case share < sweepShare:
		return application{kind: sweep, stages: []stage{g.stage(g.sweepTasks.draw(g.random), g.taskTime)}}
	case share < sweepShare+chainShare:
		app, tasks := application{kind: chain}, g.sweepTasks.draw(g.random)
		for range chainStages {
			app.stages = append(app.stages, g.stage(scale(tasks, 1.0/chainStages), g.taskTime))
		}
		return app
	}
	return application{kind: parallel, ranks: g.parallelRanks.draw(g.random), stages: []stage{g.stage(1, g.parallelTime)}}
}

func (g generator) stage(tasks int, times bounds[time.Duration]) stage {
	usual := times.draw(g.random)
	s := stage{runtimes: make([]time.Duration, tasks), estimate: scale(usual, logUniform(g.random, 0.5, 4))}
	sigma := runtimeSigma
	if g.mix == hardMix && g.hardships.Float64() < scatteredShare {
		sigma = scatteredSigma
	}
	for i := range s.runtimes {
		s.runtimes[i] = scale(usual, math.Exp(sigma*g.random.NormFloat64()))
	}
	if g.mix == hardMix || g.mix == hurriedMix {
		s.affinity = map[world.ClusterID]float64{}
		for _, c := range g.grid {
			s.affinity[c.id] = uniform(g.affinities, 0.7, 1.4)
		}
	}
	return s
}

func (b bounds[T]) draw(random *rand.Rand) T {
	return scale(b.least, logUniform(random, 1, float64(b.most)/float64(b.least)))
}

func uniform(random *rand.Rand, least, most float64) float64 {
	return least + (most-least)*random.Float64()
}

func logUniform(random *rand.Rand, least, most float64) float64 {
	return least * math.Pow(most/least, random.Float64())
}

func scale[T ~int | ~int64](value T, factor float64) T { return T(math.Round(float64(value) * factor)) }
