package planning

import (
	"math"
	"time"

	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/units"
)

// frontPoints is how many plans a quote shows at most, besides the chosen one.
const frontPoints = 7

// solve has ga place the tasks, and cuts its plan into leases.
func (p *planner) solve(objective ga.Objective, l limits) (schedule, error) {
	if p.placeable() == 0 {
		return p.cut(ga.Plan{}, l.goal(objective)), nil
	}
	problem, goal := p.problem(), l.goal(objective)
	for tries := 1; ; tries++ {
		plan, err := ga.Solve(problem, goal, ga.Options{Algorithm: p.Algorithm, Start: p.lastCounts(), Hasty: p.hasty()})
		if err == nil && objective == ga.Cost {
			plan, err = p.narrow(plan, problem, l.time)
		}
		if err != nil {
			return schedule{}, err
		}
		s := p.cut(plan, goal)
		if s.cost <= l.money || !plan.Feasible || tries == 4 {
			return s, nil
		}
		// Leases cost more than their tasks: slots idle, and running tasks are not in the plan.
		goal.Budget = max(plan.Cost-(s.cost-l.money).Float()*float64(tries), 0)
	}
}

func (p *planner) front() (front []schedule, err error) {
	plans, err := ga.Front(p.problem(), frontPoints, ga.Options{Algorithm: p.Algorithm})
	for _, plan := range plans {
		front = append(front, p.cut(plan, cheapestInItsTime()))
	}
	return front, err
}

// lastCounts gives the last plan to start from, unless the kinds have changed.
func (p *planner) lastCounts() [][]int {
	if len(p.LastPlan) != len(p.kinds) {
		return nil
	}
	counts := make([][]int, len(p.kinds))
	for k, byCluster := range p.LastPlan {
		for _, pl := range p.pools {
			counts[k] = append(counts[k], byCluster[pl.name()])
		}
	}
	return counts
}

// placement gives a schedule's counts in a form that outlasts this planner's pools.
func (p *planner) placement(s schedule) Placement {
	placement := make(Placement, len(s.counts))
	for k, counts := range s.counts {
		placement[k] = map[string]int{}
		for i, count := range counts {
			placement[k][p.pools[i].name()] = count
		}
	}
	return placement
}

func perSecond(price units.Credits) float64 { return price.Float() / time.Hour.Seconds() }

// problem states the placement in seconds and credits.
func (p *planner) problem() ga.Problem {
	problem := ga.Problem{Kinds: p.timedKinds()}
	for _, pl := range p.pools {
		pool := ga.Pool{Price: perSecond(units.Credits(pl.packedRate))}
		if p.Algorithm == ga.MemoryQoS || p.Stage.Resources.Memory > 0 {
			pool.Memory, pool.MemoryUsed = pl.memory()
		}
		for _, g := range pl.groups {
			slots := ga.Slots{Count: g.slots(), Ready: g.ready.Seconds()}
			if g.lease == noLease || !p.Leases[g.lease].Started {
				slots.Startup = pl.startup().Seconds()
			}
			pool.Slots = append(pool.Slots, slots)
		}
		problem.Pools = append(problem.Pools, pool)
	}
	return problem
}

// timedKinds gives the tasks to place, with their times on each pool.
func (p *planner) timedKinds() []ga.Kind {
	kinds := make([]ga.Kind, len(p.kinds))
	for k := range kinds {
		kinds[k].Memory = float64(p.Stage.Resources.Memory)
		if p.supplied(k) {
			kinds[k].Tasks = p.kinds[k].unstarted
		}
		for i, pl := range p.pools {
			seconds := math.Inf(1)
			if task := p.times[k][i]; task.fits {
				seconds = (task.expected + pl.restarts(task, pl.StartDelay)).Seconds()
			}
			kinds[k].Times = append(kinds[k].Times, seconds)
		}
	}
	return kinds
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
