package ga_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gridbroker/gridbroker/ga"
)

// This file judges plans task by task and slot by slot, with none of the planner's code.

var never = math.Inf(1)

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-9*max(math.Abs(a), math.Abs(b)) }

func atMost(a, b float64) bool { return a <= b || near(a, b) }

// A result is what a schedule comes to.
type result struct{ end, running, cost float64 }

// check fails the test unless the plan is valid and states its figures truly.
func check(t testing.TB, problem ga.Problem, goal ga.Goal, plan ga.Plan) (r result) {
	t.Helper()
	placed := make([]int, len(problem.Kinds))
	for p, pool := range problem.Pools {
		used, counts := make([]int, len(pool.Slots)), make([]int, len(problem.Kinds))
		for _, lane := range plan.Lanes[p] {
			group, busy, tasks := pool.Slots[lane.Group], 0.0, 0
			for _, batch := range lane.Batches {
				if batch.Count <= 0 || lane.Counts != nil && lane.Counts[batch.Kind] != batch.Count {
					t.Fatalf("pool %d has a wrong count in %+v", p, lane)
				}
				busy += float64(batch.Count) * problem.Kinds[batch.Kind].Times[p]
				tasks += batch.Count
				counts[batch.Kind] += batch.Count * lane.Slots
			}
			if len(problem.Kinds) <= ga.MaxDenseKinds && total(lane.Counts) != tasks {
				t.Fatalf("pool %d: the counts and batches of %+v differ", p, lane)
			}
			used[lane.Group] += lane.Slots
			if lane.Slots <= 0 || tasks == 0 || used[lane.Group] > group.Count {
				t.Fatalf("pool %d has an empty lane or too many slots: %+v", p, plan.Lanes[p])
			}
			if end := group.Ready + group.Startup + busy; end == never || !near(end, lane.End) {
				t.Fatalf("pool %d: %+v really ends at %g", p, lane, end)
			}
			r.end = max(r.end, lane.End)
			r.running += float64(lane.Slots) * busy * pool.Price
			r.cost += float64(lane.Slots) * (busy + group.Startup) * pool.Price
		}
		for k, count := range counts {
			placed[k] += count
			if count != plan.Counts[k][p] {
				t.Fatalf("kind %d on pool %d: the lanes hold %d, Counts says %d", k, p, count, plan.Counts[k][p])
			}
		}
	}
	for k, kind := range problem.Kinds {
		if placed[k] != kind.Tasks {
			t.Fatalf("kind %d: %d of %d tasks are placed", k, placed[k], kind.Tasks)
		}
	}
	if r.end != plan.Makespan || !near(r.cost, plan.Cost) {
		t.Fatalf("the plan says cost %g and end %g; its lanes say %+v", plan.Cost, plan.Makespan, r)
	}
	if keeps := atMost(r.end, goal.Deadline) && atMost(r.cost, goal.Budget); keeps != plan.Feasible {
		t.Fatalf("Feasible is %v for %+v under %+v", plan.Feasible, r, goal)
	}
	value := minimised(goal, r)
	if !(plan.Bound >= 0 && atMost(plan.Bound, value) && plan.Gap >= 0 && plan.Gap <= 1e30) ||
		plan.Gap < 1e30 && !near(plan.Bound*(1+plan.Gap), value) {
		t.Fatalf("bound %g and gap %g do not suit %+v under %+v", plan.Bound, plan.Gap, r, goal)
	}
	return r
}

func total(counts []int) (sum int) {
	for _, count := range counts {
		sum += count
	}
	return sum
}

// minimised is the figure that a plan's bound is on.
func minimised(goal ga.Goal, r result) float64 {
	if goal.Objective == ga.Time {
		return r.end
	}
	return r.running
}

// covered says that the bound of the plan with the result own speaks of the other one too.
func covered(goal ga.Goal, own, other result) bool {
	switch goal.Objective {
	case ga.Time:
		return other.cost <= max(goal.Budget, own.cost)
	case ga.Balanced:
		return other.end <= own.end
	}
	return other.end <= max(goal.Deadline, own.end)
}

func heuristics() []ga.Algorithm {
	return []ga.Algorithm{ga.MET, ga.MCT, ga.MECT, ga.OLB, ga.MinMin, ga.MaxMin, ga.Sufferage, ga.DBC, ga.MemoryQoS, ga.HEFT}
}

func solve(t testing.TB, problem ga.Problem, goal ga.Goal, options ga.Options) (ga.Plan, result) {
	t.Helper()
	plan, err := ga.Solve(problem, goal, options)
	if err != nil {
		t.Fatal(err)
	}
	return plan, check(t, problem, goal, plan)
}

// standing is the manual's order of plans: fewer limits missed, then the objective.
func standing(goal ga.Goal, r, mct result) (missed int, objective float64) {
	late, dear := !atMost(r.end, goal.Deadline), !atMost(r.cost, goal.Budget)
	switch {
	case goal.Objective == ga.Time && dear:
		return 2, r.running
	case goal.Objective == ga.Time && late:
		return 1, r.end
	case goal.Objective == ga.Time:
		return 0, r.end
	case late:
		return 2, r.end
	case dear:
		return 1, r.running
	case goal.Objective == ga.Balanced:
		return 0, (r.running + mct.running/20) * r.end
	}
	return 0, r.running
}

func beats(goal ga.Goal, a, b, mct result) bool {
	missedA, valueA := standing(goal, a, mct)
	missedB, valueB := standing(goal, b, mct)
	return missedA < missedB || missedA == missedB && valueA < valueB*(1-1e-6)
}

type slot struct {
	pool          int
	free, startup float64
	tasks         int
}

func slotsOf(problem ga.Problem) (slots []slot) {
	for p, pool := range problem.Pools {
		for _, group := range pool.Slots {
			for range group.Count {
				slots = append(slots, slot{pool: p, free: group.Ready + group.Startup, startup: group.Startup})
			}
		}
	}
	return slots
}

// enumerate visits every way to put the tasks on the slots.
func enumerate(problem ga.Problem, visit func(result)) {
	slots := slotsOf(problem)
	var place func(kind, done, firstSlot int, r result)
	place = func(kind, done, firstSlot int, r result) {
		if kind == len(problem.Kinds) {
			visit(r)
			return
		}
		if done == problem.Kinds[kind].Tasks {
			place(kind+1, 0, 0, r)
			return
		}
		for i := firstSlot; i < len(slots); i++ {
			s := slots[i]
			time, price := problem.Kinds[kind].Times[s.pool], problem.Pools[s.pool].Price
			if time == never {
				continue
			}
			next := result{max(r.end, s.free+time), r.running + time*price, r.cost + time*price}
			if s.tasks == 0 {
				next.cost += s.startup * price
			}
			slots[i].free, slots[i].tasks = s.free+time, s.tasks+1
			place(kind, done+1, i, next)
			slots[i] = s
		}
	}
	place(0, 0, 0, result{})
}

// A shape bounds a random problem.
type shape struct {
	kinds, tasks, pools, groups, slots int
	startups                           bool
	unrelated                          bool // a kind's times on two pools have nothing to do with each other
}

// draw makes a problem of up to that size. Its times are whole quarters, so ties are common and exact.
func (s shape) draw(rng *rand.Rand) ga.Problem {
	upTo := func(most int) int { return 1 + rng.IntN(most) }
	s.kinds, s.pools = upTo(s.kinds), upTo(s.pools)
	return s.drawFull(rng)
}

// drawFull makes a problem with all the kinds and pools of the shape.
func (s shape) drawFull(rng *rand.Rand) (problem ga.Problem) {
	upTo := func(most int) int { return 1 + rng.IntN(most) }
	slowness := make([]float64, s.pools)
	for p := range slowness {
		slowness[p] = float64(upTo(8)) / 4
		pool := ga.Pool{Price: float64(rng.IntN(8)), Memory: float64(p % 3 * 64), MemoryUsed: float64(p % 2 * 16)}
		for range upTo(s.groups) {
			group := ga.Slots{Count: upTo(s.slots), Ready: float64(rng.IntN(2) * rng.IntN(30))}
			if s.startups {
				group.Startup = float64(rng.IntN(4)) / 4
			}
			pool.Slots = append(pool.Slots, group)
		}
		problem.Pools = append(problem.Pools, pool)
	}
	for range s.kinds {
		kind, length, home := ga.Kind{Tasks: upTo(s.tasks), Memory: 2}, float64(upTo(20)), rng.IntN(s.pools)
		for p := range slowness {
			if s.unrelated {
				length = float64(upTo(20))
			}
			kind.Times = append(kind.Times, length*slowness[p])
			if p != home && rng.IntN(8) == 0 {
				kind.Times[p] = never
			}
		}
		problem.Kinds = append(problem.Kinds, kind)
	}
	return problem
}

// drawGoal sets limits around the MCT plan's figures, so that some bind and some cannot be kept.
func drawGoal(rng *rand.Rand, mct result) ga.Goal {
	goal := unlimited([]ga.Objective{ga.Cost, ga.Time, ga.Balanced}[rng.IntN(3)])
	if rng.IntN(4) > 0 {
		goal.Deadline = mct.end * (0.7 + 2*rng.Float64())
	}
	if rng.IntN(4) > 0 {
		goal.Budget = mct.cost * (0.5 + 0.7*rng.Float64())
	}
	return goal
}

func unlimited(objective ga.Objective) ga.Goal {
	return ga.Goal{Objective: objective, Deadline: never, Budget: never}
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }
