package planning

import (
	"cmp"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga/stages"
)

// maxRankOptions bounds the numbers of ranks that are tried for a moldable task.
const maxRankOptions = 8

// Cores gives what a task of a stage has in all, if it is given so many ranks. Zero depends on the cluster.
func Cores(stage *api.Stage, ranks int) int {
	switch {
	case stage.Spread.Ranks > 0:
		return ranks
	case stage.Spread.Exclusive:
		return max(stage.Spread.Nodes, 1) * stage.Resources.Cores
	}
	return max(stage.Spread.Nodes, 1) * max(stage.Resources.Cores, 1)
}

// Gain gives how many times quicker a moldable task is said to be on some ranks than on its fewest.
func Gain(spread api.Spread) func(ranks int) float64 {
	model := spread.Speedup
	speedup := func(ranks int) float64 { return stages.Amdahl(model.Serial, ranks) }
	switch {
	case spread.MaxRanks == 0:
		return nil
	case model.Parallelism > 0:
		speedup = func(ranks int) float64 { return stages.Downey(model.Parallelism, model.Variance, ranks) }
	}
	return func(ranks int) float64 { return speedup(ranks) / speedup(spread.Ranks) }
}

// rankOptions gives a planner for each number of ranks that a stage's tasks could take, fewest first. A stage that is not moldable has one.
func rankOptions(snapshot Snapshot, stage int, b *belief) (options []*planner) {
	var fewest *planner
	for _, ranks := range rankChoices(snapshot.Stages[stage].Stage, snapshot.Sites) {
		p := newPlanner(snapshot, stage, b, ranks, nil)
		fewest = cmp.Or(fewest, p)
		if len(p.pools) > 0 && p.placeable() == p.Unstarted.Len() && !p.tooLong {
			options = append(options, p)
		}
	}
	if options == nil {
		return []*planner{fewest}
	}
	// A lease that is about to start decides. Plans that kept giving it up for other ranks would never run a task.
	for _, lease := range snapshot.Stages[stage].Leases {
		at := slices.IndexFunc(options, func(p *planner) bool { return p.Stage.Spread.Ranks == lease.Ranks })
		if at >= 0 && !lease.Started && !lease.Closed && !lease.Overdue && lease.StartsIn < time.Minute {
			return options[at : at+1]
		}
	}
	return options
}

// rankChoices gives the ends of a range, doublings, and the numbers that fill nodes or all that a cluster sells.
func rankChoices(stage *api.Stage, sites []Site) []int {
	spread := stage.Spread
	choices := []int{spread.Ranks}
	if spread.MaxRanks <= spread.Ranks {
		return choices
	}
	for ranks := spread.Ranks; ranks < spread.MaxRanks; ranks *= 2 {
		choices = append(choices, ranks)
	}
	for _, site := range sites {
		for _, cluster := range site.Clusters {
			node, nodes := max(processesOn(cluster.NodeSize, stage), 1), min(len(cluster.Nodes), cmp.Or(cluster.MaxNodes, len(cluster.Nodes)))
			most := min(nodes*node, cmp.Or(site.MaxCores, spread.MaxRanks), spread.MaxRanks)
			choices = append(choices, divideUp(spread.Ranks, node)*node, most/node*node, most)
		}
	}
	choices = slices.DeleteFunc(choices, func(ranks int) bool { return ranks < spread.Ranks || ranks > spread.MaxRanks })
	return spaced(slices.Compact(slices.Sorted(slices.Values(choices))), maxRankOptions)
}

// spaced keeps at most so many items, evenly from the first to the last.
func spaced[T any](items []T, most int) []T {
	kept := make([]T, min(len(items), most))
	for i := range kept {
		kept[i] = items[i*(len(items)-1)/max(len(kept)-1, 1)]
	}
	return kept
}
