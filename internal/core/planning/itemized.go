package planning

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga"
)

// itemized turns the outlines of a graph into leases, stage by stage, as a run
// would: each stage meets the nodes that those before it have taken.
type itemized struct{ *graph }

func (g itemized) solve(objective ga.Objective, l limits) (schedule, error) {
	for aim, tries := l, 1; ; tries++ {
		outline, err := g.graph.solve(objective, aim)
		if err != nil {
			return outline, err
		}
		if objective == ga.Time {
			aim.time = noDeadline
		}
		s, err := g.itemize(outline, objective, aim)
		if err != nil || objective != ga.Time || s.cost <= l.money || !outline.outline.Feasible || tries == 3 {
			return s, err
		}
		aim.money -= (s.cost - l.money) * 2
	}
}

func (g itemized) front() ([]schedule, error) {
	front, err := g.graph.front()
	for i := 0; err == nil && i < len(front); i++ {
		front[i], err = g.itemize(front[i], ga.Cost, limits{front[i].end + front[i].end/slack, noBudget})
	}
	return front, err
}

func (g itemized) itemize(outline schedule, objective ga.Objective, l limits) (schedule, error) {
	if objective == ga.Balanced {
		objective, l.time = ga.Cost, min(l.time, outline.end+outline.end/slack)
	}
	whole, future := summary{quality: outline.quality}, g.after(0)
	ends, lengths := make([]time.Duration, len(g.Works)), make([]time.Duration, len(g.Works))
	for _, i := range inOrder(outline.outline) {
		var start time.Duration
		for _, before := range g.Works[i].After {
			start = max(start, ends[before])
		}
		s, err := newMolds(future.after(start), i, g.models[i]).solve(objective, g.allot(outline, i, l).after(start))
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
	return schedule{summary: whole}, nil
}

// add counts in the schedule of one more stage.
func (s *summary) add(stage summary) {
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
