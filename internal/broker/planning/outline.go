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
)

// An outline is a plan on bare cores. It orders the stages, and shares the time and the money among them.

// outlineCaution is that of every outline, so that one serves all the plans for the same limits.
const outlineCaution = 0.8

func (g *graph) outline(a aim) (stages.Plan, error) {
	a.caution, a.paced = outlineCaution, true
	if outline, known := g.outlines[a]; known {
		return outline, nil
	}
	l := g.lessUpsets(a).limits
	l.money -= g.runningCost()
	outline, err := stages.Solve(g.stagesProblem(), l.goal(a.objective), ga.Options{Algorithm: g.Algorithm, Hasty: g.Shared && g.Running})
	g.outlines[a] = outline
	return outline, err
}

// inOrder lists the stages as an outline starts them.
func inOrder(outline stages.Plan) []int {
	order := make([]int, len(outline.Stages))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(outline.Stages[a].Start, outline.Stages[b].Start) })
	return order
}

// stagesProblem states the graph as a problem of package stages.
func (g *graph) stagesProblem() (problem stages.Graph) {
	index := map[string]int{}
	for _, site := range g.Sites {
		for _, cluster := range site.Clusters {
			index[ClusterName(site.Name, cluster.Cluster)] = len(problem.Pools)
			problem.Pools = append(problem.Pools, stages.Pool{Price: perSecond(coreRate(cluster.For(g.Class, false))), Cores: g.cores(site, cluster)})
		}
	}
	for _, options := range g.options {
		if pools := options[0].pools; len(pools) == 1 && pools[0].members != nil && len(pools[0].groups) > 0 {
			index[pools[0].name] = len(problem.Pools)
			problem.Pools = append(problem.Pools, stages.Pool{
				Price: perSecond(market.Rate(pools[0].Price)), Cores: []stages.Cores{{Count: pools[0].NodeSize.Cores, Ready: pools[0].groups[0].ready.Seconds()}},
			})
		}
	}
	for i, options := range g.options {
		stage := stages.Stage{After: g.Stages[i].After}
		for _, p := range options {
			stage.Shapes = append(stage.Shapes, p.shapeAmong(problem.Pools, index))
		}
		if options[0].Unstarted.Len() == 0 {
			stage.NotBefore = options[0].runningEnd
		}
		problem.Stages = append(problem.Stages, stage)
	}
	return problem
}

// cores gives a cluster's cores by when they fall free. The application's own are free when their tasks end.
func (g *graph) cores(site Site, cluster Cluster) []stages.Cores {
	busy, gap := map[time.Duration]int{}, g.options[0][0].usefulGap()
	var sorted []market.Use
	for _, node := range cluster.Nodes {
		room, uses := cluster.NodeSize.Cores, node.Busy
		if len(uses) > 1 {
			sorted = append(sorted[:0], uses...)
			slices.SortFunc(sorted, func(a, b market.Use) int { return cmp.Compare(b.For, a.For) })
			uses = sorted
		}
		// Uses that follow each other on a node take its cores once, until the last has ended.
		for _, use := range uses {
			if use.After-cluster.Age < gap {
				busy[rough(use.For-cluster.Age)] += min(use.Cores, room)
				room -= min(use.Cores, room)
			}
		}
	}
	for _, taken := range cluster.Taken {
		if taken.Stage == 0 {
			busy[rough(taken.For)] += taken.Cores
		}
	}
	for _, m := range g.options {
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
		Kinds: p.timedKinds(1), Widths: slices.Repeat([]int{1}, len(pools)),
		Delays: make([]float64, len(pools)), Startups: make([]float64, len(pools)),
	}
	for i, pl := range p.pools {
		at, cores := index[pl.name], 0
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
		shape.Delays[at] += p.overrun(outlineCaution) * p.shortestTime(i)
	}
	for k, kind := range shape.Kinds {
		shape.Kinds[k].Times = slices.Repeat([]float64{math.Inf(1)}, len(pools))
		for i, pl := range p.pools {
			if len(pl.groups) > 0 && len(pools[index[pl.name]].Cores) > 0 {
				shape.Kinds[k].Times[index[pl.name]] = kind.Times[i]
			}
		}
		if slices.Min(append(shape.Kinds[k].Times, math.Inf(1))) == math.Inf(1) {
			shape.Kinds[k].Tasks = 0
		}
	}
	return shape
}
