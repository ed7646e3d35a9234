package patterns

import "github.com/gridbroker/gridbroker/ga/internal/ranking"

// LeastCost is a lower bound on the cost of every plan that ends by the horizon: what the tasks are
// worth, less the most profit that each slot could make of them. It holds for any values, so an
// error in the linear program can only make it weaker.
func (p Problem) LeastCost(values []float64, horizon float64) float64 {
	return p.leastCost(values, horizon, &Allowance{})
}

func (p Problem) leastCost(values []float64, horizon float64, charged *Allowance) float64 {
	const margin = 1e-11 // so that rounding cannot lift the bound above the optimum
	bound := 0.0
	for kind, tasks := range p.Tasks {
		bound += float64(tasks) * max(0, values[kind]) * (1 - margin)
	}
	k := newKnapsack(len(p.Tasks), charged)
	for i := 0; i < len(p.Groups) && bound > 0; i++ {
		g := &p.Groups[i]
		_, ceiling := k.fill(g, p.Tasks, values, horizon*(1+ranking.Rounding), g.Fee, thoroughTries)
		bound -= float64(g.Slots) * (ceiling - g.Fee)
	}
	if bound > 0 { // and not NaN, which extreme numbers can give
		return bound
	}
	return 0
}
