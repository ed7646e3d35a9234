package ga

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/MaxHalford/eaopt"
)

// lateSeedEffort is the effort, for each kind, after which the late seeds are made even if the search
// goes on. They then add about a twentieth to its time.
const lateSeedEffort = 16

// evolve returns the best placement that the GA finds, and the pricings that it used.
func (c *workerPool) evolve(options Options, genes genetics) (*placement, *pricings, error) {
	p, known := c.planners[0], &pricings{stop: c.stop}
	if p.tasks == 0 {
		return p.mct(), known, nil
	}
	seeds := c.seedPopulation(options, known)
	model := &elitist{breeder: breeder{workerPool: c, genetics: genes, limit: p.effort(options)}, report: options.Progress}
	best := p.fittest(seeds...)
	model.recordBest(best)
	if p.isOptimal(best) || options.Hasty || c.stop() || p.acceptsSeed(options) && p.closeEnough(best, known) {
		return best, known, nil
	}
	if genes.rebuilds > 0 {
		model.rebuilder = p.newRebuilder(known)
	}
	// Patterns suit one end, and for Balanced it is breeding that finds the end. But a search that runs
	// until it is stopped has no time afterwards.
	patternsLast := p.goal.Objective == Balanced && options.Stop == nil
	if !patternsLast {
		seeds = append(seeds, p.patternSeeds(best, known)...)
		best = p.fittest(seeds...)
		model.recordBest(best)
	}
	if options.isQuick() && p.isNearProof(best, known) {
		model.limit = tieEffort
	}
	genomes := make([]*genome, len(seeds))
	for i, seed := range seeds {
		genomes[i] = &genome{planner: p, prices: known, placed: seed}
	}
	stallLimit := p.stallLimit(options)
	lateSeeds := sync.OnceValue(c.lateSeeds)
	last, err := run(genomes, model, options.Seed, func(individuals eaopt.Individuals) bool {
		model.recordBest(individuals[0].Genome.(*genome).placed)
		if model.spent >= lateSeedEffort*len(p.wanted) {
			lateSeeds()
		}
		return model.exhausted() || model.spent-model.gainedAt >= stallLimit
	})
	if err != nil {
		return nil, nil, err
	}
	best = p.fittest(append([]*placement{last[0].Genome.(*genome).placed}, lateSeeds()...)...)
	if patternsLast {
		best = p.fittest(append([]*placement{best}, p.patternSeeds(best, known)...)...)
	}
	best = p.fittest(best, p.reduceStartups(best))
	model.recordBest(best)
	return best, known, nil
}

// effort is the most that a search may spend.
func (p *planner) effort(options Options) int {
	switch {
	case options.Effort > 0:
		return options.Effort
	case options.Stop != nil:
		return math.MaxInt
	}
	return p.defaultEffort()
}

// defaultEffort is at least a few milliseconds' worth, since the broker plans thousands of times in
// a simulated day. It grows with the kinds so that annealing can try each a few dozen times, up to
// what takes about as long as the seeds of so large a problem.
func (p *planner) defaultEffort() int { return min(max(400, len(p.wanted)), 4000) }

// stallLimit is how much effort the search may spend without an improvement before it ends. A quick
// search gives up after half of its least effort. One that was given an effort or a time ends early
// only if the problem is tiny: after it could have tried every pair of tasks on every pool many times.
func (p *planner) stallLimit(options Options) int {
	if options.isQuick() {
		return max(200, len(p.wanted))
	}
	size := min(p.tasks, 10_000)
	return max(2000, 16*size*size*len(p.Pools))
}

// isOptimal says that breeding cannot improve on the best seed. The fills solve
// one kind exactly, unless the objective is a mix or start-ups meet a budget.
func (p *planner) isOptimal(best *placement) bool {
	if len(p.wanted) != 1 {
		return false
	}
	switch p.goal.Objective {
	case Balanced:
		return len(p.hosts(p.wanted[0])) == 1
	case Time:
		return best.cost == best.running || math.IsInf(p.goal.Budget, 1) && !p.canAnneal()
	}
	return best.cost == best.running || p.goal.inBudget(best.outcome)
}

// acceptsSeed says that a seed will do if it is close enough. With very many times, that holds even
// under Options.Stop: a child would take seconds that cannot be cut short, and hundreds of megabytes.
func (p *planner) acceptsSeed(options Options) bool {
	const mostTimesToBreed = 20_000_000
	return options.isQuick() || options.Effort == 0 && len(p.wanted)*len(p.Pools) > mostTimesToBreed
}

// closeEnough reports whether a very large problem's best seed is so near the bound that the
// default effort would gain little.
func (p *planner) closeEnough(best *placement, known *pricings) bool {
	if len(p.wanted) <= exactTasks || !p.goal.keptBy(best.outcome) {
		return false
	}
	_, gap := p.bound(best.outcome, known)
	return gap < 0.03
}

// elitist is a model in which a child replaces the worst individual, and only
// if it is better. The models of eaopt can lose their best.
type elitist struct {
	breeder
	report   func(Progress)
	best     *placement
	gainedAt int // the effort spent when best was found
}

func (*elitist) Validate() error { return nil }

func (e *elitist) Apply(population *eaopt.Population) error {
	individuals := population.Individuals[:min(len(population.Individuals), e.population)]
	pick := func() *genome {
		draw := population.RNG.Float64()
		return individuals[int(draw*draw*draw*float64(len(individuals)))].Genome.(*genome)
	}
	stuck := e.spent > e.gainedAt
	children, err := e.breed(population.RNG, func() (parent, mate *genome) { return pick(), pick() }, func(g *genome) {
		g.stuck = stuck
	})
	for _, child := range children {
		individuals = insertChild(individuals, child)
	}
	population.Individuals = individuals[:min(len(individuals), e.population)]
	return err
}

// recordBest keeps and reports a placement if it is the best so far.
func (e *elitist) recordBest(best *placement) {
	p := e.planners[0]
	if e.best != nil && p.fitness(best) >= p.fitness(e.best) {
		return
	}
	e.best, e.gainedAt = best, e.spent
	if e.report != nil {
		e.report(Progress{Effort: e.spent, Cost: best.cost, Makespan: best.end, Feasible: p.goal.keptBy(best.outcome)})
	}
}

// insertChild adds a child to sorted individuals. It replaces one that is just as
// fit, so that copies do not take over and the search can cross level ground.
func insertChild(individuals eaopt.Individuals, child eaopt.Individual) eaopt.Individuals {
	at, found := slices.BinarySearchFunc(individuals, child, func(a, b eaopt.Individual) int {
		return cmp.Compare(a.Fitness, b.Fitness)
	})
	if found {
		individuals[at] = child
		return individuals
	}
	return slices.Insert(individuals, at, child)
}
