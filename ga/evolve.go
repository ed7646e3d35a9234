package ga

import (
	"cmp"
	"math/rand"
	"slices"

	"github.com/MaxHalford/eaopt"
)

const (
	populationSize = 12
	broodSize      = 10 // children in a generation
	crossoverRate  = 0.1
	// leastGain is the relative gain in the objective that keeps the search going.
	leastGain = 1e-4
)

// evolve breeds from the seeds, and returns the best placement that it has seen.
func (p *planner) evolve(seeds []*placement, options Options) (*placement, error) {
	best := p.fittest(seeds...)
	if p.settled(best) {
		return best, nil
	}
	generations := uint(cmp.Or(options.Effort, defaultEffort)-1)/broodSize + 1
	search, err := eaopt.GAConfig{
		NPops:        1,
		PopSize:      uint(len(seeds)),
		NGenerations: generations,
		HofSize:      1,
		Model:        elitist{},
		EarlyStop:    stagnant(generations/2 + 1),
		RNG:          rand.New(rand.NewSource(int64(options.Seed))),
	}.NewGA()
	if err != nil {
		return nil, err
	}
	err = search.Minimize(func(*rand.Rand) eaopt.Genome {
		seed := seeds[0]
		seeds = seeds[1:]
		return &genome{planner: p, placed: seed}
	})
	if err != nil {
		return nil, err
	}
	best = search.HallOfFame[0].Genome.(*genome).placed
	return p.fittest(best, p.economise(best)), nil
}

// settled says that breeding cannot improve on the best seed. The fills solve
// one kind exactly, unless the objective is a mix or start-ups meet a budget.
func (p *planner) settled(best *placement) bool {
	if len(p.wanted) != 1 {
		return len(p.wanted) == 0
	}
	switch p.goal.Objective {
	case Balanced:
		return len(p.hosts[p.wanted[0]]) == 1
	case Time:
		return best.cost == best.running
	}
	return best.cost == best.running || p.goal.inBudget(best.outcome)
}

// stagnant stops a search that has gained nothing for so many generations.
func stagnant(patience uint) func(*eaopt.GA) bool {
	var record float64
	var since uint
	return func(search *eaopt.GA) bool {
		if best := search.HallOfFame[0].Fitness; search.Generations == 0 || best < record-leastGain {
			record, since = best, search.Generations
		}
		return search.Generations-since >= patience
	}
}

// elitist is a steady-state model in which a child replaces the worst
// individual, and only if it is better. The models of eaopt can lose their best.
type elitist struct{}

func (elitist) Validate() error { return nil }

func (elitist) Apply(population *eaopt.Population) error {
	rng := population.RNG
	for range broodSize {
		child := eaopt.Individual{Genome: choose(population).Genome.Clone()}
		if rng.Float64() < crossoverRate {
			child.Crossover(choose(population), rng)
		} else {
			child.Mutate(rng)
		}
		if err := child.Evaluate(); err != nil {
			return err
		}
		population.Individuals = admit(population.Individuals, child)
	}
	return nil
}

// choose picks a parent from a sorted population, mostly from among the best.
func choose(population *eaopt.Population) eaopt.Individual {
	draw := population.RNG.Float64()
	return population.Individuals[int(draw*draw*float64(len(population.Individuals)))]
}

// admit adds a child to sorted individuals. It replaces one that is just as
// fit, so that copies do not take over and the search can cross level ground.
func admit(individuals eaopt.Individuals, child eaopt.Individual) eaopt.Individuals {
	at, found := slices.BinarySearchFunc(individuals, child, func(a, b eaopt.Individual) int {
		return cmp.Compare(a.Fitness, b.Fitness)
	})
	if found {
		individuals[at] = child
		return individuals
	}
	individuals = slices.Insert(individuals, at, child)
	return individuals[:min(len(individuals), populationSize)]
}
