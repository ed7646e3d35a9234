package planning

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// Experience says how the estimates and the budgets of past applications have proved, in logarithms.
type Experience struct {
	// Misses has the real time of each stage over its estimate.
	Misses []float64
	// Budgets has the applications that had a budget.
	Budgets []PastBudget
	// SpeedVariances has, for each stage that ran on several clusters, how far their speeds were from their claims.
	SpeedVariances []float64
}

// PastBudget holds an application's budget and estimates against what its work really cost at the lowest prices.
type PastBudget struct {
	// Slack is the budget over that cost, and Miss that cost over the estimated one.
	Slack, Miss float64
}

// priorWeight is how many past applications the broker's first assumptions are worth.
const priorWeight = 2

// miss gives the usual factor by which the next estimate is off, and the deviation about that.
func (e Experience) miss(usualDoubt float64) (factor, doubt float64) {
	var bias float64
	count, squares := float64(len(e.Misses)+priorWeight), priorWeight*usualDoubt*usualDoubt
	for _, miss := range e.Misses {
		bias += miss / count
	}
	for _, miss := range e.Misses {
		squares += (miss - bias) * (miss - bias)
	}
	return math.Exp(bias), math.Sqrt((squares + priorWeight*bias*bias) / count)
}

// speedDoubt gives the deviation of a cluster's speed for a new program, about its claim.
func (e Experience) speedDoubt(usualDoubt float64) float64 {
	sum := priorWeight * usualDoubt * usualDoubt
	for _, variance := range e.SpeedVariances {
		// One odd program must not decide for all.
		sum += min(variance, 4*usualDoubt*usualDoubt)
	}
	return math.Sqrt(max(sum, 0) / float64(len(e.SpeedVariances)+priorWeight))
}

// slackLikelihood tells how usual it is for a budget to leave some slack. People know
// roughly what their work costs, so a budget is a second guess beside the estimate.
// It gives nil while past budgets say nothing that their estimates did not.
func (e Experience) slackLikelihood() func(slack float64) float64 {
	const (
		fewest = 5
		// The likelihood is a smoothed histogram of past slacks, over a wide floor.
		widest, step, smoothing, floorDoubt = 4, 0.04, 0.08, 1.5
	)
	if len(e.Budgets) < fewest {
		return nil
	}
	var misses, stated []float64
	for _, past := range e.Budgets {
		misses, stated = append(misses, past.Miss), append(stated, past.Slack+past.Miss)
	}
	// This is 1 if budgets follow the real cost, and 0 if they are worked out from the estimates.
	_, independence := stat.LinearRegression(misses, stated, nil, false)
	if !(independence > 0.25) {
		return nil
	}
	bell := func(distance, width float64) float64 { return math.Exp(-distance*distance/(2*width*width)) / width }
	var histogram [2*widest/step + 1]float64
	for bin := range histogram {
		slack := float64(bin)*step - widest
		density := priorWeight * bell(slack, floorDoubt)
		for _, past := range e.Budgets {
			if distance := slack - min(max(past.Slack, -widest), widest); math.Abs(distance) < 4*smoothing {
				density += bell(distance, smoothing)
			}
		}
		histogram[bin] = math.Pow(density, min(independence, 1))
	}
	return func(slack float64) float64 {
		return histogram[int(math.Round((min(max(slack, -widest), widest)+widest)/step))]
	}
}
