package planning

import (
	"cmp"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/ga/stages"
	"github.com/gridbroker/gridbroker/predict"
)

// maxMolds bounds the numbers of ranks that are tried for a moldable task.
const maxMolds = 8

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

// molds has a planner for each number of ranks that a stage's tasks could
// take, fewest first. A stage that is not moldable has one.
type molds []*planner

func newMolds(snapshot Snapshot, work int, model *predict.Model) (m molds) {
	for i, ranks := range rankChoices(snapshot.Stages[work].Stage, snapshot.Sites) {
		if p := newPlanner(snapshot, work, model, ranks); i == 0 || p.known() && p.placeable() == p.Unstarted.Len() && len(p.pools) > 0 {
			m = append(m, p)
		}
	}
	switch {
	case !m[0].known() || m[0].placeable() == m[0].Unstarted.Len():
	case len(m) > 1:
		// Only on more ranks does a task fit in the longest lease.
		return m[1:]
	case snapshot.Running:
		m[0].tryLongestLeases()
	}
	return m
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
	return spaced(slices.Compact(slices.Sorted(slices.Values(choices))), maxMolds)
}

// spaced keeps at most so many items, evenly from the first to the last.
func spaced[T any](items []T, most int) []T {
	kept := make([]T, min(len(items), most))
	for i := range kept {
		kept[i] = items[i*(len(items)-1)/max(len(kept)-1, 1)]
	}
	return kept
}

// inUse gives the mold that open leases were bought for, or else all.
func (m molds) inUse() molds {
	for _, p := range m {
		if slices.ContainsFunc(p.Leases, func(l Lease) bool { return !l.Closed }) {
			return molds{p}
		}
	}
	return m
}

func (m molds) margin() margin { return m[0].margin() }

func (m molds) solve(objective ga.Objective, l limits) (schedule, error) {
	all := make([]schedule, len(m))
	for i, p := range m {
		var err error
		if all[i], err = p.solve(objective, l); err != nil {
			return schedule{}, err
		}
	}
	best := slices.MinFunc(all, func(a, b schedule) int { return slices.Compare(a.rank(objective, l), b.rank(objective, l)) })
	for _, s := range all {
		// Only a mold that keeps the same limits could have done better.
		if s.measure == best.measure && s.rank(objective, l)[0] == best.rank(objective, l)[0] {
			best.bound = min(best.bound, s.bound)
		}
	}
	return best, nil
}

func (m molds) front() (all []schedule, err error) {
	for _, p := range m {
		front, err := p.front()
		if err != nil {
			return nil, err
		}
		all = append(all, front...)
	}
	return all, nil
}

// rank orders schedules as a ga.Goal does; less is better.
func (s schedule) rank(objective ga.Objective, l limits) []float64 {
	cost, end := s.cost.Float(), s.end.Seconds()
	switch {
	case objective == ga.Time && s.cost <= l.money:
		return []float64{0, end, cost}
	case objective != ga.Time && s.end > l.time:
		return []float64{2, end, cost}
	case s.cost > l.money:
		return []float64{1, cost, end}
	case objective == ga.Balanced:
		return []float64{0, cost * end, end}
	}
	return []float64{0, cost, end}
}
