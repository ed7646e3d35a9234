package patterns

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func ample() *Allowance { return &Allowance{Steps: math.MaxInt, Stop: func() bool { return false }} }

// draw makes a problem of up to that size, and a horizon. Its times are whole tenths, so sums often
// meet the horizon but for rounding.
func draw(seed, kinds, tasks, groups, slots int) (p Problem, horizon float64, rng *rand.Rand) {
	rng = rand.New(rand.NewPCG(uint64(seed), 1))
	tenths := func(most int) float64 { return float64(rng.IntN(most+1)) / 10 }
	for range 1 + rng.IntN(kinds) {
		p.Tasks = append(p.Tasks, 1+rng.IntN(tasks))
	}
	for range 1 + rng.IntN(groups) {
		g := Group{Slots: 1 + rng.IntN(slots), Start: tenths(10), Price: tenths(30), Fee: tenths(5)}
		for range p.Tasks {
			time := tenths(20)
			if rng.IntN(10) == 0 {
				time = math.Inf(1)
			}
			g.Times = append(g.Times, time)
		}
		p.Groups = append(p.Groups, g)
	}
	return p, 1 + tenths(30), rng
}

func atMost(a, b float64) bool { return a <= b+1e-9*math.Abs(b) }

// eachPattern visits every set of at most the given tasks that a slot of the group ends by the horizon.
func eachPattern(g Group, tasks []int, horizon float64, visit func(counts []int, cost float64)) {
	counts := make([]int, len(tasks))
	var next func(kind int, busy float64)
	next = func(kind int, busy float64) {
		if kind == len(tasks) {
			if slices.Max(counts) > 0 {
				visit(counts, g.Fee+g.Price*busy)
			}
			return
		}
		next(kind+1, busy)
		for counts[kind] < tasks[kind] && g.Start+busy+g.Times[kind] <= horizon*(1+1e-13) {
			counts[kind]++
			busy += g.Times[kind]
			next(kind+1, busy)
		}
		counts[kind] = 0
	}
	next(0, 0)
}

// optimum is the least cost of any plan by the horizon, or +Inf. It tries every pattern on every slot.
func optimum(p Problem, horizon float64) float64 {
	if slices.Max(p.Tasks) == 0 {
		return 0
	}
	if len(p.Groups) == 0 {
		return math.Inf(1)
	}
	rest := Problem{p.Tasks, slices.Clone(p.Groups)}
	if rest.Groups[0].Slots--; rest.Groups[0].Slots == 0 {
		rest.Groups = rest.Groups[1:]
	}
	least := optimum(rest, horizon)
	eachPattern(p.Groups[0], p.Tasks, horizon, func(counts []int, cost float64) {
		rest.Tasks = slices.Clone(p.Tasks)
		for kind, count := range counts {
			rest.Tasks[kind] -= count
		}
		least = min(least, cost+optimum(rest, horizon))
	})
	return least
}

// checkPlan fails the test unless the lanes place every task by the horizon, on slots that exist.
func checkPlan(t *testing.T, seed int, p Problem, horizon float64, plan []Lane) {
	t.Helper()
	placed, used := make([]int, len(p.Tasks)), make([]int, len(p.Groups))
	for _, l := range plan {
		g := p.Groups[l.Group]
		used[l.Group] += l.Slots
		if l.Slots <= 0 || used[l.Group] > g.Slots || !atMost(g.Start+g.busy(l.Counts), horizon) {
			t.Fatalf("seed %d: %+v does not fit %+v by %g", seed, l, g, horizon)
		}
		for kind, count := range l.Counts {
			placed[kind] += count * l.Slots
		}
	}
	if !slices.Equal(placed, p.Tasks) {
		t.Fatalf("seed %d: the plan places %v of %v", seed, placed, p.Tasks)
	}
}

func TestAKnapsackThatIsCutShortStillGivesACeiling(t *testing.T) {
	for seed := range 500 {
		p, horizon, rng := draw(seed, 6, 4, 1, 1)
		g, values := p.Groups[0], make([]float64, len(p.Tasks))
		for kind := range values {
			values[kind] = 8*rng.Float64() - 1
		}
		most := 0.0
		eachPattern(g, p.Tasks, horizon, func(counts []int, cost float64) {
			most = max(most, (&basis{values: values}).profit(&column{counts: counts, cost: cost - g.Fee}))
		})
		for _, tries := range []int{1, 2, 5, 1e6} {
			profit, ceiling := newKnapsack(len(values), ample()).fill(&g, p.Tasks, values, horizon*(1+1e-12), 0, tries)
			if !atMost(profit, most) || !atMost(most, ceiling) || tries == 1e6 && profit != ceiling {
				t.Fatalf("seed %d, %d tries: the profit is %g and the ceiling %g; the best pattern has %g", seed, tries, profit, ceiling, most)
			}
		}
	}
}

func TestNoValuesProveMoreThanTheOptimum(t *testing.T) {
	for seed := range 1000 {
		p, horizon, rng := draw(seed, 3, 3, 3, 2)
		least, values := optimum(p, horizon), p.Cheapest(horizon, ample()).Values()
		for range 4 {
			if bound := p.LeastCost(values, horizon); bound > least {
				t.Fatalf("seed %d: the values %v prove %g, and a plan costs %g", seed, values, bound, least)
			}
			values[rng.IntN(len(values))] += rng.NormFloat64()
		}
	}
}

func TestNoPlanWithinTheBudgetEndsBeforeTheBound(t *testing.T) {
	const found, tenth = 12, 0.1
	solvable, tight := 0, 0
	for seed := range 500 {
		p, _, rng := draw(seed, 3, 3, 3, 2)
		budget := optimum(p, found) * (1 + rng.ExpFloat64())
		if math.IsInf(budget, 1) {
			continue
		}
		solvable++
		bound, plan := p.Earliest(budget, 0, found, ample())
		if bound > 0 && optimum(p, bound) <= budget {
			t.Fatalf("seed %d: a plan ends by the bound %g", seed, bound)
		}
		if optimum(p, bound+tenth) <= budget {
			tight++
		}
		if plan != nil {
			checkPlan(t, seed, p, found, plan)
			if p.cost(plan) > budget {
				t.Fatalf("seed %d: the plan costs %g of %g", seed, p.cost(plan), budget)
			}
		}
	}
	if tight < solvable*95/100 {
		t.Errorf("the bound is within a tenth of the optimum in %d of %d; want 95%%", tight, solvable)
	}
}

// A solution that keeps every row, and costs what its values prove, is optimal. Knapsacks that are
// cut short leave a little between the two.
func TestTheSimplexMethodReachesTheOptimum(t *testing.T) {
	for seed := range 300 {
		p, horizon, _ := draw(seed, 10, 40, 30, 10)
		program := p.Cheapest(horizon, ample())
		b := program.basis
		placed, used := make([]float64, len(p.Tasks)), make([]float64, len(p.Groups))
		for _, c := range slices.Concat(b.keys, b.others) {
			for kind, count := range c.counts {
				placed[kind] += c.amount * float64(count)
			}
			if c.group != none {
				used[c.group] += c.amount
			}
		}
		if !slices.EqualFunc(placed, p.Tasks, func(sum float64, tasks int) bool { return math.Abs(sum-float64(tasks)) < 1e-6 }) ||
			!slices.EqualFunc(used, p.Groups, func(sum float64, g Group) bool { return math.Abs(sum-float64(g.Slots)) < 1e-6 }) {
			t.Fatalf("seed %d: the solution places %v of %v, on %v slots", seed, placed, p.Tasks, used)
		}
		if cost, bound := b.cost(), p.LeastCost(b.values, horizon); cost < program.penalty/100 && cost > 1.03*bound+1e-6 {
			t.Errorf("seed %d: the solution costs %g, and its values prove %g", seed, cost, bound)
		}
	}
}

func TestDivingFindsPlansThatGreedyRoundingMisses(t *testing.T) {
	better := 0
	for seed := range 300 {
		p, horizon, _ := draw(seed, 10, 20, 20, 4)
		cost := func(dive bool) float64 {
			allowance := ample()
			program := p.Cheapest(horizon, allowance)
			if !dive {
				allowance.Steps = 0
			}
			plan := program.Round(p.LeastCost(program.Values(), horizon))
			if plan == nil {
				return math.Inf(1)
			}
			checkPlan(t, seed, p, horizon, plan)
			return p.cost(plan)
		}
		if greedy, dived := cost(false), cost(true); !atMost(dived, greedy) {
			t.Fatalf("seed %d: diving costs %g, and greedy rounding %g", seed, dived, greedy)
		} else if dived < 0.999*greedy {
			better++
		}
	}
	if better < 30 {
		t.Errorf("diving is better in %d of 300; want 30", better)
	}
}

func TestASpentAllowanceLeavesTheBoundAsItWas(t *testing.T) {
	p := Problem{[]int{3}, []Group{{Slots: 2, Times: []float64{1}}}}
	if bound := p.LeastEnd(math.Inf(1), 1.5, 3, ample()); bound < 1.99 || bound > 2 {
		t.Errorf("three tasks on two slots have the bound %g; want just under 2", bound)
	}
	for _, allowance := range []*Allowance{{Steps: 0, Stop: ample().Stop}, {Steps: math.MaxInt, Stop: func() bool { return true }}} {
		if bound, plan := p.Earliest(math.Inf(1), 1.5, 3, allowance); bound != 1.5 || plan != nil {
			t.Errorf("with %d steps the bound is %g and the plan %v; want no work done", allowance.Steps, bound, plan)
		}
	}
}
