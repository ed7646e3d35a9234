package stages

import (
	"iter"
	"math"
	"slices"
)

// leastEnd bounds the makespan under a budget.
func (r *relaxation) leastEnd(budget float64) float64 {
	end := r.end
	if !math.IsInf(budget, 1) && len(r.Stages) > 0 {
		for rents, cost := range r.rentings(math.Inf(1)) {
			end = max(end, r.pour(cost-budget*(1+2*rounding), rents, slices.Min(r.firsts)))
		}
	}
	return end
}

// leastCost bounds the running cost under a deadline that some plan keeps.
func (r *relaxation) leastCost(deadline float64) float64 {
	least := 0.0
	for stage := range r.Stages {
		least += r.costAlone(stage, deadline*(1+2*rounding)-r.tails[stage])
	}
	if math.IsInf(deadline, 1) || len(r.Stages) == 0 {
		return least
	}
	from := slices.Min(r.firsts)
	for rents, cost := range r.rentings(deadline) {
		for _, a := range r.arrivals {
			cost -= rents[a.pool] * float64(a.Count) * max(0, deadline*(1+2*rounding)-max(from, a.Ready))
		}
		least = max(least, cost)
	}
	return least
}

// costAlone is the least running cost of a stage if each of its kinds had the pools to itself.
func (r *relaxation) costAlone(stage int, due float64) float64 {
	least := math.Inf(1)
	for _, f := range r.forms[stage] {
		r.clear(f, r.heads[stage])
		cost := 0.0
		for i := range f.bags {
			b, left := &f.bags[i], f.bags[i].tasks
			for _, tier := range b.tiers {
				tasks := min(left, r.survey(b, left, tier, due).room)
				cost, left = cost+float64(tasks)*r.taskCost(f, b, tier[0]), left-tasks
			}
			if left > 0 {
				cost = math.Inf(1)
			}
		}
		least = min(least, cost)
	}
	return least
}

// rentings gives Lagrangian prices. For each pool in turn, it adds to the price
// of the cheaper ones the rent that makes their work as dear. With the rents it
// gives the least that the tasks would then cost: no plan costs less than that,
// less the rent of all the cores until its end.
func (r *relaxation) rentings(deadline float64) iter.Seq2[[]float64, float64] {
	return func(yield func([]float64, float64) bool) {
		rents, prices := make([]float64, len(r.Pools)), make([]float64, len(r.Pools))
		for _, level := range r.levels() {
			for pool, speed := range r.speeds {
				rents[pool] = max(0, level*speed-r.Pools[pool].Price)
				prices[pool] = r.Pools[pool].Price + rents[pool]
			}
			cost := 0.0
			for stage := range r.Stages {
				cost += r.leastWork(stage, prices, deadline)
			}
			if !yield(rents, cost) {
				return
			}
		}
	}
}

// levels lists what a unit of work costs on the pools, or on an even sample of many.
func (r *relaxation) levels() []float64 {
	const most = 16
	var all, levels []float64
	for pool, speed := range r.speeds {
		if speed > 0 {
			all = append(all, r.Pools[pool].Price/speed)
		}
	}
	slices.Sort(all)
	for i := len(all) - 1; i >= 0; i -= (len(all) + most - 1) / most {
		levels = append(levels, all[i])
	}
	return levels
}
