package planning

import (
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/ga"
)

// limits is what a plan has left of the deadline and of the budget. +Inf is no limit.
type limits struct {
	time  seconds
	money credits
}

func noLimits() limits { return limits{math.Inf(1), math.Inf(1)} }

func (l limits) goal(objective ga.Objective) ga.Goal {
	return ga.Goal{Objective: objective, Deadline: max(l.time, 1e-9), Budget: max(l.money, 0)}
}

// aim is what an algorithm is asked for.
type aim struct {
	objective ga.Objective
	limits
	// caution is the quantile of every uncertain time and price that the plan is made for. Zero takes the user's estimates at their word.
	caution float64
	// paced says that it allows only for the doubt which later plans cannot make up for.
	paced bool
}

// stagePlan says where the unstarted tasks of one stage run.
type stagePlan struct {
	by *planner
	// loads has the pools that get tasks, in their order.
	loads []load
	// frame has the times that it was made for, and horizon is when it should end by them.
	frame   *frame
	horizon seconds
	// gap is how far the algorithm's plan may be from the best for its aim.
	gap float64
	funds
	// full marks the sites that would have had more tasks with more money.
	full []bool
	// played has its futures, once they are known: as paced, and in full.
	played [2]*futures
}

// frame is a stage's tasks and slots as a problem of package ga, with the margins that an aim calls for.
type frame struct {
	aim
	ga.Problem
	// stretch is the factor on the tasks' times.
	stretch float64
}

// stretchFor gives the factor on the tasks' times that an aim allows for.
func (p *planner) stretchFor(a aim) float64 {
	if a.caution == 0 {
		return 1 / p.centre
	}
	if a.paced {
		return 1 + (p.level(a.caution)-1)*p.exposure(0)
	}
	return p.level(a.caution)
}

// overrun is how much longer than their mean the last tasks on a pool may take, as a part of it.
func (p *planner) overrun(caution float64) float64 {
	const usualSlots = 64
	if caution == 0 {
		return 0
	}
	return max(longestOf(min(p.Unstarted.Len(), usualSlots), p.scatter)(caution)-1, 0)
}

// frameFor states the stage as a problem of package ga. Each slot counts as ready later by what its last task may overrun.
func (p *planner) frameFor(a aim) *frame {
	f := &frame{aim: a, stretch: p.stretchFor(a)}
	f.Kinds = p.timedKinds(f.stretch)
	overrun := p.overrun(a.caution) * f.stretch
	f.Pools = make([]ga.Pool, 0, len(p.pools))
	for i, pl := range p.pools {
		pool, queue := ga.Pool{Price: perSecond(pl.packedRate), Slots: make([]ga.Slots, 0, len(pl.groups))}, 1.0
		if p.Algorithm == ga.MemoryQoS || p.Stage.Resources.Memory > 0 {
			pool.Memory, pool.MemoryUsed = pl.memory()
		}
		if a.caution > 0.5 {
			queue = logNormal(0, pl.upsets.Wait)(a.caution)
		}
		late := overrun * p.shortestTime(i)
		for _, g := range pl.groups {
			slots := ga.Slots{Count: g.slots, Ready: g.ready.Seconds()*f.stretch + late}
			if g.state != started {
				slots.Ready, slots.Startup = g.ready.Seconds()*queue+late, pl.startup().Seconds()
			}
			pool.Slots = append(pool.Slots, slots)
		}
		f.Pools = append(f.Pools, pool)
	}
	return f
}

// timedKinds gives the tasks to place, with their times on each pool.
func (p *planner) timedKinds(stretch float64) []ga.Kind {
	kinds := make([]ga.Kind, len(p.kinds))
	for k := range kinds {
		kinds[k].Memory = float64(p.Stage.Resources.Memory)
		if p.supplied(k) {
			kinds[k].Tasks = p.kinds[k].unstarted
		}
		kinds[k].Times = make([]float64, len(p.pools))
		for i := range p.pools {
			kinds[k].Times[i] = p.slotTime(k, i) * stretch
		}
	}
	return kinds
}

// slotTime is how long a task of a kind takes up a slot of a pool, with its part in starting new leases. It is +Inf if it cannot run there.
func (p *planner) slotTime(k, pool int) seconds {
	task, pl := p.times[k][pool], p.pools[pool]
	if !task.fits {
		return math.Inf(1)
	}
	tasksPerLease := max((pl.longest()-pl.startup())/task.expected, 1)
	start := max(pl.StartDelay, pl.startup())
	return (task.expected + start/tasksPerLease).Seconds() + p.restarts(pl, task.expected.Seconds())*start.Seconds()
}

// shortestTime is that of the tasks which a pool runs last.
func (p *planner) shortestTime(pool int) seconds {
	for k := range slices.Backward(p.kinds) {
		if p.times[k][pool].fits {
			return p.slotTime(k, pool)
		}
	}
	return 0
}

// solve plans the stage for an aim, with some money at each site.
func (p *planner) solve(a aim, own funds) (*stagePlan, error) {
	plan := &stagePlan{by: p, frame: p.frameFor(a), funds: own}
	if p.placeable() == 0 {
		return plan, nil
	}
	a.money -= p.runningCost * plan.frame.stretch
	placed, err := plan.place(a.goal(a.objective))
	for pool, counts := range placed {
		if slices.Max(counts) > 0 {
			plan.loads = append(plan.loads, plan.lay(pool, counts, 0))
		}
	}
	return plan, err
}

// lay puts tasks on the stage's own slots of a pool, and on the fewest new ones that end them by the plan's horizon.
func (plan *stagePlan) lay(pool int, counts []int, width int) load {
	p, f := plan.by, plan.frame
	pl, slots := p.pools[pool], f.Pools[pool].Slots
	var work seconds
	left := 0
	for k, count := range counts {
		if count > 0 {
			work, left = work+f.Kinds[k].Times[pool]*float64(count), left+count
		}
	}
	horizon, task := plan.horizonOn(pool), work/float64(left)
	room := func(s ga.Slots) int {
		return int(min(max((horizon-s.Ready-s.Startup)/task+1e-6, 0), float64(math.MaxInt32)))
	}
	for i, g := range pl.groups {
		if !g.vacant() {
			left -= g.slots * room(slots[i])
		}
	}
	newSlots := 0
	for i, g := range pl.groups {
		if g.vacant() && left > 0 {
			taken := min(g.slots, divideUp(left, max(room(slots[i]), 1)))
			newSlots, left = newSlots+taken, left-taken*room(slots[i])
		}
	}
	return p.newLoad(pool, counts, newSlots, width)
}

// horizonOn is when a pool should be done. For the least cost, that can be later than the algorithm's plan ends.
func (plan *stagePlan) horizonOn(pool int) seconds {
	const trivialStartup = 5
	p, f := plan.by, plan.frame
	switch pl := p.pools[pool]; {
	case f.objective != ga.Cost:
	case pl.workPrice() > p.leastWorkPrice*(1+p.Policy.WorthwhileGain) && !math.IsInf(f.time, 1):
		// Cheaper cores may yet fall free, so dear ones work no faster than the deadline needs.
		return max(plan.horizon, f.time)
	case pl.startup().Seconds() > trivialStartup:
		return max(plan.horizon, min(f.time, pl.startup().Seconds()/p.Policy.StartupShare))
	}
	return plan.horizon
}

// cost is that of the stage at the centre of the belief, with its running tasks.
func (plan *stagePlan) cost() credits {
	cost := plan.by.runningCost
	for _, l := range plan.loads {
		cost += l.running + l.startups
	}
	return cost
}

// end is that of the stage if every task takes its mean time.
func (plan *stagePlan) end() seconds {
	end := plan.by.runningEnd
	for _, l := range plan.loads {
		end = max(end, l.end)
	}
	return end
}

// placement gives the tasks of each cluster, by its name.
func (plan *stagePlan) placement() map[string]int {
	placement := map[string]int{}
	for _, l := range plan.loads {
		placement[plan.by.pools[l.pool].name] = l.tasks
	}
	return placement
}

// memory gives the bytes that a pool's nodes have, and those that others use.
func (pl *pool) memory() (total, used float64) {
	for _, node := range pl.Nodes {
		total += float64(pl.NodeSize.Memory)
		for _, use := range node.Busy {
			if use.After == 0 {
				used += float64(use.Memory)
			}
		}
	}
	for _, taken := range pl.Taken {
		used += float64(taken.Memory)
	}
	return total, min(used, total)
}
