package ga_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/internal/base/needs"
	"github.com/gridbroker/gridbroker/internal/cli/matrix"
)

// A benchmark is a published matrix with a goal, and its row in a table of reference figures.
type benchmark struct {
	problem ga.Problem
	goal    ga.Goal
	figures map[string]float64
}

// benchmarks reads a table of the data folder, and the matrices that it names.
func benchmarks(t testing.TB, table string) (all []benchmark) {
	t.Helper()
	data := needs.Data(t)
	file, err := os.Open(filepath.Join(data, "etc", table))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows[1:] {
		times, err := matrix.ReadFile(filepath.Join(data, "etc", row[0]))
		if err != nil {
			t.Fatal(err)
		}
		b := benchmark{times.Problem(pricesBySpeed(times)), unlimited(ga.Time), map[string]float64{}}
		for column, name := range rows[0] {
			b.figures[name], _ = strconv.ParseFloat(row[column], 64) // the columns of words are not read
		}
		switch row[1] {
		case "deadline":
			b.goal.Objective, b.goal.Deadline = ga.Cost, b.figures["value"]
		case "budget":
			b.goal.Budget = b.figures["value"]
		}
		all = append(all, b)
	}
	return all
}

// pricesBySpeed are those of limits.csv.
func pricesBySpeed(times matrix.Matrix) []float64 {
	prices := make([]float64, times.Machines())
	for _, row := range times {
		for machine, time := range row {
			prices[machine] += time
		}
	}
	slowest := slices.Max(prices)
	for machine, sum := range prices {
		prices[machine] = math.Pow(slowest/sum, 1.5)
	}
	return prices
}

func TestHeuristicsGiveTheReferenceMakespans(t *testing.T) {
	for i, b := range benchmarks(t, "reference.csv") {
		for column, algorithm := range map[string]ga.Algorithm{
			"met": ga.MET, "mct": ga.MCT, "mect": ga.MECT, "olb": ga.OLB, "minmin": ga.MinMin, "maxmin": ga.MaxMin, "sufferage": ga.Sufferage,
		} {
			if plan, _ := solve(t, b.problem, b.goal, ga.Options{Algorithm: algorithm}); math.Abs(plan.Makespan-b.figures[column]) > 1e-6 {
				t.Errorf("matrix %d, %s: got %f, want %f", i, algorithm, plan.Makespan, b.figures[column])
			}
		}
	}
}

func TestPlansAndBoundsAreNearTheLinearProgram(t *testing.T) {
	for i, b := range append(benchmarks(t, "reference.csv"), benchmarks(t, "limits.csv")...) {
		plan, _ := solve(t, b.problem, b.goal, ga.Options{Effort: 5000})
		if ratio := plan.Bound / b.figures["lp_bound"]; !plan.Feasible || plan.Gap > 0.04 || ratio < 0.9995 || ratio > 1+1e-7 {
			t.Errorf("case %d: feasible %t, gap %g, and the bound is %g of the linear program's", i, plan.Feasible, plan.Gap, ratio)
		}
	}
}

// generated are matrices that nothing was tuned on. Their gaps are to the planner's own bound, which is a little below the LP's.
func generated(count, tasks, machines int) (all []benchmark) {
	for seed := range count {
		problem := rangeBased(seeded(seed), tasks, machines, seed%3 == 0)
		for k := 0; seed%3 == 2 && k < tasks; k += 2 {
			sortEvenMachines(problem.Kinds[k].Times)
		}
		all = append(all, benchmark{problem: problem, goal: unlimited(ga.Time)})
	}
	return all
}

// sortEvenMachines makes a task of a semi-consistent matrix.
func sortEvenMachines(times []float64) {
	var even []float64
	for i := 0; i < len(times); i += 2 {
		even = append(even, times[i])
	}
	slices.Sort(even)
	for i, time := range even {
		times[2*i] = time
	}
}

// measure reports the gaps of one plan for each benchmark.
func measure(b *testing.B, all []benchmark, genes ga.Genetics, options func() ga.Options) {
	var gaps []float64
	for seed := uint64(0); b.Loop(); seed++ {
		for i, c := range all {
			options := options()
			options.Seed = seed
			plan, err := genes.Solve(c.problem, c.goal, options)
			if err != nil || !plan.Feasible {
				b.Fatalf("case %d: feasible %t, %v", i, plan.Feasible, err)
			}
			if lp, known := c.figures["lp_bound"]; known {
				plan.Gap = plan.Bound*(1+plan.Gap)/lp - 1
			}
			gaps = append(gaps, plan.Gap)
		}
	}
	reportGaps(b, gaps)
}

func BenchmarkGaps(b *testing.B) {
	for _, c := range []struct {
		table string
		limit time.Duration
	}{
		{"reference.csv", 10 * time.Millisecond},
		{"reference.csv", 20 * time.Millisecond},
		{"reference.csv", 200 * time.Millisecond},
		{"reference.csv", time.Second},
		{"limits.csv", time.Second},
		{"generated", 2 * time.Second},
		{"reference-large.csv", 5 * time.Second},
	} {
		b.Run(fmt.Sprint(c.table, "/", c.limit), func(b *testing.B) {
			all := generated(6, 1024, 32)
			if c.table != "generated" {
				all = benchmarks(b, c.table)
			}
			measure(b, all, ga.DefaultGenetics(), func() ga.Options {
				end := time.Now().Add(c.limit)
				return ga.Options{Stop: func() bool { return time.Now().After(end) }}
			})
		})
	}
}

// BenchmarkOperators gives the same effort to the GA and to what is left when parts of it are taken away.
func BenchmarkOperators(b *testing.B) {
	for _, effort := range []int{1500, 10_000} {
		for _, v := range []variant{
			{"annealing, one parent", ga.NewGenetics(1, 0, 0, false)},
			{"annealing, uniform crossover", ga.DefaultGenetics().WithoutBeam()},
			{"beam, one parent", ga.NewGenetics(1, 0, 0.5, false)},
			{"beam, no crossover", ga.NewGenetics(6, 0, 0.5, false)},
			{"whole", ga.DefaultGenetics()},
		} {
			options := func() ga.Options { return ga.Options{Effort: effort} }
			b.Run(fmt.Sprint(effort, "/published/", v.name), func(b *testing.B) { measure(b, benchmarks(b, "reference.csv"), v.genes, options) })
			b.Run(fmt.Sprint(effort, "/generated/", v.name), func(b *testing.B) { measure(b, generated(24, 512, 16), v.genes, options) })
		}
	}
}

type variant struct {
	name  string
	genes ga.Genetics
}

// BenchmarkFrontBreeding does the same for the front.
func BenchmarkFrontBreeding(b *testing.B) {
	variants := []variant{
		{"one parent", ga.NewGenetics(1, 0, 0.5, false)}, {"no crossover", ga.NewGenetics(6, 0, 0.5, true)}, {"whole", ga.DefaultGenetics()},
	}
	for _, v := range variants {
		b.Run(v.name, func(b *testing.B) {
			all, options, gaps := benchmarks(b, "reference.csv"), ga.Options{Effort: 500}, []float64{}
			if v.name == "one parent" {
				options.Effort *= 2 // what the others spend on breeding the front
			}
			for ; b.Loop(); options.Seed++ {
				for _, c := range all {
					front, err := v.genes.Front(c.problem, 8, options)
					if err != nil {
						b.Fatal(err)
					}
					for _, plan := range front {
						gaps = append(gaps, plan.Gap)
					}
				}
			}
			reportGaps(b, gaps)
		})
	}
}
