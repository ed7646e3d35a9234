package stages

import (
	"fmt"

	"github.com/gridbroker/gridbroker/ga"
)

// Solve plans the graph. The same arguments always give the same plan.
//
// With ga.GA the plan is never worse for the goal than with ga.HEFT. Any other
// heuristic places one stage after another, in HEFT's order. Options.Effort is
// how many plans the GA breeds; the default grows with the number of stages.
// The search runs on one thread and does not read Options.Start.
//
// A goal that cannot be met is no error: the plan falls back as ga.Goal
// describes. Malformed input, a cycle and tasks that fit no pool are errors.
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
	// Package ga alone knows which goals and options are valid.
	plain := ga.Options{Algorithm: options.Algorithm, Seed: options.Seed, Effort: options.Effort, Threads: options.Threads}
	if _, err := ga.Solve(ga.Problem{}, goal, plain); err != nil {
		return nil, err
	}
	switch options.Algorithm {
	case ga.HEFT:
		return p.heft(), nil
	case ga.GA, "":
		best, err := p.evolve(goal, options, defaultBreeding())
		if err != nil {
			return nil, fmt.Errorf("evolving a plan: %w", err)
		}
		return best.schedule, nil
	}
	return p.stageByStage(goal, plain)
}
