package stages

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/ga"
)

// stageByStage has a heuristic of package ga place each stage, in rank order.
// A stage gets a share of the time left by its weight, and of the money left by
// its least cost.
func (p *planner) stageByStage(goal ga.Goal, options ga.Options) (*schedule, error) {
	var failure error
	money, unplaced := goal.Budget, 0.0
	for stage := range p.Stages {
		unplaced += p.cheapest(stage).leastRunning
	}
	s := p.build(p.ranked, func(stage int, release float64) *placement {
		least := p.cheapest(stage).leastRunning
		share := ga.Goal{
			Objective: goal.Objective,
			Deadline:  release + shareOf(goal.Deadline-release, p.weight(stage), p.ranks[stage]),
			Budget:    shareOf(money, least, unplaced),
		}
		best, err := p.placeByHeuristic(stage, release, share, options)
		if err != nil {
			failure = cmp.Or(failure, fmt.Errorf("stage %d: %w", stage, err))
			return &placement{}
		}
		money, unplaced = money-best.cost, unplaced-least
		return best
	})
	return s, failure
}

func shareOf(amount, part, whole float64) float64 {
	if part >= whole || math.IsInf(amount, 0) {
		return amount
	}
	return amount * part / whole
}

func (p *planner) cheapest(stage int) *shapeInfo {
	return slices.MinFunc(p.shapeInfos[stage], func(a, b *shapeInfo) int { return cmp.Compare(a.leastRunning, b.leastRunning) })
}

// placeByHeuristic tries every shape, and takes the one that suits the stage's share of the goal best.
func (p *planner) placeByHeuristic(stage int, release float64, share ga.Goal, options ga.Options) (*placement, error) {
	var best *placement
	j := ranker{Goal: share}
	for _, f := range p.shapeInfos[stage] {
		problem := p.problem(f, release)
		plan, err := ga.Solve(problem, share, options)
		if err != nil {
			return nil, err
		}
		placed := p.placementOf(f, release, problem, plan)
		if best == nil || j.fitness(placed.outcome) < j.fitness(best.outcome) {
			best = placed
		}
	}
	return best, nil
}

// problem states a stage for package ga, whose slots have no gaps.
func (p *planner) problem(f *shapeInfo, release float64) ga.Problem {
	problem := ga.Problem{Kinds: f.Kinds, Pools: make([]ga.Pool, len(p.Pools))}
	for _, pool := range f.hosts {
		_, open := p.gantts[pool].windows(release+f.Delays[pool], f.Widths[pool], nil, nil)
		host := &problem.Pools[pool]
		host.Price = p.slotPrice(f, pool)
		for _, w := range open {
			host.Slots = append(host.Slots, ga.Slots{Count: w.slots, Ready: w.start, Startup: f.Startups[pool]})
		}
	}
	return problem
}

func (p *planner) placementOf(f *shapeInfo, release float64, problem ga.Problem, plan ga.Plan) *placement {
	placed := &placement{shapeInfo: f, release: release}
	for pool, lanes := range plan.Lanes {
		for _, l := range lanes {
			start := problem.Pools[pool].Slots[l.Group].Ready
			end := start + f.Startups[pool]
			for kind, each := range l.Counts {
				if each > 0 {
					placed.runs = append(placed.runs, run{pool: pool, kind: kind, slots: l.Slots, each: each, start: end})
					end += float64(float64(each) * f.Kinds[kind].Times[pool])
				}
			}
			placed.bookings = append(placed.bookings, booking{pool, l.Slots, start, end})
		}
	}
	return p.priced(placed)
}
