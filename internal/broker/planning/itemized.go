package planning

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga"
)

// itemized turns the outlines of a graph into leases, stage by stage, as a run
// would: each stage meets the nodes that those before it have taken.
type itemized struct {
	*graph
	// known is the front, once it has been made.
	known []schedule
}

// solve looks at the front too: an outline knows nothing of nodes, so the best one need not give the best leases.
func (g *itemized) solve(objective ga.Objective, l limits) (schedule, error) {
	outline, err := g.graph.solve(objective, l)
	if err != nil {
		return outline, err
	}
	aim := l
	if objective == ga.Time {
		aim.time = noDeadline
	}
	own, err := g.itemize(outline, objective, aim)
	if err != nil {
		return own, err
	}
	front, err := g.front()
	best := slices.MinFunc(append([]schedule{own}, front...), func(a, b schedule) int {
		return slices.Compare(a.rank(objective, l), b.rank(objective, l))
	})
	best.quality = outline.quality.of(best.summary)
	return best, err
}

func (g *itemized) front() ([]schedule, error) {
	if g.known != nil {
		return slices.Clone(g.known), nil
	}
	outlines, err := g.graph.front()
	if err != nil {
		return nil, err
	}
	for i, outline := range outlines {
		deadlines := []time.Duration{outline.end + outline.end/slack}
		if i == 0 {
			// The cheapest leases may take longer than the cheapest outline.
			deadlines = append(deadlines, noDeadline)
		}
		for _, deadline := range deadlines {
			s, err := g.itemize(outline, ga.Cost, limits{deadline, noBudget})
			if err != nil {
				return nil, err
			}
			g.known = append(g.known, s)
		}
	}
	return slices.Clone(g.known), nil
}

func (g *itemized) itemize(outline schedule, objective ga.Objective, l limits) (schedule, error) {
	if objective == ga.Balanced {
		objective, l.time = ga.Cost, min(l.time, outline.end+outline.end/slack)
	}
	whole, future := summary{}, g.after(0)
	ends, lengths := make([]time.Duration, len(g.Stages)), make([]time.Duration, len(g.Stages))
	for _, i := range inOrder(outline.outline) {
		var start time.Duration
		for _, before := range g.Stages[i].After {
			start = max(start, ends[before])
		}
		s, err := newMolds(future.after(start), i, g.stages[i][0].model).solve(objective, g.allot(outline, i, l).after(start))
		if err != nil {
			return s, err
		}
		for _, d := range s.wanted {
			future.take(s.by.purchaseOf(d), start+d.end)
		}
		ends[i], lengths[i] = start+s.end, s.upperEnd-s.end
		whole.add(s.later(start).summary)
	}
	whole.upperEnd = whole.end + slices.Max(g.longestChains(func(i int) time.Duration { return lengths[i] }))
	whole.quality = outline.quality.of(whole)
	return schedule{summary: whole}, nil
}

// add counts in the schedule of one more stage.
func (s *summary) add(stage summary) {
	s.risk = blend(s.risk, s.cost, stage.risk, stage.cost)
	s.cost, s.upperCost, s.slowStarts = addCredits(s.cost, stage.cost), addCredits(s.upperCost, stage.upperCost), s.slowStarts+stage.slowStarts
	s.end = max(s.end, stage.end)
	for _, share := range stage.byPool {
		at := slices.IndexFunc(s.byPool, func(other api.PlanShare) bool { return other.Site == share.Site && other.Cluster == share.Cluster })
		if at < 0 {
			s.byPool = append(s.byPool, share)
			continue
		}
		sum := &s.byPool[at]
		sum.Tasks, sum.Cores, sum.Cost = sum.Tasks+share.Tasks, max(sum.Cores, share.Cores), addCredits(sum.Cost, share.Cost)
	}
}
