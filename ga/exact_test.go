package ga_test

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/internal/base/needs"
	"gonum.org/v1/gonum/stat"
)

// tick divides every time that a shape draws.
const tick = 0.25

// BenchmarkExact splits the gap into the plan's part and the bound's, at the optimum that CBC finds.
func BenchmarkExact(b *testing.B) {
	cbc := exactSolver{b, needs.Program(b, "cbc"), b.TempDir()}
	for _, size := range []shape{
		{kinds: 4, tasks: 30, pools: 5, slots: 30},
		{kinds: 8, tasks: 40, pools: 12, slots: 20},
	} {
		b.Run(size.name(), func(b *testing.B) {
			var above, below []float64
			for b.Loop() {
				for seed := range 30 {
					problem, goal := size.brokerLike(b, seed)
					plan, got := solve(b, problem, goal, ga.Options{})
					optimum := cbc.optimum(problem, goal, got)
					if !atMost(plan.Bound, optimum) || !atMost(optimum, minimised(goal, got)) {
						b.Fatalf("seed %d: the optimum %g is not between the bound %g and the plan %+v", seed, optimum, plan.Bound, got)
					}
					above, below = append(above, minimised(goal, got)/optimum-1), append(below, optimum/plan.Bound-1)
				}
			}
			for part, gaps := range map[string][]float64{"plan": above, "bound": below} {
				b.ReportMetric(100*stat.Mean(gaps, nil), part+"-mean-%")
				b.ReportMetric(100*slices.Max(gaps), part+"-worst-%")
			}
		})
	}
}

type exactSolver struct {
	*testing.B
	program, folder string
}

// optimum is the best of the figure that the bound of a plan with the given result is on.
func (s exactSolver) optimum(problem ga.Problem, goal ga.Goal, got result) float64 {
	switch goal.Objective {
	case ga.Cost:
		return s.leastCost(problem, max(goal.Deadline, got.end), false)
	case ga.Balanced:
		return s.leastCost(problem, got.end, false)
	}
	end := got.end
	for s.leastCost(problem, end-tick, true) <= max(goal.Budget, got.cost) {
		end -= tick
	}
	return end
}

// leastCost is +Inf if no plan ends by the horizon.
func (s exactSolver) leastCost(problem ga.Problem, horizon float64, withStartups bool) float64 {
	model, answer := filepath.Join(s.folder, "model.lp"), filepath.Join(s.folder, "answer")
	if err := os.WriteFile(model, []byte(arcFlow(problem, horizon, withStartups)), 0o600); err != nil {
		s.Fatal(err)
	}
	if output, err := exec.Command(s.program, model, "solve", "solution", answer).CombinedOutput(); err != nil {
		s.Fatalf("cbc: %v\n%s", err, output)
	}
	text, err := os.ReadFile(answer)
	if err != nil {
		s.Fatal(err)
	}
	verdict, _, _ := strings.Cut(string(text), "\n")
	if strings.Contains(strings.ToLower(verdict), "infeasible") {
		return math.Inf(1)
	}
	var cost float64
	if _, err := fmt.Sscanf(verdict, "Optimal - objective value %g", &cost); err != nil {
		s.Fatalf("cbc says %q", verdict)
	}
	return cost
}

// arcFlow writes an integer program in the LP format. A pool has a node for each tick. A slot enters
// at its start, each of its tasks is an arc to a later node, and no more slots leave a node than reach it.
func arcFlow(problem ga.Problem, horizon float64, withStartups bool) string {
	var objective, rows, limits, integers strings.Builder
	variable := func(name string, cost float64, most int) {
		fmt.Fprintf(&objective, " + %g %s\n", cost, name)
		fmt.Fprintf(&limits, " %s <= %d\n", name, most)
		fmt.Fprintf(&integers, " %s\n", name)
	}
	variable("zero", 0, 0) // so that no row is empty
	placed, last := make([]string, len(problem.Kinds)), int(horizon/tick)
	for p, pool := range problem.Pools {
		nodes := make([]string, last+1)
		for g, group := range pool.Slots {
			if start := int((group.Ready + group.Startup) / tick); start < last {
				name, fee := fmt.Sprintf("slots%d_%d", p, g), 0.0
				if withStartups {
					fee = group.Startup * pool.Price
				}
				variable(name, fee, group.Count)
				nodes[start] += " + " + name + "\n"
			}
		}
		for at := range nodes {
			if nodes[at] == "" {
				continue
			}
			for k, kind := range problem.Kinds {
				if end := float64(at) + kind.Times[p]/tick; end <= float64(last) {
					name := fmt.Sprintf("tasks%d_%d_%d", p, k, at)
					variable(name, kind.Times[p]*pool.Price, kind.Tasks)
					nodes[at] += " - " + name + "\n"
					nodes[int(end)] += " + " + name + "\n"
					placed[k] += " + " + name + "\n"
				}
			}
			fmt.Fprintf(&rows, "%s >= 0\n", nodes[at])
		}
	}
	for k, kind := range problem.Kinds {
		fmt.Fprintf(&rows, " zero%s = %d\n", placed[k], kind.Tasks)
	}
	return fmt.Sprintf("Minimize\n%sSubject To\n%sBounds\n%sGenerals\n%sEnd\n", &objective, &rows, &limits, &integers)
}
