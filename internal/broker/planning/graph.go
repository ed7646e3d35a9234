package planning

import (
	"math"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/ga/stages"
)

// graph is all the stages that are left, and the plans that have been made for them.
type graph struct {
	// Snapshot is as it should be after wait, when the plans start. The limits count from now.
	Snapshot
	wait   seconds
	limits limits
	money  purse
	rest   *rest
	// options has, for each stage, a planner for each number of ranks that its tasks could take.
	options [][]*planner
	// chain says that no stage runs beside another. depth counts the stages of the longest chain.
	chain bool
	depth int
	// upsets is the worst of any pool's, and reaction the longest time to get a lease on free nodes.
	upsets   Upsets
	reaction seconds
	// tokenCost is a small part of what the work would cost at the mean price. Ranking adds it to each plan, so that none is free.
	tokenCost credits

	// displaces says that other applications' leases must give way to its own.
	displaces bool

	considered []*plan
	// frontPlans keeps what front has made.
	frontPlans []*plan
	outlines   map[aim]stages.Plan
	// laterStages keeps what plannerAt has made for each option of a chain's later stages.
	laterStages map[*planner]*planner
}

func newGraph(snapshot Snapshot, wait time.Duration) *graph {
	g := &graph{
		Snapshot: snapshot.withUpsets(), wait: wait.Seconds(), limits: snapshot.limits(), money: snapshot.purse(), rest: snapshot.rest(), chain: true, upsets: snapshot.Policy.Quiet,
		outlines: map[aim]stages.Plan{}, laterStages: map[*planner]*planner{}, tokenCost: 1e-12,
	}
	if wait > 0 {
		g.Snapshot = g.after(wait)
	}
	for i, stage := range g.Stages {
		g.chain = g.chain && (i == 0 || slices.Contains(stage.After, i-1))
	}
	for i, b := range g.beliefs() {
		own := g.Snapshot
		own.outlining = i > 0 || !g.chain
		g.options = append(g.options, rankOptions(own, i, b))
		p := g.options[i][0]
		for _, pl := range p.pools {
			g.reaction = max(g.reaction, pl.StartDelay.Seconds())
			g.tokenCost += pl.workPrice() * p.work() / float64(len(p.pools)) / 50
			if pl.upsets.Setback > g.upsets.Setback {
				g.upsets = pl.upsets.Upsets
			}
		}
	}
	g.limits.money = min(g.limits.money, g.reach())
	g.depth = g.rest.depth + int(slices.Max(g.longestChains(func(int) float64 { return 1 })))
	return g
}

// guessed reports whether some stage has only an estimate, or nothing.
func (g *graph) guessed() bool {
	return g.rest.guessed || slices.ContainsFunc(g.options, func(options []*planner) bool { return options[0].guessed() })
}

// unknown gives the first stage of which nothing is known, or nil.
func (g *graph) unknown() *planner {
	for _, options := range g.options {
		if options[0].unknown {
			return options[0]
		}
	}
	return nil
}

// longestChains gives, for each stage, the greatest sum of lengths along a chain that ends with it.
func (g *graph) longestChains(length func(stage int) float64) []float64 {
	chains := make([]float64, len(g.Stages))
	for i, stage := range g.Stages {
		for _, before := range stage.After {
			chains[i] = max(chains[i], chains[before])
		}
		chains[i] += length(i)
	}
	return chains
}

// plansFor gives the algorithm's plans for an aim: one for a graph of stages, and else one for each number of ranks.
func (g *graph) plansFor(a aim) (plans []*plan, _ error) {
	if len(g.Stages) > 1 {
		pl, err := g.planStages(a)
		return []*plan{pl}, err
	}
	for _, p := range g.options[0] {
		stage, err := p.solve(g.lessUpsets(a), g.fundsFor(0, nil))
		if err != nil {
			return nil, err
		}
		plans = append(plans, &plan{of: g, stages: []*stagePlan{stage}, aim: a, gap: stage.gap})
	}
	return plans, nil
}

// lessUpsets tightens an aim's limits by the wait for the start, by the Later stages and, if it is cautious, by the delay and cost that the grid may add.
func (g *graph) lessUpsets(a aim) aim {
	a = g.rest.leave(a)
	a.time -= g.wait
	if a.caution > 0.5 {
		a.time -= g.meanSetback(0) * exponentialAt(a.caution)
		a.money /= logNormal(g.upsets.Cost, g.upsets.CostDoubt)(a.caution)
	}
	return a
}

// planStages plans each stage within its part of the limits, on the slots that those before it have left.
func (g *graph) planStages(a aim) (*plan, error) {
	outline, err := g.outline(a)
	if err != nil {
		return nil, err
	}
	pl := &plan{of: g, stages: make([]*stagePlan, len(g.Stages)), aim: a, gap: outline.Gap}
	future, ends := g.Snapshot, make([]seconds, len(g.Stages))
	if !g.chain {
		future = g.after(0) // It is changed below.
	}
	for _, i := range inOrder(outline) {
		var start seconds
		for _, before := range g.Stages[i].After {
			start = max(start, ends[before])
		}
		own := g.partOf(g.lessUpsets(a), outline, i)
		own.time -= start
		stage, err := g.plannerAt(future, start, g.options[i][outline.Stages[i].Shape]).solve(own, g.fundsFor(i, pl.stages))
		if err != nil {
			return nil, err
		}
		pl.stages[i], ends[i] = stage, start+max(stage.horizon, stage.end()*stage.frame.stretch)
		// A stage whose sample is complete buys nothing, and so leaves its slots to the others.
		if g.chain || g.Stages[i].MayStart == 0 {
			continue
		}
		_, wanted, err := stage.drafts()
		if err != nil {
			return nil, err
		}
		for _, d := range wanted {
			future.take(stage.by.purchaseOf(d), fromSeconds(start)+d.end)
		}
	}
	return pl, nil
}

// plannerAt gives an option's planner on the nodes as they should be when its stage starts.
func (g *graph) plannerAt(future Snapshot, start seconds, option *planner) *planner {
	switch {
	case !option.outlining:
		return option
	case g.laterStages[option] != nil:
		return g.laterStages[option]
	}
	p := option.on(future.after(fromSeconds(start)))
	if g.chain {
		g.laterStages[option] = p
	}
	return p
}

// partOf gives a stage its end and its cost in an outline, stretched as far as the whole outline could be.
func (g *graph) partOf(whole aim, outline stages.Plan, stage int) aim {
	own, planned := whole, outline.Stages[stage]
	if outline.Makespan > 0 && !math.IsInf(whole.time, 1) {
		own.time = whole.time * planned.End / outline.Makespan
	}
	switch {
	case whole.objective == ga.Cost:
		// It spends no more than its end calls for.
		own.money = math.Inf(1)
	case !g.chain || whole.objective == ga.Balanced:
		// Left to hurry, it would take the cores that the outline means for the others.
		own.objective, own.time, own.money = ga.Cost, min(own.time, planned.End*g.options[stage][0].stretchFor(whole)), math.Inf(1)
	case outline.Cost > 0 && !math.IsInf(whole.money, 1):
		running := g.options[stage][0].runningCost
		own.money = running + (whole.money-g.runningCost())*planned.Cost/outline.Cost
	}
	return own
}

// runningCost is what the running tasks will still cost.
func (g *graph) runningCost() (cost credits) {
	for _, options := range g.options {
		cost += options[0].runningCost
	}
	return cost
}
