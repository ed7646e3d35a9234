package ga

import (
	"math/rand"

	"github.com/MaxHalford/eaopt"
)

// A genome is the number of tasks of each kind on each pool. Its operators
// replace the placement and never change it, so clones can share one.
type genome struct {
	planner *planner // of the thread that works on it
	prices  *pricings
	placed  *placement
	parent  *placement // what a mutation has to beat
	effort  int        // that a mutation may spend
	stuck   bool       // the last generation gained nothing
	// rebuilder is nil unless the problem suits beam search.
	rebuilder *rebuilder
	rebuilds  bool // the mutation starts with a beam search
}

func (g *genome) Evaluate() (float64, error) { return g.planner.fitness(g.placed), nil }

func (g *genome) Clone() eaopt.Genome {
	clone := *g
	clone.parent = g.placed
	return &clone
}

// Crossover keeps what the parents share and solves the rest anew, if the problem suits that.
// Otherwise it takes from the mate the whole placement of some kinds. It leaves the mate alone,
// because eaopt would not evaluate it again.
func (g *genome) Crossover(mate eaopt.Genome, rng *rand.Rand) {
	if g.rebuilder != nil {
		g.rebuild(mate.(*genome).placed, rng)
		return
	}
	p := g.planner
	fromMate := make([]bool, len(p.Kinds))
	for _, kind := range p.wanted {
		fromMate[kind] = rng.Intn(2) == 0
	}
	steps := make([]step, 0, len(p.wanted))
	inherit := func(parent *placement, isMate bool) {
		for pool, l := range parent.loads {
			for _, b := range l.batches {
				if fromMate[b.Kind] == isMate {
					steps = append(steps, step{pool, b})
				}
			}
		}
	}
	inherit(g.placed, false)
	inherit(mate.(*genome).placed, true)
	g.placed = p.arrange(steps)
}

// Mutate is a local search. It moves tasks in bulk when kinds have many tasks, and anneals task by
// task when they have few. A small problem gets both.
func (g *genome) Mutate(rng *rand.Rand) {
	p := g.planner
	if g.rebuilds {
		g.rebuild(nil, rng)
	}
	if !p.canAnneal() || len(p.wanted) <= fewKinds && rng.Intn(2) == 0 {
		g.placed = p.hillClimb(g.placed, g.effort, rng, g.prices.stop)
	} else {
		g.anneal(rng)
	}
}
