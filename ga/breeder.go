package ga

import (
	"cmp"
	"math"
	"math/rand"
	randv2 "math/rand/v2"

	"github.com/MaxHalford/eaopt"
)

// genetics holds the settings of the genetic algorithm. Benchmarks vary them.
type genetics struct {
	population  int
	crossover   float64 // the share of children that have two parents
	rebuilds    float64 // the share of the others that are made anew by beam search; with 0, crossover does without it too
	breedsFront bool    // Front breeds from its first plans
}

// defaultGenetics has a small population, because a search seldom lasts for more than some dozens of children.
func defaultGenetics() genetics {
	return genetics{population: 6, crossover: 0.4, rebuilds: 0.3, breedsFront: true}
}

// A breeder makes generations of children, within an effort. What it does
// depends on the seed and the effort spent, and never on the threads.
type breeder struct {
	*workerPool
	genetics
	limit, spent int
	rebuilder    *rebuilder // nil unless the problem suits beam search
}

// size gives the number of children in the next generation, and the effort for each. Both grow with
// the effort spent: a short search needs quick generations, and a long one gains from long local
// searches and can keep more threads busy.
func (b *breeder) size() (children, effort int) {
	p := b.planners[0]
	// With less than the least effort, most of a child's time would go into setting up its search.
	least, most := 16, 256
	if b.rebuilder != nil {
		least, most = len(p.wanted)/5, len(p.wanted)
	} else if len(p.wanted) > fewKinds {
		least, most = len(p.wanted)/16, len(p.wanted)
	}
	effort = min(max(b.spent/8, least), most)
	children = min(max(2, b.spent/(16*effort)&^1), 64)
	return children, max(1, min(effort, (b.limit-b.spent)/children))
}

// breed makes a generation, from the parents that choose gives. Each child goes to prepare before it changes.
func (b *breeder) breed(rng *rand.Rand, choose func() (parent, mate *genome), prepare func(*genome)) (eaopt.Individuals, error) {
	count, effort := b.size()
	children, mates := make(eaopt.Individuals, count), make(eaopt.Individuals, count)
	seeds, errs := make([]uint64, count), make([]error, count)
	// A crossover of many kinds helps only if the mutation after it has enough effort to repair the
	// child.
	kinds := len(b.planners[0].wanted)
	repairable := kinds <= fewKinds || effort >= kinds/4
	if b.rebuilder != nil {
		repairable = b.spent > 0 // beam search repairs any child, but the seeds share nothing worth keeping
	}
	for i := range children {
		parent, mate := choose()
		child := parent.Clone().(*genome)
		child.rebuilder, child.rebuilds = b.rebuilder, false
		children[i].Genome, seeds[i] = child, rng.Uint64()
		if repairable && mate != parent && rng.Float64() < b.crossover {
			mates[i].Genome = mate
		} else if b.rebuilder != nil {
			// No seed is as good a start as a beam search.
			child.rebuilds = b.spent == 0 || rng.Float64() < b.rebuilds
		}
	}
	const heavyEffort = 32
	b.each(count, effort >= heavyEffort, func(p *planner, i int) {
		rng, g := newRand(seeds[i]), children[i].Genome.(*genome)
		g.planner, g.effort = p, effort
		prepare(g)
		if mates[i].Genome != nil {
			children[i].Crossover(mates[i], rng)
		}
		children[i].Mutate(rng)
		errs[i] = children[i].Evaluate()
	})
	b.spent += count * effort
	return children, cmp.Or(errs...)
}

func (b *breeder) exhausted() bool { return b.spent >= b.limit || b.stop() }

// run evolves the genomes on eaopt until done, and returns the last population.
func run(genomes []*genome, model eaopt.Model, seed uint64, done func(eaopt.Individuals) bool) (eaopt.Individuals, error) {
	search, err := eaopt.GAConfig{
		NPops:        1,
		PopSize:      uint(len(genomes)),
		NGenerations: math.MaxUint32,
		HofSize:      1,
		Model:        model,
		EarlyStop:    func(search *eaopt.GA) bool { return done(search.Populations[0].Individuals) },
		RNG:          newRand(seed),
	}.NewGA()
	if err != nil {
		return nil, err
	}
	err = search.Minimize(func(*rand.Rand) eaopt.Genome {
		next := genomes[0]
		genomes = genomes[1:]
		return next
	})
	if err != nil {
		return nil, err
	}
	return search.Populations[0].Individuals, nil
}

// pcg is a source for the math/rand that eaopt takes, which is quick to seed.
type pcg struct{ *randv2.PCG }

func (s pcg) Int63() int64    { return int64(s.Uint64() >> 1) }
func (s pcg) Seed(seed int64) { s.PCG.Seed(uint64(seed), 0) }

func newRand(seed uint64) *rand.Rand { return rand.New(pcg{randv2.NewPCG(seed, 0)}) }
