package planning

import (
	"math"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/ga"
)

// A lease is billed whole until its last task ends. Where tasks scatter, a plan
// that is after the least cost therefore uses few slots for long, in narrow leases.

const (
	// wornRounds is how many tasks a slot needs for the idle end of its lease not to matter.
	wornRounds = 16
	// One part in idleShare of a lease may be idle, and leastIdle is never worth another job in a queue.
	idleShare = 16
	leastIdle = 20 * time.Second
)

// idle is how long a slot of a draft should wait for the last task of a lease of so many slots.
func (p *planner) idle(d draft, slots int) time.Duration {
	rounds := math.Sqrt(float64(d.tasks()) / float64(d.slots))
	apart := scale(p.scatter(d.longestTask), slowestOf(slots)*rounds)
	// Slots share one stock, so they never drift apart by more than a task.
	return min(apart, max(scale(d.longestTask.expected, 0.5-0.5/float64(slots)), scale(apart, 1/max(rounds, 1))))
}

// widest gives the most slots that a lease of a draft should have.
func (p *planner) widest(d draft) int {
	slots := max(p.pools[d.pool].packed, d.slots)
	for p.thrifty && !p.pools[d.pool].WholeNodes && slots > 1 && p.idle(d, slots) > max(d.length/idleShare, leastIdle) {
		slots /= 2
	}
	return slots
}

// narrow lays each pool's tasks on no more new slots than they need to end well within a time.
func (p *planner) narrow(plan ga.Plan, problem ga.Problem, within time.Duration) (ga.Plan, error) {
	for i := range p.pools {
		one, work, longest := ga.Problem{Pools: problem.Pools[i : i+1]}, 0.0, taskTime{}
		for k, kind := range problem.Kinds {
			one.Kinds = append(one.Kinds, ga.Kind{Tasks: plan.Counts[k][i], Times: kind.Times[i : i+1]})
			if count := plan.Counts[k][i]; count > 0 {
				work += float64(count) * kind.Times[i]
				longest = longest.orLonger(p.times[k][i])
			}
		}
		var horizon float64
		switch {
		case within != noDeadline && p.cheaperMayReturn(p.pools[i]):
			horizon = scale(within, 0.8).Seconds()
		case p.scatter(longest) >= leastIdle/4:
			horizon = min(scale(within, 0.8), scale(longest.expected, wornRounds)).Seconds()
		}
		if work == 0 || p.pools[i].WholeNodes || horizon <= lastEnd(plan.Lanes[i]) {
			continue
		}
		one.Pools = []ga.Pool{{Price: problem.Pools[i].Price, Slots: p.pools[i].fewestSlots(problem.Pools[i].Slots, work, longest.expected.Seconds(), horizon)}}
		narrowed, err := ga.Solve(one, limits{noDeadline, noBudget}.goal(ga.Time), ga.Options{Algorithm: ga.HEFT})
		if err != nil {
			return plan, err
		}
		plan.Lanes[i] = narrowed.Lanes[0]
	}
	return plan, nil
}

// cheaperMayReturn reports whether a cheaper pool is shut for now. Work that is not hurried may yet go there.
func (p *planner) cheaperMayReturn(pl *pool) bool {
	return slices.ContainsFunc(p.pools, func(other *pool) bool { return other.Unavailable != "" && other.workPrice() < 0.8*pl.workPrice() })
}

func lastEnd(lanes []ga.Lane) (end float64) {
	for _, lane := range lanes {
		end = max(end, lane.End)
	}
	return end
}

// fewestSlots keeps those of open leases, and of the others the first that do some work by a horizon.
func (pl *pool) fewestSlots(all []ga.Slots, work, task, horizon float64) []ga.Slots {
	kept := slices.Clone(all)
	room := func(s ga.Slots) float64 { return max(math.Floor((horizon-s.Ready-s.Startup)/task), 0) * task }
	for i, g := range pl.groups {
		if g.lease != noLease {
			work -= float64(kept[i].Count) * room(kept[i])
		}
	}
	for i, g := range pl.groups {
		if each := room(kept[i]); g.lease == noLease {
			if work <= 0 || each == 0 {
				kept[i].Count = 0
			} else {
				kept[i].Count = min(kept[i].Count, int(math.Ceil(work/each)))
			}
			work -= float64(kept[i].Count) * each
		}
	}
	if work > 0 {
		return all
	}
	return kept
}
