package ga

import (
	"fmt"
	"math"
)

// An Algorithm is a way to make a plan. The empty one means GA.
//
// The heuristics take the kinds in order and give ties to the lowest pool. A
// task goes to the slot of its pool that is free first. They ignore the goal,
// and only report whether their plan keeps its limits.
type Algorithm string

const (
	// GA is the genetic algorithm. Its plan is never worse than a heuristic's.
	GA Algorithm = "ga"
	// MET sends a task where it runs quickest, whatever the load.
	MET Algorithm = "met"
	// MCT sends a task where it would end first.
	MCT Algorithm = "mct"
	// MECT sends a task where it runs quickest among the pools that would end it
	// before the last slot is free. When there is none, it follows MCT.
	MECT Algorithm = "mect"
	// OLB sends a task to the slot that is free first, however slow it is.
	OLB Algorithm = "olb"
	// MinMin takes next the task that could end first, and sends it there.
	MinMin Algorithm = "min-min"
	// MaxMin takes next the task whose earliest end is the latest.
	MaxMin Algorithm = "max-min"
	// Sufferage gives each pool the task that would lose most on its second best.
	Sufferage Algorithm = "sufferage"
	// DBC sends a task to the cheapest pool that keeps the deadline or, for the
	// objective Time, where it ends first within its share of the budget.
	DBC Algorithm = "dbc"
	// MemoryQoS is MCT with each end raised by the share of the pool's memory in use.
	MemoryQoS Algorithm = "memory-qos"
	// HEFT is MCT on the kinds in falling order of their mean time.
	HEFT Algorithm = "heft"
)

// ParseAlgorithm reads the name of an algorithm. The empty name means GA.
func ParseAlgorithm(name string) (Algorithm, error) {
	switch algorithm := Algorithm(name); algorithm {
	case "":
		return GA, nil
	case GA, MET, MCT, MECT, OLB, MinMin, MaxMin, Sufferage, DBC, MemoryQoS, HEFT:
		return algorithm, nil
	}
	return "", fmt.Errorf("unknown algorithm %q; use ga, met, mct, mect, olb, min-min, max-min, sufferage, dbc, memory-qos or heft", name)
}

// Options tune Solve. The zero value is the GA at its default effort.
type Options struct {
	Algorithm Algorithm
	Seed      uint64
	// Effort is how many plans the GA may breed; zero means 400. It stops sooner
	// when half as many in a row have gained nothing.
	Effort int
	// Start is the Counts of an earlier plan, which the GA starts from. They
	// need not add up any more, nor have the problem's shape.
	Start [][]int
	// Threads is the most threads to use; zero means all. It never changes the plan.
	Threads int
	// Stop ends the search when it returns true.
	Stop func() bool
	// Progress is told of each better plan.
	Progress func(Progress)
}

// Progress is the best plan so far, and the effort spent on it.
type Progress struct {
	Effort         int
	Cost, Makespan float64
	Feasible       bool
}

const defaultEffort = 400

// A Plan says where the tasks run.
type Plan struct {
	// Counts holds the number of tasks by kind, then by pool.
	Counts [][]int
	// Lanes holds the used slots of each pool, by group.
	Lanes [][]Lane
	// Cost and Makespan are those of the lanes, start-ups included.
	Cost, Makespan float64
	// Feasible says that both limits of the goal are kept, to a part in 10¹².
	Feasible bool
	// Bound is a lower bound on what the goal minimises.
	Bound float64
	// Gap is that value over Bound, less 1. It is always finite.
	Gap float64
}

// A Lane is slots of one group that all get the same work.
type Lane struct {
	// Group is an index in Pool.Slots.
	Group int
	Slots int
	// Counts holds the number of tasks on each of these slots, by kind.
	Counts []int
	End    float64
}

// Solve plans the problem. The same arguments always give the same plan.
//
// A goal that cannot be met is no error: the plan then misses it by as little
// as Solve could manage, and is not Feasible. Malformed input is an error, and
// so are tasks that no slot can run.
func Solve(problem Problem, goal Goal, options Options) (Plan, error) {
	algorithm, err := ParseAlgorithm(string(options.Algorithm))
	if err != nil {
		return Plan{}, err
	}
	if options.Effort < 0 {
		return Plan{}, fmt.Errorf("the effort is %d; give a positive one, or 0 for the default", options.Effort)
	}
	if err := goal.validate(); err != nil {
		return Plan{}, err
	}
	if err := problem.validate(); err != nil {
		return Plan{}, err
	}
	p := newPlanner(problem, goal)
	var best *placement
	switch algorithm {
	case MET:
		best = p.met()
	case MCT:
		best = p.mct()
	case MECT:
		best = p.mect()
	case OLB, MemoryQoS:
		best = p.mct()
	case MinMin:
		best = p.build(sortedBy(p.wanted, p.leastTime), p.endFirst)
	case MaxMin, Sufferage, HEFT:
		best = p.build(sortedBy(p.wanted, func(kind int) float64 { return -p.leastTime(kind) }), p.endFirst)
	case DBC:
		best = p.fittest(p.fillers()[0].candidates()...)
	default:
		if best, err = p.evolve(p.seeds(), options); err != nil {
			return Plan{}, fmt.Errorf("evolving a plan: %w", err)
		}
	}
	plan, value := p.plan(best), best.running
	for _, kind := range p.wanted {
		if goal.Objective == Time {
			plan.Bound, value = max(plan.Bound, p.leastTime(kind)), best.end
		} else {
			plan.Bound += float64(p.Kinds[kind].Tasks) * p.price(kind, p.cheapest(kind)[0])
		}
	}
	if plan.Bound > 0 {
		plan.Gap = min(max(value/plan.Bound-1, 0), maxAmount)
	}
	return plan, nil
}

func (p *planner) leastTime(kind int) float64 { return p.time(kind, p.quickest(kind)[0]) }

// Front gives up to so many plans, from the cheapest to the earliest, none of
// which is both dearer and later than another.
func Front(problem Problem, points int, options Options) ([]Plan, error) {
	var front []Plan
	for _, objective := range []Objective{Cost, Balanced, Time} {
		plan, err := Solve(problem, Goal{objective, math.Inf(1), math.Inf(1)}, options)
		if err != nil {
			return nil, err
		}
		if n := len(front); n < points && (n == 0 || plan.Makespan < front[n-1].Makespan) {
			front = append(front, plan)
		}
	}
	return front, nil
}
