package instances

import (
	"math"
	"time"
)

const (
	siteRate, circumstanceRate, userRate = 0.07, 0.018, 0.06
	// damping keeps the first steps small, and forgetting keeps the last from vanishing.
	damping, forgetting = 1, 1e-5
	// ratioWeight is what an error by a factor of e counts, beside one of a whole request of 4 hours.
	ratioWeight = 0.1
)

const (
	// logBurst is about 20 seconds between two submissions.
	logBurst     = 3
	shortRequest = 30 * time.Minute
)

// regularAfter is the number of jobs from which a user has costs of their own.
const regularAfter = 16

// learned are costs that move against their gradients, in steps that shrink as evidence grows (AdaGrad).
type learned struct{ costs, squares features }

// userCosts is how a user's costs differ from the site's.
type userCosts = learned

// siteCosts has what each circumstance adds to the costs.
type siteCosts [circumstanceCount]learned

func (l *learned) step(gradient *features, scale, rate float32) {
	for k, g := range gradient {
		g *= scale
		if g != 0 {
			l.squares[k] += g*g - l.squares[k]*forgetting
			l.costs[k] -= rate * g / float32(math.Sqrt(float64(l.squares[k]+damping)))
		}
	}
}

// in gives the costs for one user in one situation.
func (c *siteCosts) in(s *situation, h *userCosts) (costs features) {
	if h != nil {
		costs = h.costs
	}
	for i, circumstance := range s.circumstances {
		for k := range costs {
			costs[k] += circumstance * c[i].costs[k]
		}
	}
	return costs
}

func (c *siteCosts) learn(gradient *features, s *situation, h *userCosts) {
	c[0].step(gradient, 1, siteRate)
	for i := 1; i < len(c); i++ {
		if s.circumstances[i] != 0 {
			c[i].step(gradient, s.circumstances[i], circumstanceRate)
		}
	}
	if h != nil {
		h.step(gradient, 1, userRate)
	}
}

// gradientOf tells how the votes' error changes with each cost. The error is the continuous ranked
// probability score, which is the pinball loss summed over all quantiles.
func gradientOf(sorted []*vote, runtime, request time.Duration) (gradient features) {
	longest := float64(max(request, runtime, sorted[len(sorted)-1].runtime))
	importance := 1.0
	if request > 0 {
		importance = math.Sqrt(request.Hours() / 4)
	}
	// Both seconds and ratios count: the first for long jobs, the second for short ones.
	position := func(t time.Duration) float64 {
		return importance*float64(t)/longest + ratioWeight*float64(logOf(float64(t)/1e9))
	}
	var mean float64
	for _, v := range sorted {
		mean += v.weight * position(v.runtime)
	}
	var errorShare [maxVotes]float64
	var weightBelow, sumBelow, meanErrorShare float64
	truth := position(runtime)
	for i, v := range sorted {
		at := position(v.runtime)
		fromOthers := at*(2*weightBelow-1) + mean - 2*sumBelow
		errorShare[i] = math.Abs(at-truth) - fromOthers
		meanErrorShare += v.weight * errorShare[i]
		weightBelow, sumBelow = weightBelow+v.weight, sumBelow+v.weight*at
	}
	for i, v := range sorted {
		pull := float32(v.weight * (meanErrorShare - errorShare[i]))
		for k := range gradient {
			gradient[k] += pull * v.features[k]
		}
	}
	return gradient
}
