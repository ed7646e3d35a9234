package patterns

// Earliest looks for the earliest end within a budget, between a lower bound and the end of a known
// plan. It gives a lower bound that is at least as high, and an earlier plan or nil.
func (p Problem) Earliest(budget, low, found float64, allowance *Allowance) (bound float64, plan []Lane) {
	bound = p.climb(budget, low, found, allowance, func(program *Program, budget float64) bool {
		if lanes := program.Round(budget); lanes != nil && p.cost(lanes) <= budget {
			plan = lanes
		}
		return plan != nil
	})
	return bound, plan
}

// LeastEnd gives the bound of Earliest, and spends nothing on a plan.
func (p Problem) LeastEnd(budget, low, found float64, allowance *Allowance) float64 {
	return p.climb(budget, low, found, allowance, func(*Program, float64) bool { return true })
}

// climb solves the program for ever later horizons, until one keeps the budget and accept takes it.
// It gives the latest horizon that it has ruled out.
//
// It goes upwards so that each solution is a valid start for the next. Values that rule out one
// horizon mostly rule out later ones too, and it skips those.
func (p Problem) climb(budget, low, found float64, allowance *Allowance, accept func(*Program, float64) bool) float64 {
	const (
		firstStep = 0.003
		justUnder = 1 - 1e-10
	)
	tasks := 0.0
	for _, count := range p.Tasks {
		tasks += float64(count)
	}
	budget = min(budget, 2*tasks*p.dearest(found)) // no plan costs more, and the penalties can exceed it
	program, last := newProgram(p, p.penalty(found), allowance), found*justUnder
	for horizon, step := low, firstStep; horizon < last && !allowance.spent(); {
		horizon = min(last, max(horizon*(1+step), found*firstStep))
		affordable := program.solve(horizon) <= budget
		ruledOut := func(horizon float64) bool { return p.leastCost(program.basis.values, horizon, allowance) > budget }
		switch {
		case affordable && accept(program, budget):
			return low
		case !affordable && ruledOut(horizon):
			low = lastWhere(ruledOut, horizon, last)
			horizon = low
		default:
			step *= 2
		}
	}
	return low
}

// lastWhere bisects for about the latest horizon, up to high, at which something holds that holds at low.
func lastWhere(holds func(horizon float64) bool, low, high float64) float64 {
	const precision = 0.002
	if holds(high) {
		return high
	}
	for high-low > precision*high {
		if middle := (low + high) / 2; holds(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

func (p Problem) cost(plan []Lane) (sum float64) {
	for _, l := range plan {
		sum += float64(l.Slots) * p.Groups[l.Group].cost(l.Counts)
	}
	return sum
}
