package planning

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/ga"
)

// place has the algorithm count the tasks of each kind for each pool. The algorithms know only one budget.
// So a site that gets more than its cap pays for keeps what it can pay for, and the rest is placed again without it.
func (plan *stagePlan) place(goal ga.Goal) (counts [][]int, _ error) {
	p, problem := plan.by, plan.frame.Problem
	problem.Kinds, problem.Pools = slices.Clone(problem.Kinds), slices.Clone(problem.Pools)
	plan.full, counts = make([]bool, len(plan.money)), make([][]int, len(p.pools))
	for pool := range counts {
		counts[pool] = make([]int, len(p.kinds))
	}
	for slices.ContainsFunc(problem.Kinds, func(k ga.Kind) bool { return k.Tasks > 0 }) {
		placed, err := ga.Solve(problem, goal, ga.Options{Algorithm: p.Algorithm, Hasty: p.Shared && p.Running})
		if err != nil {
			return nil, err
		}
		plan.horizon, plan.gap = max(plan.horizon, placed.Makespan), max(plan.gap, placed.Gap)
		for pool, pl := range p.pools {
			for k := range p.kinds {
				if plan.money == nil || !plan.full[pl.siteIndex] {
					counts[pool][k] = placed.Counts[k][pool]
				}
			}
		}
		closed := plan.trim(counts)
		if len(closed) == 0 {
			break
		}
		for _, pool := range closed {
			problem.Pools[pool].Slots = nil
			for k, count := range counts[pool] {
				problem.Kinds[k].Tasks -= count
				goal.Budget = max(goal.Budget-plan.taskCost(k, pool, count), 0)
			}
		}
		for k, kind := range problem.Kinds {
			open := func(pool int) bool { return len(problem.Pools[pool].Slots) > 0 && p.times[k][pool].fits }
			if kind.Tasks > 0 && !slices.ContainsFunc(p.cheapestFirst(), open) {
				plan.overfill(counts, k, kind.Tasks)
				problem.Kinds[k].Tasks = 0
			}
		}
	}
	return counts, nil
}

// taskCost is that of some tasks of a kind on a pool, at the times that the plan is made for.
func (plan *stagePlan) taskCost(k, pool, count int) credits {
	if count == 0 {
		return 0
	}
	return plan.frame.Kinds[k].Times[pool] * plan.frame.Pools[pool].Price * float64(count)
}

// cheapestFirst lists the pools by the price of their work.
func (p *planner) cheapestFirst() []int {
	order := make([]int, len(p.pools))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.pools[a].workPrice(), p.pools[b].workPrice()) })
	return order
}

// capMargin is the factor on the tasks' times for which a site's money must do. When that money
// ends, the tasks that run there are lost. What the margin leaves over goes to later plans,
// so a plan that stands for all of those, and is not paced, has none.
func (plan *stagePlan) capMargin() float64 {
	p := plan.by
	if !plan.frame.paced || p.Unfinished.Len() == 1 {
		return plan.frame.stretch
	}
	return max(plan.frame.stretch, p.stretchFor(aim{caution: p.Policy.BudgetChance, paced: true}))
}

// trim cuts the counts of each site down to what its money pays for, keeping those of its cheapest pools.
// It marks the sites that lose tasks as full, and gives their pools.
func (plan *stagePlan) trim(counts [][]int) (closed []int) {
	if plan.money == nil {
		return nil
	}
	p, left, wasFull := plan.by, slices.Clone(plan.fair), slices.Clone(plan.full)
	margin := plan.capMargin() / plan.frame.stretch
	for _, pool := range p.cheapestFirst() {
		pl := p.pools[pool]
		for k, count := range counts[pool] {
			if count == 0 || wasFull[pl.siteIndex] || !left.caps(pl.siteIndex) {
				continue
			}
			cost := plan.taskCost(k, pool, 1) * margin
			counts[pool][k] = p.affordable(count, k, pool, cost, left[pl.siteIndex])
			left[pl.siteIndex] -= cost * float64(counts[pool][k])
			plan.full[pl.siteIndex] = plan.full[pl.siteIndex] || counts[pool][k] < count
		}
	}
	for pool, pl := range p.pools {
		if plan.full[pl.siteIndex] && !wasFull[pl.siteIndex] {
			closed = append(closed, pool)
		}
	}
	return closed
}

// affordable gives how many of some tasks of a kind the money at a site pays for, at a cost for each.
func (p *planner) affordable(count, k, pool int, cost, money credits) int {
	pl, task := p.pools[pool], p.times[k][pool]
	if cost == 0 {
		return count
	}
	// A first task must pay for a lease of its own.
	if money < perSecond(pl.slotRate)*(2*pl.startup()+max(task.expected, task.afterCut)).Seconds() {
		return 0
	}
	money -= perSecond(pl.packedRate) * pl.startup().Seconds() * min(float64(min(count, pl.slots())), money/cost)
	tasks := money / cost
	if p.Unfinished.Len() > 1 {
		// The sum of few tasks is less sure than that of many.
		tasks -= p.scatter * math.Sqrt(max(tasks, 0))
	}
	return int(min(max(tasks, 0), float64(count)))
}

// overfill places the tasks of a kind for which no site has the money with a margin, by the money that each has left.
func (plan *stagePlan) overfill(counts [][]int, k, tasks int) {
	p, left := plan.by, slices.Clone(plan.money)
	for pool, pl := range p.pools {
		for kind, count := range counts[pool] {
			left[pl.siteIndex] -= plan.taskCost(kind, pool, count)
		}
	}
	best, total, rooms := -1, 0.0, make([]float64, len(p.pools))
	for _, pool := range p.cheapestFirst() {
		if pl := p.pools[pool]; p.times[k][pool].fits && len(pl.groups) > 0 {
			// The cheapest pool of a site stands for it.
			rooms[pool] = max(left[pl.siteIndex], 0) / max(perSecond(pl.slotRate)*p.slotTime(k, pool), 1e-12)
			left[pl.siteIndex], total = 0, total+rooms[pool]
			if best < 0 || rooms[pool] > rooms[best] {
				best = pool
			}
		}
	}
	counts[best][k] += tasks
	for pool, room := range rooms {
		share := int(float64(tasks) * room / max(total, 1e-12))
		counts[pool][k] += share
		counts[best][k] -= share
	}
}

// pastCap reports whether a plan is expected to need more at some site than is left there.
func (plan *stagePlan) pastCap() bool {
	for site, money := range plan.money {
		if plan.costAt(site) > max(money, 0) {
			return true
		}
	}
	return false
}

// withinCaps keeps of the drafts what each site's money should see to its end.
func (plan *stagePlan) withinCaps(drafts []draft) (kept []draft) {
	if plan.money == nil {
		return drafts
	}
	// The tasks that start at once must end even if they are much longer than believed.
	p, left, atOnce, used := plan.by, slices.Clone(plan.money), slices.Clone(plan.money), make([]bool, len(plan.money))
	worst := p.level(p.Policy.TargetChance)
	for _, pl := range p.pools {
		atOnce[pl.siteIndex] -= (worst - 1) * pl.runningCost
		used[pl.siteIndex] = used[pl.siteIndex] || pl.running > 0
	}
	for _, d := range drafts {
		pl, site := p.pools[d.pool], p.pools[d.pool].siteIndex
		var cost credits
		for k, count := range d.counts {
			cost += p.times[k][d.pool].expected.Seconds() * float64(count) / float64(max(d.tasks(), 1)) * perSecond(pl.rate(d.slots)) / float64(d.slots)
		}
		if left.caps(site) && cost > 0 {
			least := 0.0
			if !used[site] && (p.couldFinishOne(d, plan.money[site]) || p.couldSaveSome(pl, plan.money[site])) {
				least = 1
			}
			tasks := int(min(float64(d.tasks()), max(left[site]/cost, least)))
			slots := int(min(float64(min(d.slots, tasks)), max(atOnce[site]/(worst*cost), least)))
			if slots == 0 {
				continue
			}
			if d.state == vacant {
				tasks, d.slots = min(tasks, divideUp(d.tasks()*slots, d.slots)), slots
			}
			d = d.scaled(tasks, d.tasks())
			left[site], atOnce[site], used[site] = left[site]-cost*float64(tasks), atOnce[site]-worst*cost*float64(slots), true
		}
		kept = append(kept, d)
	}
	return kept
}
