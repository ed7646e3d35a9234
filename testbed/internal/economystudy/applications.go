package economystudy

import (
	"math"
	"math/rand/v2"
	"time"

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
}

// stage has the runtimes of a stage's tasks at speed 1.
type stage struct {
	runtimes []time.Duration
	estimate time.Duration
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

func (d *Design) drawApplications(random *rand.Rand, grid idleGrid) (all []application) {
	gap := func() time.Duration {
		return time.Duration(random.ExpFloat64() * float64(time.Hour) / float64(d.perHour))
	}
	for arrival := gap(); arrival < d.arrivals; arrival += gap() {
		app := d.drawWork(random)
		app.arrival = arrival
		app.deadline = scale(grid.earliestEnd(app), uniform(random, 1.5, 4)) + grace
		app.leastCost = grid.leastCost(app)
		app.budget = scale(app.leastCost, uniform(random, 1.1, 2))
		all = append(all, app)
	}
	return all
}

func (d *Design) drawWork(random *rand.Rand) application {
	switch share := random.Float64(); {
	case share < sweepShare:
		return application{kind: sweep, stages: []stage{drawStage(random, d.sweepTasks.draw(random), d.taskTime)}}
	case share < sweepShare+chainShare:
		app, tasks := application{kind: chain}, d.sweepTasks.draw(random)
		for range chainStages {
			app.stages = append(app.stages, drawStage(random, scale(tasks, 1.0/chainStages), d.taskTime))
		}
		return app
	}
	return application{kind: parallel, ranks: d.parallelRanks.draw(random), stages: []stage{drawStage(random, 1, d.parallelTime)}}
}

func drawStage(random *rand.Rand, tasks int, times bounds[time.Duration]) stage {
	usual := times.draw(random)
	s := stage{runtimes: make([]time.Duration, tasks), estimate: scale(usual, logUniform(random, 0.5, 4))}
	for i := range s.runtimes {
		s.runtimes[i] = scale(usual, math.Exp(runtimeSigma*random.NormFloat64()))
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
