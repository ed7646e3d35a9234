package stages

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gridbroker/gridbroker/ga"
)

// The checker reads the graph, the plan, and the planner's bookings and runs. It calls nothing of the planner.

func near(a, b float64) bool   { return a == b || math.Abs(a-b) <= 1e-9*max(math.Abs(a), math.Abs(b)) }
func atMost(a, b float64) bool { return a <= b || near(a, b) }

// checked solves a graph, proves the plan valid, and gives its running cost too.
func checked(t testing.TB, graph Graph, goal ga.Goal, options ga.Options) (Plan, float64) {
	t.Helper()
	p, err := newPlanner(graph)
	if err != nil {
		t.Fatal(err)
	}
	s, err := p.solve(goal, options)
	if err != nil {
		t.Fatal(err)
	}
	plan := p.plan(s, goal)
	running, err := check(graph, goal, plan, s.stages)
	if err != nil {
		t.Fatalf("%v\noptions %+v\ngoal %+v\ngraph %+v\nplan %+v", err, options, goal, graph, plan)
	}
	return plan, running
}

// A use is cores of one pool, taken for a time.
type use struct {
	pool, cores int
	start, end  float64
}

func inUse(uses []use, pool int, time float64) (cores int) {
	for _, u := range uses {
		if u.pool == pool && u.start <= time && time < u.end {
			cores += u.cores
		}
	}
	return cores
}

func readyBy(pool Pool, time float64) (cores int) {
	for _, group := range pool.Cores {
		if group.Ready <= time {
			cores += group.Count
		}
	}
	return cores
}

// overbooked finds a use that starts with too few cores. If there is none, each
// use can take cores that are free at its start, so no core is booked twice.
func overbooked(pools []Pool, uses []use) error {
	for _, u := range uses {
		if used, ready := max(u.cores, inUse(uses, u.pool, u.start)), readyBy(pools[u.pool], u.start); used > ready {
			return fmt.Errorf("pool %d has %d cores at %g, and %d are booked", u.pool, ready, u.start, used)
		}
	}
	return nil
}

func check(graph Graph, goal ga.Goal, plan Plan, placements []*placement) (running float64, err error) {
	var uses []use
	var cost, end float64
	for i, stage := range graph.Stages {
		sp, release := plan.Stages[i], stage.NotBefore
		for _, before := range stage.After {
			release = max(release, plan.Stages[before].End)
		}
		if sp.Start != release || sp.Latest < sp.End || !atMost(sp.Latest, max(sp.End, min(plan.Makespan, goal.Deadline))) {
			return 0, fmt.Errorf("stage %d could start at %g, and has the plan %+v", i, release, sp)
		}
		own, ownRunning, err := checkStage(graph.Pools, stage.Shapes[sp.Shape], sp, placements[i])
		if err != nil {
			return 0, fmt.Errorf("stage %d: %w", i, err)
		}
		uses, running, cost, end = append(uses, own...), running+ownRunning, cost+sp.Cost, max(end, sp.End)
	}
	const slack = 1 + 1e-12
	if kept := end <= goal.Deadline*slack && cost <= goal.Budget*slack; !near(cost, plan.Cost) || end != plan.Makespan || kept != plan.Feasible {
		return 0, fmt.Errorf("the stages cost %g and end at %g", cost, end)
	}
	value := running
	if goal.Objective == ga.Time && cost <= goal.Budget*slack || goal.Objective != ga.Time && end > goal.Deadline*slack {
		value = end
	}
	if !atMost(plan.Bound, value) || plan.Bound > 0 && !near(plan.Bound*(1+plan.Gap), value) {
		return 0, fmt.Errorf("the bound is %g and the gap %g, for %g", plan.Bound, plan.Gap, value)
	}
	return running, overbooked(graph.Pools, uses)
}

func checkStage(pools []Pool, shape Shape, sp StagePlan, placed *placement) (uses []use, running float64, err error) {
	zeros := make([]float64, len(pools))
	shape.Widths = slices.Concat(shape.Widths, slices.Repeat([]int{1}, len(pools)))
	shape.Delays, shape.Startups = slices.Concat(shape.Delays, zeros), slices.Concat(shape.Startups, zeros)
	// Each run and each booking's end takes up slots where a start-up or a run left them.
	type moment struct {
		pool int
		time float64
	}
	balance, cost, end := map[moment]int{}, 0.0, sp.Start
	for _, b := range placed.bookings {
		if b.start < sp.Start+shape.Delays[b.pool] || b.slots < 1 || b.end < b.start {
			return nil, 0, fmt.Errorf("the booking %+v is early or empty", b)
		}
		balance[moment{b.pool, b.start + shape.Startups[b.pool]}] += b.slots
		balance[moment{b.pool, b.end}] -= b.slots
		cores := b.slots * shape.Widths[b.pool]
		uses, end = append(uses, use{b.pool, cores, b.start, b.end}), max(end, b.end)
		cost += pools[b.pool].Price * float64(cores) * shape.Startups[b.pool]
	}
	counts := make([][]int, len(shape.Kinds))
	for kind := range counts {
		counts[kind] = make([]int, len(pools))
	}
	for _, r := range placed.runs {
		time := float64(float64(r.each) * shape.Kinds[r.kind].Times[r.pool])
		balance[moment{r.pool, r.start}] -= r.slots
		balance[moment{r.pool, r.start + time}] += r.slots
		counts[r.kind][r.pool] += r.slots * r.each
		running += pools[r.pool].Price * float64(r.slots*shape.Widths[r.pool]) * time
	}
	for at, slots := range balance {
		if slots != 0 {
			return nil, 0, fmt.Errorf("the runs do not fill the bookings at %+v", at)
		}
	}
	for kind, byPool := range counts {
		tasks := 0
		for _, count := range byPool {
			tasks += count
		}
		if tasks != shape.Kinds[kind].Tasks || !slices.Equal(byPool, sp.Counts[kind]) {
			return nil, 0, fmt.Errorf("kind %d runs as %v", kind, byPool)
		}
	}
	peaks := make([]int, len(pools))
	for _, u := range uses {
		peaks[u.pool] = max(peaks[u.pool], u.cores, inUse(uses, u.pool, u.start))
	}
	if end != sp.End || math.IsInf(end, 0) || !near(cost+running, sp.Cost) || !slices.Equal(peaks, sp.Cores) {
		return nil, 0, fmt.Errorf("it ends at %g, costs %g and uses %v", end, cost+running, peaks)
	}
	return uses, running, nil
}
