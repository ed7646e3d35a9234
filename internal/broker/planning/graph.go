package planning

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/ga/stages"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/units"
)

// graph is all the stages that are left. As a solver it gives outlines: plans
// on bare cores, which share the time and the money among the stages.
type graph struct {
	Snapshot
	// stages goes with the snapshot's Works.
	stages []molds
	// unknown is the first stage of which nothing is known, or nil.
	unknown *planner
	problem stages.Graph
}

func newGraph(snapshot Snapshot) *graph {
	g := &graph{Snapshot: snapshot}
	snapshot.outlining = len(snapshot.Stages) > 1
	for i, work := range snapshot.Stages {
		if work.Model == nil {
			work.Model = predict.Fit(work.Evidence)
		}
		g.stages = append(g.stages, newMolds(snapshot, i, work.Model))
		if g.unknown == nil && !g.stages[i][0].known() {
			g.unknown = g.stages[i][0]
		}
	}
	return g
}

// solver gives the schedules of the whole application, lease by lease.
func (g *graph) solver() solver {
	if len(g.stages) == 1 {
		return g.stages[0]
	}
	g.stateProblem()
	return &itemized{graph: g}
}

// outliner is a solver that is quicker for stages, as it gives only their outlines.
func (g *graph) outliner() solver {
	if len(g.stages) == 1 {
		return g.stages[0]
	}
	g.stateProblem()
	return g
}

// tailCost is what the running tasks will still cost.
func (g *graph) tailCost() (cost units.Credits) {
	for _, m := range g.stages {
		cost += m[0].tailCost()
	}
	return cost
}

// guess is the time of a task of which nothing is known: that of an average known one, if there is any.
func (g *graph) guess() time.Duration {
	var sum, count time.Duration
	for _, m := range g.stages {
		for _, k := range m[0].kinds {
			sum, count = sum+k.Expected, count+1
		}
	}
	return max(sum/max(count, 1), time.Second)
}

func (g *graph) stateProblem() {
	index, guess := map[string]int{}, predict.Fit(predict.Evidence{Estimate: g.guess()})
	for _, site := range g.Sites {
		for _, cluster := range site.Clusters {
			index[ClusterName(site.Name, cluster.Cluster)] = len(g.problem.Pools)
			g.problem.Pools = append(g.problem.Pools, stages.Pool{Price: perSecond(cluster.For(g.Class, false).Price), Cores: g.cores(site, cluster)})
		}
	}
	for _, m := range g.stages {
		if pools := m[0].pools; len(pools) == 1 && pools[0].members != nil && len(pools[0].groups) > 0 {
			index[pools[0].name()] = len(g.problem.Pools)
			g.problem.Pools = append(g.problem.Pools, stages.Pool{
				Price: perSecond(pools[0].Price), Cores: []stages.Cores{{Count: pools[0].NodeSize.Cores, Ready: pools[0].groups[0].ready.Seconds()}},
			})
		}
	}
	for i, m := range g.stages {
		if !m[0].known() {
			m = g.guessed(i, guess)
		}
		stage := stages.Stage{After: g.Stages[i].After}
		for _, p := range m.inUse() {
			stage.Shapes = append(stage.Shapes, p.shapeAmong(g.problem.Pools, index))
		}
		if m[0].Unstarted.Len() == 0 && len(m[0].tails) > 0 {
			stage.NotBefore = slices.Max(m[0].tails).Seconds()
		}
		g.problem.Stages = append(g.problem.Stages, stage)
	}
}

// guessed gives the molds of a stage that is not known well enough, on what there is or else on a guess.
func (g *graph) guessed(stage int, guess *predict.Model) molds {
	snapshot := g.Snapshot
	snapshot.Stages, snapshot.outlining = slices.Clone(g.Stages), true
	snapshot.Stages[stage].OnTrial = false
	if g.stages[stage][0].model.Basis() != predict.Unknown {
		guess = g.stages[stage][0].model
	}
	return newMolds(snapshot, stage, guess)
}

// cores gives a cluster's cores by when they fall free. The application's own are free when their tasks end.
func (g *graph) cores(site Site, cluster Cluster) []stages.Cores {
	busy, gap, wariness := map[time.Duration]int{}, g.stages[0][0].usefulGap(), g.wariness(cluster)
	for _, node := range cluster.Nodes {
		room := cluster.NodeSize.Cores
		// Uses that follow each other on a node take its cores once, until the last has ended.
		for _, use := range slices.SortedFunc(slices.Values(node.Busy), func(a, b market.Use) int { return cmp.Compare(b.For, a.For) }) {
			if use.After-cluster.Age < gap {
				busy[rough(scale(use.For-cluster.Age, wariness))] += min(use.Cores, room)
				room -= min(use.Cores, room)
			}
		}
	}
	for _, taken := range cluster.Taken {
		if taken.Stage == 0 {
			busy[rough(taken.For)] += taken.Cores
		}
	}
	for _, m := range g.stages {
		for l, lease := range m[0].Leases {
			if lease.Site == site.Name && lease.Cluster == cluster.Cluster {
				busy[m[0].tails[l]] += lease.Cores * len(lease.Running) / lease.Slots
			}
		}
	}
	all := len(cluster.Nodes) * cluster.NodeSize.Cores
	free := all
	for _, count := range busy {
		free -= count
	}
	busy[0] += max(free, 0)
	var cores []stages.Cores
	left := min(all, cmp.Or(site.MaxCores, all))
	for _, ready := range slices.Sorted(maps.Keys(busy)) {
		if count := min(busy[ready], left); count > 0 {
			cores, left = append(cores, stages.Cores{Count: count, Ready: ready.Seconds()}), left-count
		}
	}
	return cores
}

// shapeAmong states a stage's tasks on all the graph's pools, of which the planner has only those that fit.
func (p *planner) shapeAmong(pools []stages.Pool, index map[string]int) stages.Shape {
	shape := stages.Shape{
		Kinds: p.timedKinds(), Widths: slices.Repeat([]int{1}, len(pools)),
		Delays: make([]float64, len(pools)), Startups: make([]float64, len(pools)),
	}
	for _, pl := range p.pools {
		at, cores := index[pl.name()], 0
		for _, group := range pools[at].Cores {
			cores += group.Count
		}
		use := LeaseUse(pl.Offer, pl.shape, pl.packed)
		// An outline knows only cores, so a GPU stands for its part of them.
		taken := max(pl.BilledCores(use), float64(use.GPUs*pl.NodeSize.Cores)/float64(max(pl.NodeSize.GPUs, 1)))
		shape.Widths[at] = max(min(int(math.Ceil(taken/float64(pl.packed)))*pl.shape.Nodes, cores), 1)
		if !slices.ContainsFunc(p.Leases, func(l Lease) bool { return l.in(pl) && l.Started && !l.Closed }) {
			shape.Delays[at], shape.Startups[at] = (pl.Queue + pl.StartDelay - pl.usualStartup()).Seconds(), pl.startup().Seconds()
		}
	}
	for k, kind := range shape.Kinds {
		shape.Kinds[k].Times = slices.Repeat([]float64{math.Inf(1)}, len(pools))
		for i, pl := range p.pools {
			if len(pl.groups) > 0 && len(pools[index[pl.name()]].Cores) > 0 {
				shape.Kinds[k].Times[index[pl.name()]] = kind.Times[i]
			}
		}
		if slices.Min(append(shape.Kinds[k].Times, math.Inf(1))) == math.Inf(1) {
			shape.Kinds[k].Tasks = 0
		}
	}
	return shape
}

// margin is the widest of any stage, with the last tasks of the longest chain.
func (g *graph) margin() (whole margin) {
	chains := g.longestChains(func(i int) time.Duration { return g.stages[i].margin().lastTask })
	for i, m := range g.stages {
		own := m.margin()
		whole.reserve, whole.hopeful = own.reserve, own.hopeful
		whole.share, whole.lastTask, whole.overrun = max(whole.share, own.share), max(whole.lastTask, chains[i]), max(whole.overrun, own.overrun)
	}
	return whole
}

// longestChains gives, for each stage, the longest sum of lengths along a chain that ends with it.
func (g *graph) longestChains(length func(stage int) time.Duration) []time.Duration {
	chains := make([]time.Duration, len(g.Stages))
	for i, work := range g.Stages {
		for _, before := range work.After {
			chains[i] = max(chains[i], chains[before])
		}
		chains[i] += length(i)
	}
	return chains
}

func (g *graph) solve(objective ga.Objective, l limits) (schedule, error) {
	if l.money != noBudget {
		l.money -= g.tailCost()
	}
	plan, err := stages.Solve(g.problem, l.goal(objective), ga.Options{Algorithm: g.Algorithm, Hasty: g.hasty()})
	return g.outline(plan, l.goal(objective)), err
}

func (g *graph) front() (front []schedule, err error) {
	plans, err := stages.Front(g.problem, frontPoints, ga.Options{Algorithm: g.Algorithm})
	for _, plan := range plans {
		front = append(front, g.outline(plan, cheapestInItsTime()))
	}
	return front, err
}

func (g *graph) outline(plan stages.Plan, goal ga.Goal) schedule {
	s := schedule{outline: plan}
	s.end, s.quality = fromSeconds(plan.Makespan), qualityOf(goal, plan.Cost, plan.Makespan, plan.Bound, plan.Gap)
	for i := range plan.Stages {
		p, cost := g.stages[i][0], g.costIn(s, i)
		s.risk, s.cost = blend(s.risk, s.cost, p.risk(p.margin().lastTask/2), cost), addCredits(s.cost, cost)
	}
	return s
}
