package stages

import (
	"cmp"
	"math"
	"math/rand"
	"slices"

	"github.com/MaxHalford/eaopt"

	"github.com/gridbroker/gridbroker/ga"
)

const (
	// The default effort is so many plans for each stage, or fewer if they take
	// more than so many steps for each stage after the first. So a graph with many
	// kinds and pools takes about as long as a plain one, and no clock is read.
	plansPerStage = 100
	stepsPerStage = 55_000

	generationSize = 16 // children in a generation
)

// A breeding is an eaopt model in which children compete with their parents.
// The models of eaopt can lose their best.
type breeding struct {
	population    int
	crossoverRate float64
}

func defaultBreeding() breeding { return breeding{population: 4, crossoverRate: 0.1} }

// A search is one run of the genetic algorithm.
type search struct {
	*planner
	ranker
}

// evolve breeds from the seeds, and returns the best genome that it has seen.
func (p *planner) evolve(goal ga.Goal, options ga.Options, model breeding) (*genome, error) {
	s := &search{planner: p, ranker: ranker{Goal: goal}}
	p.steps = 0
	seeds := s.seedPopulation()
	if len(p.Stages) == 0 || options.Hasty {
		return slices.MinFunc(seeds, func(a, b *genome) int {
			return cmp.Compare(s.fitness(a.schedule.outcome), s.fitness(b.schedule.outcome))
		}), nil
	}
	effort, steps := options.Effort, math.MaxInt
	if effort == 0 {
		effort, steps = plansPerStage*len(p.Stages), stepsPerStage*max(len(p.Stages)-1, 1)
	}
	engine, err := eaopt.GAConfig{
		NPops:        1,
		PopSize:      uint(len(seeds)),
		NGenerations: uint(effort-1)/generationSize + 1,
		HofSize:      1,
		Model:        model,
		Callback:     reporter(goal, options.Progress),
		EarlyStop:    func(*eaopt.GA) bool { return p.steps > steps || options.Stop != nil && options.Stop() },
		RNG:          rand.New(rand.NewSource(int64(options.Seed))),
	}.NewGA()
	if err != nil {
		return nil, err
	}
	sown := 0
	if err := engine.Minimize(func(*rand.Rand) eaopt.Genome { sown++; return seeds[sown-1] }); err != nil {
		return nil, err
	}
	return engine.HallOfFame[0].Genome.(*genome), nil
}

// reporter tells progress, if there is one, of each generation that has a better plan.
func reporter(goal ga.Goal, progress func(ga.Progress)) func(*eaopt.GA) {
	record := math.Inf(1)
	return func(engine *eaopt.GA) {
		if best := engine.HallOfFame[0]; progress != nil && best.Fitness < record {
			record = best.Fitness
			o := best.Genome.(*genome).schedule.outcome
			progress(ga.Progress{Effort: int(engine.Generations) * generationSize, Cost: o.cost, Makespan: o.end, Feasible: keeps(goal, o)})
		}
	}
}

func (breeding) Validate() error { return nil }

func (b breeding) Apply(population *eaopt.Population) error {
	rng, living := population.RNG, b.survivors(population.Individuals)
	parent := func() eaopt.Individual { return living[min(rng.Intn(len(living)), rng.Intn(len(living)))] }
	for range generationSize {
		child := eaopt.Individual{Genome: parent().Genome.Clone()}
		if rng.Float64() < b.crossoverRate {
			child.Crossover(parent(), rng)
		} else {
			child.Mutate(rng)
		}
		if err := child.Evaluate(); err != nil {
			return err
		}
		// The child goes first, so that it wins ties and the search can cross level ground.
		living = b.survivors(slices.Insert(living, 0, child))
	}
	population.Individuals = living
	return nil
}

// survivors keeps the fittest, and only the first of those that are equally fit.
func (b breeding) survivors(all eaopt.Individuals) eaopt.Individuals {
	slices.SortStableFunc(all, func(x, y eaopt.Individual) int { return cmp.Compare(x.Fitness, y.Fitness) })
	all = slices.CompactFunc(all, func(x, y eaopt.Individual) bool { return x.Fitness == y.Fitness })
	return all[:min(len(all), b.population)]
}
