package planning

import (
	"cmp"
	"math"
	"math/rand"
	"slices"

	"github.com/MaxHalford/eaopt"

	"github.com/gridbroker/gridbroker/ga"
)

// The search makes population x generations plans, in about a millisecond.
const population, generations = 8, 12

// improve breeds from the considered plans, with a ranking as the fitness. The algorithms of package ga
// know only mean times, so this is where idle slots, late last tasks and doubt get their say.
// It changes the first stage only, and only where no other stage runs beside that.
func (g *graph) improve(rank ranking) (*plan, error) {
	best := g.best(rank)
	if cmp.Or(g.Algorithm, ga.GA) != ga.GA || !g.chain || len(best.stages[0].loads) == 0 || !g.leavesRoom(best) {
		return best, nil
	}
	seeds := slices.DeleteFunc(slices.Clone(g.considered), func(pl *plan) bool { return pl.stages[0].by != best.stages[0].by })
	slices.SortStableFunc(seeds, rank.compare)
	search, err := eaopt.GAConfig{
		NPops: 1, PopSize: population, NGenerations: generations, HofSize: 1, RNG: rand.New(rand.NewSource(1)),
		Model: eaopt.ModDownToSize{NOffsprings: population, SelectorA: eaopt.SelTournament{NContestants: 2}, SelectorB: eaopt.SelElitism{}, MutRate: 1},
	}.NewGA()
	if err != nil {
		return nil, err
	}
	made := 0
	err = search.Minimize(func(*rand.Rand) eaopt.Genome {
		made++
		return &genome{seeds[(made-1)%len(seeds)], rank, false}
	})
	if err != nil {
		return nil, err
	}
	bred := search.HallOfFame[0].Genome.(*genome).plan
	g.considered = append(g.considered, bred)
	return bred, nil
}

// leavesRoom reports whether a plan is far enough above its bound to be worth a search.
func (g *graph) leavesRoom(pl *plan) bool {
	if !g.safe(pl) {
		return true
	}
	// The first plan was made for the median case, with no margin, so its bound holds for every plan.
	bold := g.considered[0]
	value, bound := pl.cost(), bold.cost()
	for _, l := range bold.stages[0].loads {
		bound -= l.waste
	}
	if ga.Objective(g.Optimize) != ga.Cost {
		value, bound = pl.play(paced).end.mean(), bold.end()
	}
	return value > bound/(1+bold.gap)*(1+g.Policy.WorthwhileGain)
}

// genome is a plan. Its genes are the first stage's counts, the width of the leases on each pool, and its horizon.
// The operators make a new plan and never change one, so clones can share it.
type genome struct {
	*plan
	fitness ranking
	// edited says that it has made its plan since it was last evaluated, so that no other has that.
	edited bool
}

func (g *genome) Evaluate() (float64, error) {
	fitness := g.fitness(g.plan)
	if g.edited {
		release(&g.played)
		release(&g.stages[0].played)
		g.edited = false
	}
	return fitness, nil
}

func (g *genome) Clone() eaopt.Genome { return &genome{g.plan, g.fitness, false} }

// edit gives the genome its own copy of the first stage, to change.
func (g *genome) edit() *stagePlan {
	stage := new(*g.stages[0])
	stage.loads, stage.played = slices.Clone(stage.loads), [2]*futures{}
	g.plan = &plan{of: g.of, stages: append([]*stagePlan{stage}, g.stages[1:]...), aim: g.aim, gap: g.gap}
	g.edited = true
	return stage
}

// Crossover is never called. Two good plans differ in little but their margins, and mixing them gained nothing.
func (g *genome) Crossover(eaopt.Genome, *rand.Rand) {}

// Mutate moves tasks to another pool, changes the width of a pool's leases, or moves the horizon.
func (g *genome) Mutate(random *rand.Rand) {
	stage := g.edit()
	at := random.Intn(len(stage.loads))
	switch from, choice := stage.loads[at], random.Float64(); {
	case choice < 0.1:
		stage.loads[at] = stage.lay(from.pool, from.counts, max(from.width*(1+3*random.Intn(2))/2, 1))
	case choice < 0.25:
		// Small steps tune the margin. Long ones reach plans with few slots, which idle less.
		stage.horizon *= math.Exp([]float64{0.2, 1.5}[random.Intn(2)] * random.NormFloat64())
		for i, l := range stage.loads {
			stage.loads[i] = stage.lay(l.pool, l.counts, 0)
		}
	default:
		if choice < 0.6 {
			from = slices.MaxFunc(stage.loads, func(a, b load) int { return cmp.Compare(a.end+a.task, b.end+b.task) })
		}
		k, to := random.Intn(len(from.counts)), random.Intn(len(stage.by.pools))
		if random.Intn(2) == 0 {
			to = stage.loads[random.Intn(len(stage.loads))].pool
		}
		// Amounts of every size are as likely, up to a whole round of the pool.
		amount := int(math.Pow(1.5*float64(from.slots+1), random.Float64()))
		stage.move(k, from.pool, to, min(amount, from.counts[k]))
	}
}

func (plan *stagePlan) find(pool int) (at int, found bool) {
	return slices.BinarySearchFunc(plan.loads, pool, func(l load, pool int) int { return l.pool - pool })
}

// move takes tasks of a kind from one pool to another, if they can run there and its site has the money.
func (plan *stagePlan) move(k, from, to, count int) {
	p := plan.by
	if from == to || count == 0 || !p.times[k][to].fits || len(p.pools[to].groups) == 0 {
		return
	}
	site, capped := p.pools[to].siteIndex, plan.money.caps(p.pools[to].siteIndex)
	var before []load
	var most credits
	if capped {
		before, most = slices.Clone(plan.loads), max(plan.costAt(site), plan.fair[site]/plan.capMargin())
	}
	plan.add(k, from, -count)
	plan.add(k, to, count)
	if capped && plan.costAt(site) > most {
		plan.loads = before
	}
}

func (plan *stagePlan) add(k, pool, count int) {
	counts, width := make([]int, len(plan.by.kinds)), 0
	at, found := plan.find(pool)
	if found {
		copy(counts, plan.loads[at].counts)
		width = plan.loads[at].width
		plan.loads = slices.Delete(plan.loads, at, at+1)
	}
	counts[k] += count
	if slices.Max(counts) > 0 {
		plan.loads = slices.Insert(plan.loads, at, plan.lay(pool, counts, width))
	}
}
