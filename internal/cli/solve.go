package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/internal/cli/matrix"
)

// solveFlags are read from the command line alone: the budget and deadline
// of the settings are in credits and dates, and these are in the matrix's units.
type solveFlags struct {
	prices, deadline, budget, trace string
	timeLimit                       time.Duration
	effort                          int
	seed                            uint64
}

// solution is the document of `solve --json`.
type solution struct {
	Makespan   float64 `json:"makespan"`
	Cost       float64 `json:"cost"`
	Bound      float64 `json:"bound"`
	Gap        float64 `json:"gap"`
	Feasible   bool    `json:"feasible"`
	Assignment []int   `json:"assignment"`
}

func (c *cli) solveCommand() *cobra.Command {
	var f solveFlags
	cmd := &cobra.Command{
		Use:   "solve FILE",
		Short: "Run the planner on a bare matrix of times",
		Long: `Run the planner on a bare matrix of times.

FILE starts with a line "TASKS MACHINES", and then holds the times, task by task.
With --deadline the cost is minimised, and otherwise the makespan.`,
		Example: `  gridbroker solve u_c_hihi.0 --time-limit 200ms
  gridbroker solve times.txt --prices 1,2.5,4 --deadline 3600 --json`,
		Args: takes("FILE"),
	}
	flags := cmd.Flags()
	flags.String("algorithm", "", "plan by this `NAME`: "+strings.Join(ga.AlgorithmNames(), ", ")+" (default ga)")
	flags.StringVar(&f.prices, "prices", "", "the `LIST` of the machines' prices for a unit of time, with commas (default 1 each)")
	flags.StringVar(&f.deadline, "deadline", "", "end by this `TIME`, in the matrix's unit, at the least cost")
	flags.StringVar(&f.budget, "budget", "", "end as early as this `COST` allows")
	flags.DurationVar(&f.timeLimit, "time-limit", 0, "let ga answer within this `DURATION`, reading included (default 1s, and more for a huge matrix)")
	flags.IntVar(&f.effort, "effort", 0, "bound ga by `N` units of work instead, for the same plan on every run")
	flags.Uint64Var(&f.seed, "seed", 0, "seed ga's random choices with `N`")
	flags.StringVar(&f.trace, "trace", "", "write each better plan of ga to this CSV `FILE`")
	cmd.RunE = c.action(func(ctx context.Context, args []string) error {
		if err := f.check(flags.Changed); err != nil {
			return badInput(err)
		}
		return c.solve(ctx, args[0], f)
	})
	return cmd
}

func (f solveFlags) check(given func(flag string) bool) error {
	switch {
	case f.deadline != "" && f.budget != "":
		return errors.New("give --deadline or --budget, not both")
	case given("effort") && given("time-limit"):
		return errors.New("give --time-limit or --effort, not both")
	case given("effort") && f.effort < 1:
		return fmt.Errorf("--effort is %d; give 1 or more", f.effort)
	case given("time-limit") && f.timeLimit <= 0:
		return fmt.Errorf("--time-limit is %s; give a positive one, such as 200ms", f.timeLimit)
	}
	return nil
}

func (f solveFlags) goal() (goal ga.Goal, err error) {
	goal = ga.Goal{Objective: ga.Time, Deadline: math.Inf(1), Budget: math.Inf(1)}
	if f.deadline != "" {
		goal.Objective = ga.Cost
		if goal.Deadline, err = matrix.ParseAmount(f.deadline); err != nil {
			return goal, fmt.Errorf("--deadline: %w", err)
		}
	}
	if f.budget != "" {
		if goal.Budget, err = matrix.ParseAmount(f.budget); err != nil {
			return goal, fmt.Errorf("--budget: %w", err)
		}
	}
	return goal, nil
}

func (f solveFlags) problem(path string) (ga.Problem, error) {
	times, err := matrix.ReadFile(path)
	if err != nil {
		return ga.Problem{}, err
	}
	prices := slices.Repeat([]float64{1}, times.Machines())
	if f.prices != "" {
		words := strings.Split(f.prices, ",")
		if len(words) != len(prices) {
			return ga.Problem{}, fmt.Errorf("--prices has %d prices, and %s has %d machines; give one for each", len(words), path, len(prices))
		}
		for machine, word := range words {
			if prices[machine], err = matrix.ParseAmount(strings.TrimSpace(word)); err != nil {
				return ga.Problem{}, fmt.Errorf("--prices: the price of machine %d (from 0): %w", machine, err)
			}
		}
	}
	return times.Problem(prices), nil
}

// stop gives the function that ends the search. It keeps back time for the program's start, and for computing the
// bound and printing the plan, which take longer for a larger matrix. Without --time-limit, even a matrix that took
// long to read gets time for a good plan.
func (f solveFlags) stop(ctx context.Context, began time.Time, problem ga.Problem) func() bool {
	// These are for each time in the matrix, with room for a slow machine.
	const toPlan, toFinish = 60 * time.Nanosecond, 10 * time.Nanosecond
	times := time.Duration(len(problem.Kinds) * len(problem.Pools))
	limit := cmp.Or(f.timeLimit, max(time.Second, time.Since(began)+toPlan*times))
	reserve := min(limit/8, 30*time.Millisecond) + toFinish*times
	return func() bool { return ctx.Err() != nil || f.effort == 0 && time.Since(began) >= limit-reserve }
}

func (c *cli) solve(ctx context.Context, path string, f solveFlags) error {
	began := time.Now()
	algorithm, algorithmErr := ga.ParseAlgorithm(c.settings.algorithm)
	goal, goalErr := f.goal()
	if err := cmp.Or(algorithmErr, goalErr, checkTrace(f.trace, path)); err != nil {
		return badInput(err)
	}
	problem, err := readInput(ctx, func() (ga.Problem, error) { return f.problem(path) })
	if err != nil {
		return err
	}
	// With a heap this small, the collector would otherwise run every few milliseconds of the search.
	const fewTimes = 100_000
	if len(problem.Kinds)*len(problem.Pools) <= fewTimes {
		defer debug.SetGCPercent(debug.SetGCPercent(400))
	}
	trace := []byte("seconds,effort,makespan,cost,feasible\n")
	note := func(p ga.Progress) {
		trace = fmt.Appendf(trace, "%.6f,%d,%v,%v,%t\n", time.Since(began).Seconds(), p.Effort, p.Makespan, p.Cost, p.Feasible)
	}
	plan, err := ga.Solve(problem, goal, ga.Options{
		Algorithm: algorithm, Seed: f.seed, Effort: f.effort, Stop: f.stop(ctx, began, problem), Progress: note,
	})
	if err := cmp.Or(badInput(err), ctx.Err()); err != nil {
		return err
	}
	if algorithm != ga.GA {
		note(ga.Progress{Cost: plan.Cost, Makespan: plan.Makespan, Feasible: plan.Feasible})
	}
	if err := c.answer(solutionOf(plan), solutionText(plan, goal)); err != nil {
		return err
	}
	if f.trace != "" {
		if err := os.WriteFile(f.trace, trace, 0o666); err != nil {
			return textfile.PathError(f.trace, err)
		}
	}
	return missedLimit(plan, goal)
}

// checkTrace refuses, before the search, a trace that cannot be written or would replace the matrix.
func checkTrace(trace, input string) error {
	if trace == "" {
		return nil
	}
	matrixFile, err := os.Stat(input)
	if err != nil {
		return textfile.PathError(input, err)
	}
	if traceFile, err := os.Stat(trace); err == nil && os.SameFile(traceFile, matrixFile) {
		return fmt.Errorf("--trace %s would replace the matrix; name another file", trace)
	}
	file, err := os.OpenFile(trace, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return fmt.Errorf("--trace %w", textfile.PathError(trace, err))
	}
	return file.Close()
}

func missedLimit(plan ga.Plan, goal ga.Goal) error {
	switch {
	case plan.Feasible:
		return nil
	case goal.Objective == ga.Cost:
		return &exitError{exitLimit, fmt.Errorf("no plan was found that ends by %v; this one ends at %v", goal.Deadline, plan.Makespan)}
	}
	return &exitError{exitLimit, fmt.Errorf("no plan was found within the budget of %v; this one costs %v", goal.Budget, plan.Cost)}
}

func solutionOf(plan ga.Plan) solution {
	s := solution{plan.Makespan, plan.Cost, plan.Bound, plan.Gap, plan.Feasible, make([]int, len(plan.Counts))}
	for machine, lanes := range plan.Lanes {
		for _, lane := range lanes {
			for _, batch := range lane.Batches {
				s.Assignment[batch.Kind] = machine
			}
		}
	}
	return s
}

func solutionText(plan ga.Plan, goal ga.Goal) string {
	minimised, closeness := "makespan", "the best possible"
	if goal.Objective == ga.Cost {
		minimised = "cost"
	}
	if plan.Gap > 0 {
		closeness = fmt.Sprintf("within %.2f%% of the best possible", math.Ceil(1e4*plan.Gap)/100)
	}
	return fmt.Sprintf("Makespan  %.10g\nCost      %.10g\nBound     %.10g: the %s is %s\n\n--json lists the machine of each task.\n",
		plan.Makespan, plan.Cost, plan.Bound, minimised, closeness)
}
