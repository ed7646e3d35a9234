package ga_test

import (
	"cmp"
	"reflect"
	"slices"
	"testing"

	"github.com/gridbroker/gridbroker/ga"
)

// A literal follows the heuristics' definitions to the letter, task by task and slot by slot.
type literal struct {
	ga.Problem
	slots  []slot
	tasks  []int // the kind of each task that is left
	counts [][]int
	end    float64
}

func newLiteral(problem ga.Problem) *literal {
	l := &literal{Problem: problem, slots: slotsOf(problem)}
	for k, kind := range problem.Kinds {
		l.tasks = append(l.tasks, slices.Repeat([]int{k}, kind.Tasks)...)
		l.counts = append(l.counts, make([]int, len(problem.Pools)))
	}
	return l
}

func (l *literal) time(kind int, s slot) float64 { return l.Kinds[kind].Times[s.pool] }

func (l *literal) ends(kind int) func(slot) float64 {
	return func(s slot) float64 { return s.free + l.time(kind, s) }
}

// best is the slot of the least score: of the lowest pool, and there the first free. It is nil if all score +Inf.
func (l *literal) best(kind int, score func(slot) float64) (best *slot) {
	for i, s := range l.slots {
		if l.time(kind, s) < never && score(s) < never &&
			(best == nil || cmp.Or(cmp.Compare(score(s), score(*best)), s.pool-best.pool, cmp.Compare(s.free, best.free)) < 0) {
			best = &l.slots[i]
		}
	}
	return best
}

func (l *literal) earliest(kind int) float64 { return l.ends(kind)(*l.best(kind, l.ends(kind))) }

func (l *literal) place(kind int, s *slot) {
	s.free += l.time(kind, *s)
	l.counts[kind][s.pool]++
	l.end = max(l.end, s.free)
	at := slices.Index(l.tasks, kind)
	l.tasks = slices.Delete(l.tasks, at, at+1)
}

func (l *literal) meanTime(kind int) float64 {
	sum, hosts := 0.0, 0.0
	for _, time := range l.Kinds[kind].Times {
		if time < never {
			sum, hosts = sum+time, hosts+1
		}
	}
	return sum / hosts
}

func (l *literal) next(algorithm ga.Algorithm) int {
	key := map[ga.Algorithm]func(int) float64{
		ga.MinMin: l.earliest,
		ga.MaxMin: func(kind int) float64 { return -l.earliest(kind) },
		ga.HEFT:   func(kind int) float64 { return -l.meanTime(kind) },
	}[algorithm]
	if key == nil {
		return l.tasks[0]
	}
	return slices.MinFunc(slices.Compact(slices.Clone(l.tasks)), func(a, b int) int { return cmp.Compare(key(a), key(b)) })
}

func (l *literal) score(algorithm ga.Algorithm, kind int, deadline float64) func(slot) float64 {
	lastFree := slices.MaxFunc(l.slots, func(a, b slot) int { return cmp.Compare(a.free, b.free) }).free
	return func(s slot) float64 {
		pool, end := l.Pools[s.pool], l.ends(kind)(s)
		switch {
		case algorithm == ga.MET, algorithm == ga.MECT && end < lastFree:
			return l.time(kind, s)
		case algorithm == ga.OLB:
			return s.free
		case algorithm == ga.DBC && end <= deadline:
			return l.time(kind, s) * pool.Price
		case algorithm == ga.MemoryQoS && pool.Memory > 0:
			running := min(l.Kinds[kind].Tasks, len(slotsOf(ga.Problem{Pools: []ga.Pool{pool}})))
			return end * (1 + min(1, (pool.MemoryUsed+float64(running)*l.Kinds[kind].Memory)/pool.Memory))
		case algorithm == ga.MemoryQoS:
			return end
		}
		return never // so it goes where it ends first
	}
}

func (l *literal) sufferagePass() {
	winners, losses := map[*slot]int{}, map[*slot]float64{}
	for _, kind := range slices.Compact(slices.Clone(l.tasks)) {
		first, loss := l.best(kind, l.ends(kind)), never
		for _, s := range l.slots {
			if s.pool != first.pool {
				loss = min(loss, l.ends(kind)(s)-l.ends(kind)(*first))
			}
		}
		if rival, claimed := losses[first]; !claimed || loss > rival {
			winners[first], losses[first] = kind, loss
		}
	}
	for s, kind := range winners {
		l.place(kind, s)
	}
}

func (l *literal) run(algorithm ga.Algorithm, deadline float64) {
	for len(l.tasks) > 0 {
		if algorithm == ga.Sufferage {
			l.sufferagePass()
			continue
		}
		kind := l.next(algorithm)
		l.place(kind, cmp.Or(l.best(kind, l.score(algorithm, kind, deadline)), l.best(kind, l.ends(kind))))
	}
}

func TestHeuristicsOnCountsMatchTheirDefinitions(t *testing.T) {
	for seed := range 300 {
		size := shape{kinds: 6, tasks: 40, pools: 5, groups: 3, slots: 4, startups: true, unrelated: seed%2 == 0}
		if seed%4 == 0 {
			size = shape{kinds: 40, tasks: 1, pools: 8, groups: 1, slots: 1, unrelated: true} // a time matrix
		}
		problem, goal := size.draw(seeded(seed)), unlimited(ga.Cost)
		goal.Deadline = mctOf(t, problem).end
		for _, algorithm := range heuristics() {
			plan, _ := solve(t, problem, goal, ga.Options{Algorithm: algorithm})
			want := newLiteral(problem)
			want.run(algorithm, goal.Deadline)
			if !reflect.DeepEqual(plan.Counts, want.counts) || plan.Makespan != want.end {
				t.Fatalf("seed %d, %s: got %v ending at %g, want %v ending at %g",
					seed, algorithm, plan.Counts, plan.Makespan, want.counts, want.end)
			}
		}
	}
}

func TestDBCKeepsEveryBudgetThatTheCheapestPlanKeeps(t *testing.T) {
	for seed := range 200 {
		problem := shape{kinds: 6, tasks: 1e6, pools: 5, groups: 3, slots: 40, unrelated: true}.draw(seeded(seed))
		cheapest, _ := solve(t, problem, unlimited(ga.Cost), ga.Options{Algorithm: ga.DBC})
		goal := ga.Goal{Objective: ga.Time, Deadline: never, Budget: cheapest.Cost * (1.001 + float64(seed%4))}
		if plan, _ := solve(t, problem, goal, ga.Options{Algorithm: ga.DBC}); !plan.Feasible {
			t.Fatalf("seed %d: it spent %g of %g", seed, plan.Cost, goal.Budget)
		}
	}
}
