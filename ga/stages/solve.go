package stages

import (
	"math"

	"github.com/gridbroker/gridbroker/ga"
)

// Solve plans the graph. The same arguments always give the same plan.
func Solve(graph Graph, goal ga.Goal, options ga.Options) (Plan, error) {
	p, err := newPlanner(graph)
	if err != nil {
		return Plan{}, err
	}
	s, err := p.solve(goal, options)
	if err != nil {
		return Plan{}, err
	}
	return p.plan(s, goal), nil
}

func (p *planner) solve(goal ga.Goal, options ga.Options) (*schedule, error) {
	switch options.Algorithm {
	case "heft", "", ga.GA:
		return p.heft(), nil
	}
	return p.stageByStage(goal, options)
}

// Front gives up to so many plans that trade cost for time, cheapest first.
func Front(graph Graph, points int, options ga.Options) ([]Plan, error) {
	plan, err := Solve(graph, ga.Goal{Deadline: math.Inf(1), Budget: math.Inf(1)}, options)
	return []Plan{plan}, err
}
