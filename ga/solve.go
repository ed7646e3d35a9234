package ga

import "fmt"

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
)

// ParseAlgorithm reads the name of an algorithm. The empty name means GA.
func ParseAlgorithm(name string) (Algorithm, error) {
	switch algorithm := Algorithm(name); algorithm {
	case "":
		return GA, nil
	case GA, MET, MCT, MECT:
		return algorithm, nil
	}
	return "", fmt.Errorf("unknown algorithm %q; use ga, met, mct or mect", name)
}

// Options tune Solve. The zero value is the GA at its default effort.
type Options struct {
	Algorithm Algorithm
	Seed      uint64
	// Effort is how many plans the GA may breed; zero means 400. It stops sooner
	// when half as many in a row have gained nothing.
	Effort int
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
	default:
		if best, err = p.evolve(p.seeds(), options); err != nil {
			return Plan{}, fmt.Errorf("evolving a plan: %w", err)
		}
	}
	return p.plan(best), nil
}
