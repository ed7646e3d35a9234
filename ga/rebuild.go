package ga

import (
	"math"
	"math/rand"
	"slices"

	"github.com/gridbroker/gridbroker/ga/internal/beam"
)

// isFullMatrix says that the problem is a time matrix in which each machine gets many tasks, so that
// its relaxation is close to its best plan. It is false if the tasks are too many for beam search.
func (p *planner) isFullMatrix() bool {
	const leastPerMachine = 8
	if len(p.wanted) <= fewKinds || p.tasks != len(p.wanted) || p.tasks > exactTasks || p.tasks < leastPerMachine*len(p.Pools) {
		return false
	}
	return !slices.ContainsFunc(p.timelines, func(r timeline) bool { return !r.hasOneSlot() })
}

// A rebuilder makes plans by beam search. It finds plans of a quite different shape than the
// parent's, which annealing seldom does, and annealing then mends their last few tasks.
type rebuilder struct {
	machines []beam.Machine
	regrets  []float64 // what each task would waste on its second best machine, in rising order
	mean     float64   // of the tasks' least weighed times
}

// newRebuilder returns nil unless the goal is the earliest end of a full matrix, whatever it costs.
func (p *planner) newRebuilder(known *pricings) *rebuilder {
	// Each step of the search takes time in proportion to the machines, and helps less with more of them.
	const mostMachines = 64
	if !known.ampleBudget || !p.isFullMatrix() || len(p.Pools) > mostMachines {
		return nil
	}
	weights := known.earliest.weights
	r := &rebuilder{mean: known.earliest.work / float64(p.tasks)}
	for pool, weight := range weights {
		r.machines = append(r.machines, beam.Machine{Start: p.timelines[pool].idle[0].end, Weight: weight})
	}
	for _, kind := range p.wanted {
		first, second := math.Inf(1), math.Inf(1)
		for pool, time := range p.Kinds[kind].Times {
			if weighed := time * weights[pool]; weighed < second {
				first, second = min(first, weighed), max(first, weighed)
			}
		}
		r.regrets = append(r.regrets, second-first)
	}
	slices.Sort(r.regrets)
	// Where most tasks suit several machines equally, waste cannot guide the search.
	const tied = 1e-4
	if regret := r.regrets[len(r.regrets)/4]; regret <= tied*r.mean || math.IsInf(regret, 1) {
		return nil
	}
	return r
}

// temperature draws one at which each machine has about eight tasks that could well go elsewhere.
// With fewer the loads cannot be levelled, and with more the search wastes too much.
func (r *rebuilder) temperature(rng *rand.Rand) float64 {
	const perMachine, variation = 8, 1.3
	loose := float64(len(r.machines)) * perMachine * math.Pow(variation, 2*rng.Float64()-1)
	return r.regrets[min(int(loose), len(r.regrets)/2)] / 2
}

// rebuild replaces the placement by beam search, and leaves the rest of the effort for annealing.
// With a mate, the long tasks on which both agree stay where they are. The short ones never do,
// because it takes them to level the loads.
func (g *genome) rebuild(mate *placement, rng *rand.Rand) {
	// scoresPerEffort makes a unit of effort take about as long here as in annealing, so that
	// the threads of a generation end together.
	const share, scoresPerEffort = 0.6, 180
	p, r := g.planner, g.rebuilder
	problem := beam.Problem{Tasks: make([]beam.Task, len(p.wanted)), Machines: r.machines, Temperature: r.temperature(rng)}
	for i, kind := range p.wanted {
		problem.Tasks[i].Times = p.Kinds[kind].Times
	}
	if mate != nil {
		long := r.mean * (0.4 + rng.Float64())
		own, other := p.poolsOf(g.placed), p.poolsOf(mate)
		for i, kind := range p.wanted {
			pool := own[kind]
			problem.Tasks[i].Machine = pool
			problem.Tasks[i].Fixed = pool == other[kind] && p.time(kind, pool)*r.machines[pool].Weight > long
		}
	}
	spent := int(share * float64(g.effort))
	g.effort -= spent
	if !problem.Search(spent*scoresPerEffort, rng.Uint64(), g.prices.stop) {
		return
	}
	p.begin()
	for i, kind := range p.wanted {
		p.place(kind, problem.Tasks[i].Machine, 1)
	}
	g.placed = p.finish()
	g.parent = p.fittest(g.parent, g.placed)
}

// poolsOf gives the pool of each kind that has one task.
func (p *planner) poolsOf(placed *placement) []int {
	pools := make([]int, len(p.Kinds))
	for pool, l := range placed.loads {
		for _, b := range l.batches {
			pools[b.Kind] = pool
		}
	}
	return pools
}
