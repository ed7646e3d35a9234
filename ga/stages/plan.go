package stages

import (
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/ga"
)

// A Plan says where and when the stages run.
type Plan struct {
	Stages []StagePlan
	// Cost includes start-ups.
	Cost, Makespan float64
	// Feasible says that both limits of the goal are kept, to a part in 10¹².
	Feasible bool
	// Bound is a lower bound on what the goal minimises. That is the makespan for
	// ga.Time, and the running cost under the deadline for ga.Cost; or the other
	// one, when the plan falls back on it. For ga.Balanced it is the running cost
	// of ending no later than this plan. Gap is the plan's value over Bound, less
	// 1, or 0 if Bound is 0.
	Bound, Gap float64
}

// A StagePlan is one stage's part in a plan.
type StagePlan struct {
	// Shape is an index in Stage.Shapes.
	Shape int
	// Start is when the stage could start; delays and waits for cores follow it.
	// A stage with no tasks ends at its Start.
	Start, End, Cost float64
	// Counts holds the number of tasks by kind, then by pool.
	Counts [][]int
	// Cores holds, by pool, the most that the stage uses at once.
	Cores []int
	// Latest is how late the stage may end before it pushes some stage, one that
	// comes after it or needs its cores, past the plan's end or the deadline.
	// It is never before End.
	Latest float64
}

func (p *planner) plan(s *schedule, goal ga.Goal) Plan {
	plan := Plan{Cost: s.cost, Makespan: s.end, Feasible: keeps(goal, s.outcome)}
	value, bound := p.bound(goal, s.outcome)
	plan.Bound = bound
	if bound > 0 && value > bound {
		plan.Gap = value/bound - 1
	}
	for _, placed := range s.stages {
		plan.Stages = append(plan.Stages, p.stagePlan(placed))
	}
	for stage, slack := range p.slacks(s, plan.Stages, min(s.end, max(goal.Deadline, 0))) {
		plan.Stages[stage].Latest = plan.Stages[stage].End + max(slack, 0)
	}
	return plan
}

func (p *planner) stagePlan(placed *placement) StagePlan {
	f := placed.shapeInfo
	plan := StagePlan{Shape: f.index, Start: placed.release, End: placed.end, Cost: placed.cost}
	plan.Counts, plan.Cores = make([][]int, len(f.Kinds)), make([]int, len(p.Pools))
	for kind := range plan.Counts {
		plan.Counts[kind] = make([]int, len(p.Pools))
	}
	for _, r := range placed.runs {
		plan.Counts[r.kind][r.pool] += r.slots * r.each
	}
	for _, b := range placed.bookings {
		slots := 0
		for _, other := range placed.bookings {
			if other.pool == b.pool && other.start <= b.start && b.start < other.end {
				slots += other.slots
			}
		}
		plan.Cores[b.pool] = max(plan.Cores[b.pool], max(slots, b.slots)*f.Widths[b.pool])
	}
	return plan
}

// slacks says how much later each stage could run without pushing any past the
// end. A stage's slack is its shortest path of gaps to the end, which
// Dijkstra's method finds.
func (p *planner) slacks(s *schedule, plans []StagePlan, end float64) []float64 {
	slacks, wanted := make([]float64, len(plans)), make([]int, len(p.Pools))
	for stage, plan := range plans {
		slacks[stage] = end - plan.End
		for pool, cores := range plan.Cores {
			wanted[pool] += cores
		}
	}
	for open := slices.Clone(s.order); len(open) > 0; {
		at := 0
		for i, stage := range open {
			if slacks[stage] < slacks[open[at]] {
				at = i
			}
		}
		pushed := open[at]
		open = slices.Delete(open, at, at+1)
		for _, stage := range open {
			gap := p.coreGap(s.stages[stage], s.stages[pushed], wanted)
			if slices.Contains(p.Stages[pushed].After, stage) {
				gap = min(gap, s.stages[pushed].needed()-s.stages[stage].end)
			}
			slacks[stage] = min(slacks[stage], slacks[pushed]+gap)
		}
	}
	return slacks
}

// coreGap is the least time between one stage's leaving a pool that is short of
// cores and another's coming to it.
func (p *planner) coreGap(first, then *placement, wanted []int) float64 {
	gap := math.Inf(1)
	for _, b := range then.bookings {
		if idle := p.idle[b.pool]; wanted[b.pool] <= idle[idle.at(b.start)].free {
			continue
		}
		for _, a := range first.bookings {
			if a.pool == b.pool && a.end <= b.start {
				gap = min(gap, b.start-a.end)
			}
		}
	}
	return gap
}

// needed is the latest release that would leave the bookings as they are.
func (pl *placement) needed() float64 {
	needed := pl.end
	for _, b := range pl.bookings {
		needed = min(needed, b.start-pl.shapeInfo.Delays[b.pool])
	}
	return max(needed, pl.release)
}
