package ga

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// An Algorithm is a way to make a plan. The empty one means GA.
//
// The heuristics take the kinds in order and give ties to the lowest pool. A
// task goes to the slot of its pool that is free first. All but DBC ignore the goal,
// and only report whether their plan keeps its limits.
type Algorithm string

const (
	// GA is the genetic algorithm. Up to 5,000 tasks its plan is never worse than any heuristic's.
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
	// Random sends each task to a slot that it draws by lot, from Options.Seed. It is a baseline.
	Random Algorithm = "random"
)

// AlgorithmNames lists the name of every algorithm, the default first.
func AlgorithmNames() []string {
	var names []string
	for _, algorithm := range []Algorithm{GA, MET, MCT, MECT, OLB, MinMin, MaxMin, Sufferage, DBC, MemoryQoS, HEFT, Random} {
		names = append(names, string(algorithm))
	}
	return names
}

// ParseAlgorithm reads the name of an algorithm. The empty name means GA.
func ParseAlgorithm(name string) (Algorithm, error) {
	if name == "" {
		return GA, nil
	}
	names := AlgorithmNames()
	if slices.Contains(names, name) {
		return Algorithm(name), nil
	}
	last := len(names) - 1
	return "", fmt.Errorf("unknown algorithm %q; use %s or %s", name, strings.Join(names[:last], ", "), names[last])
}

// Options tune Solve. The zero value is the GA at its default effort.
type Options struct {
	Algorithm Algorithm
	Seed      uint64
	// Effort bounds the GA's search, in units of some microseconds of one thread.
	// Zero means a few milliseconds' worth or, if Stop is set, no bound. The
	// search ends sooner when it has long gained nothing.
	Effort int
	// Hasty breeds nothing, and takes the best of the quickest seeds. A heuristic may beat that.
	Hasty bool
	// Start is the Counts of an earlier plan, which the GA starts from. They
	// need not add up any more, nor have the problem's shape.
	Start [][]int
	// Threads is the most threads to use; zero means all. It never changes the plan.
	Threads int
	// Stop ends the GA, with the best plan so far, when it returns true. It is
	// called often, by one thread at a time. The heuristics run to their end.
	Stop func() bool
	// Progress is told of each better plan of the GA, on the caller's goroutine.
	Progress func(Progress)
}

func (o Options) validate() error {
	if o.Effort < 0 {
		return fmt.Errorf("the effort is %d; give a positive one, or 0 for the default", o.Effort)
	}
	if o.Threads < 0 {
		return fmt.Errorf("there are %d threads; give a positive number, or 0 for all", o.Threads)
	}
	_, err := ParseAlgorithm(string(o.Algorithm))
	return err
}

func (o Options) isQuick() bool { return o.Effort == 0 && o.Stop == nil }

// Progress is the best plan so far, and the effort spent on it.
type Progress struct {
	Effort         int
	Cost, Makespan float64
	Feasible       bool
}

// Solve plans the problem. The same arguments always give the same plan, unless Options.Stop ends the search.
//
// A goal that cannot be met is no error: the plan then misses it by as little
// as Solve could manage, and is not Feasible. Malformed input is an error, and
// so are tasks that no slot can run.
func Solve(problem Problem, goal Goal, options Options) (Plan, error) {
	return solve(problem, goal, options, defaultGenetics())
}

func solve(problem Problem, goal Goal, options Options, genes genetics) (Plan, error) {
	if err := cmp.Or(options.validate(), goal.validate(), problem.validate()); err != nil {
		return Plan{}, err
	}
	p := newPlanner(problem, goal)
	best, known, err := newWorkerPool(p, options).search(options, genes)
	if err != nil {
		return Plan{}, err
	}
	return p.plan(best, known), nil
}

// search runs the algorithm of the options.
func (c *workerPool) search(options Options, genes genetics) (*placement, *pricings, error) {
	p, algorithm := c.planners[0], cmp.Or(options.Algorithm, GA)
	if algorithm == GA {
		return c.evolve(options, genes)
	}
	if algorithm == Random {
		return p.randomPlacement(options.Seed), &pricings{stop: neverStop}, nil
	}
	if slices.Contains(quadraticHeuristics(), algorithm) && len(p.wanted) > maxRoundKinds {
		return nil, nil, fmt.Errorf("%s takes at most %d kinds of task, and there are %d; use ga or mct",
			algorithm, maxRoundKinds, len(p.wanted))
	}
	return p.heuristic(algorithm, neverStop), &pricings{stop: neverStop}, nil
}
