package stages

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/ga/internal/ranking"
)

// Front gives up to so many plans, from the cheapest to the earliest, none of
// which is both dearer and later than another. It solves the graph once for
// each point. A plan's Bound is on the running cost of ending no later.
func Front(graph Graph, points int, options ga.Options) ([]Plan, error) {
	if points < 1 {
		return nil, fmt.Errorf("the front has %d points; give at least 1", points)
	}
	p, err := newPlanner(graph)
	if err != nil {
		return nil, err
	}
	found, err := p.sweep(points, options)
	if err != nil {
		return nil, err
	}
	var front []Plan
	for _, s := range undominated(found) {
		front = append(front, p.plan(s, cheapestBy(s.end)))
	}
	return front, nil
}

func cheapestBy(deadline float64) ga.Goal {
	return ga.Goal{Objective: ga.Cost, Deadline: deadline, Budget: math.Inf(1)}
}

// sweep finds the cheapest schedule, the earliest, and the cheapest by deadlines between them.
func (p *planner) sweep(points int, options ga.Options) ([]*schedule, error) {
	cheapest, err := p.solve(cheapestBy(math.Inf(1)), options)
	if err != nil || points == 1 {
		return []*schedule{cheapest}, err
	}
	earliest, err := p.solve(ga.Goal{Objective: ga.Time, Deadline: math.Inf(1), Budget: math.Inf(1)}, options)
	if err != nil {
		return nil, err
	}
	found := []*schedule{cheapest, earliest}
	// Deadlines fall by equal ratios, from the end of the plan before: it is often well before its own deadline.
	for left, last := points-2, cheapest.end; left > 0 && last > earliest.end && earliest.end > 0; left-- {
		deadline := last * math.Pow(earliest.end/last, 1/float64(left+1))
		s, err := p.solve(cheapestBy(deadline), options)
		if err != nil {
			return nil, err
		}
		found, last = append(found, s), min(deadline, s.end)
	}
	return found, nil
}

// undominated keeps, cheapest first, the schedules that end before all cheaper ones.
func undominated(all []*schedule) []*schedule {
	slices.SortStableFunc(all, func(a, b *schedule) int { return cmp.Or(cmp.Compare(a.cost, b.cost), cmp.Compare(a.end, b.end)) })
	var kept []*schedule
	for _, s := range all {
		switch last := len(kept) - 1; {
		case last >= 0 && ranking.Within(kept[last].end, s.end):
		case last >= 0 && ranking.Within(s.cost, kept[last].cost):
			kept[last] = s
		default:
			kept = append(kept, s)
		}
	}
	return kept
}
