package shadowprice

import (
	"math"
	"slices"
)

// A Problem is work that may be cut anywhere.
type Problem struct {
	Kinds []Kind
	Pools []Pool
	// Stop ends a search early, with rougher weights.
	Stop func() bool
}

// A Kind is like tasks, with their time on each pool or +Inf.
type Kind struct {
	Tasks float64
	Times []float64
}

// A Pool's weight is never below its price, and is +Inf if it has no slots.
type Pool struct {
	Price  float64
	Groups []Group
}

// A Group is slots that can start work at the same time.
type Group struct{ Slots, Start float64 }

// ByDeadline gives the weights of the cheapest placement that ends by the deadline.
func (p Problem) ByDeadline(deadline float64) []float64 {
	weights := p.guess()
	p.anneal(weights, func(float64) float64 { return deadline })
	return weights
}

// Earliest gives the weights of the earliest placement when nothing has a price.
func (p Problem) Earliest() []float64 {
	weights := p.guess()
	p.anneal(weights, func(work float64) float64 { return p.Horizon(weights, work) })
	return weights
}

// WithinBudget gives the weights of the earliest placement that keeps the
// budget, which is known not to end before least and thought to end near guess.
// It is Newton's method on the cost as a function of the deadline.
func (p Problem) WithinBudget(budget, least, guess float64) []float64 {
	const mostSteps, closeEnough = 8, 0.003
	var best []float64
	for step, deadline := 0, max(least, guess); step < mostSteps; step++ {
		weights := p.ByDeadline(deadline)
		horizon := p.Horizon(weights, p.Work(weights)-budget)
		if best == nil || horizon > least {
			best, least = weights, max(least, horizon)
		}
		if math.Abs(least-deadline) <= closeEnough*least || p.Stop() {
			break
		}
		deadline = least
	}
	return best
}

// Work is the sum, over the tasks, of the least time x weight.
func (p Problem) Work(weights []float64) (work float64) {
	for _, kind := range p.Kinds {
		work += kind.Tasks * LeastOf(kind.Times, weights)
	}
	return work
}

// LeastOf gives what a task weighs on the pool where it weighs least.
func LeastOf(times, weights []float64) float64 {
	least := math.Inf(1)
	for pool, time := range times {
		if weighed := time * weights[pool]; weighed < least {
			least = weighed
		}
	}
	return least
}

// Horizon is the time by which the pools' capacity, each at its weight less its
// price, adds up to the given worth. It is 0 if no pool weighs more than its price.
func (p Problem) Horizon(weights []float64, worth float64) float64 {
	if !(worth > 0) {
		return 0
	}
	// The sum is convex, so each tangent from the right meets the worth nearer to the answer.
	for horizon := math.Inf(1); ; {
		slope, offset := 0.0, 0.0
		for i, pool := range p.Pools {
			for _, group := range pool.Groups {
				if group.Start <= horizon {
					rate := (weights[i] - pool.Price) * group.Slots
					slope, offset = slope+rate, offset+rate*group.Start
				}
			}
		}
		next := (worth + offset) / slope
		if !(next < horizon) {
			if math.IsInf(horizon, 1) {
				return 0
			}
			return horizon
		}
		horizon = next
	}
}

func (p Pool) capacity(horizon float64) (work float64) {
	for _, group := range p.Groups {
		work += group.Slots * max(0, horizon-group.Start)
	}
	return work
}

// guess weighs the pools by their speed, and none below its price.
func (p Problem) guess() []float64 {
	speeds := p.speeds()
	highestPrice := 0.0
	for i, pool := range p.Pools {
		highestPrice = max(highestPrice, pool.Price/speeds[i])
	}
	if highestPrice == 0 {
		highestPrice = 1
	}
	weights := make([]float64, len(p.Pools))
	for i, pool := range p.Pools {
		weights[i] = max(pool.Price, highestPrice*speeds[i])
		if len(pool.Groups) == 0 {
			weights[i] = math.Inf(1)
		}
	}
	return weights
}

// speeds compares each pool's times with the least, over a sample of the kinds.
func (p Problem) speeds() []float64 {
	const sample, slowest = 256, 1e-6
	alike := slices.Repeat([]float64{1}, len(p.Pools))
	quickest, own := make([]float64, len(p.Pools)), make([]float64, len(p.Pools))
	for k := 0; k < len(p.Kinds); k += 1 + len(p.Kinds)/sample {
		least := LeastOf(p.Kinds[k].Times, alike)
		for pool, time := range p.Kinds[k].Times {
			if !math.IsInf(time, 1) {
				quickest[pool] += least
				own[pool] += time
			}
		}
	}
	for pool := range alike {
		if own[pool] > 0 {
			alike[pool] = max(quickest[pool]/own[pool], slowest)
		}
	}
	return alike
}
