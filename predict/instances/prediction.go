package instances

import (
	"math"
	"time"
)

const (
	// coverage is the share of jobs that Upper is to hold.
	coverage = 0.9
	// levelStep is how far a miss and a hit together move the level of the bound.
	levelStep = 0.005
	// A level above 1 lies past the longest vote, by a factor of e for each levelPerFold.
	levelPerFold = 0.1
	maxLevel     = 1.3
)

// Prediction is how long a job will run.
type Prediction struct {
	// Typical is the best single estimate, and Upper what nine jobs in ten stay within.
	Typical, Upper time.Duration
	// Ticket is set by Submit, even when nothing could be predicted.
	Ticket Ticket

	// steps are the distribution of the votes, the shortest first.
	steps   []step
	level   float64
	request time.Duration
}

type step struct {
	runtime time.Duration
	weight  float64
}

func newPrediction(sorted []*vote, level float64, request time.Duration) Prediction {
	p := Prediction{steps: make([]step, len(sorted)), level: level, request: request}
	for i, v := range sorted {
		p.steps[i] = step{v.runtime, v.weight}
	}
	p.Typical = p.bestGuess()
	p.Upper = max(p.Quantile(coverage), p.Typical)
	return p
}

// ratioWorth is the error in time that is as bad as the worst ratio.
const ratioWorth = float64(100 * time.Second)

// bestGuess is the vote that is expected to be nearest, both in seconds and as a ratio.
func (p Prediction) bestGuess() (best time.Duration) {
	var sumAbove, inverseAbove, sumBelow, weightBelow float64
	for _, s := range p.steps {
		sumAbove, inverseAbove = sumAbove+s.weight*float64(s.runtime), inverseAbove+s.weight/float64(s.runtime)
	}
	least := math.Inf(1)
	for _, s := range p.steps {
		guess := float64(s.runtime)
		off, ratio := guess*(2*weightBelow-1)+sumAbove-sumBelow, sumBelow/guess+guess*inverseAbove
		if loss := off - ratioWorth*ratio; loss < least {
			best, least = s.runtime, loss
		}
		sumAbove, inverseAbove = sumAbove-s.weight*guess, inverseAbove-s.weight/guess
		sumBelow, weightBelow = sumBelow+s.weight*guess, weightBelow+s.weight
	}
	return best
}

// Quantile is the runtime that this share of such jobs stay within. Only the share 0.9
// is checked against outcomes; other shares above a half are corrected in proportion.
func (p Prediction) Quantile(share float64) time.Duration {
	if len(p.steps) == 0 {
		return 0
	}
	level := min(share, 1)
	if level > coverage {
		level = p.level + (level-coverage)/(1-coverage)*max(1-p.level, 1-coverage)
	} else if level > 0.5 {
		level = p.level - (coverage-level)/(coverage-0.5)*(p.level-0.5)
	}
	for _, s := range p.steps {
		level -= s.weight
		if level <= 0 {
			return s.runtime
		}
	}
	return capped(float64(p.steps[len(p.steps)-1].runtime)*math.Exp(level/levelPerFold), p.request)
}

// calibrated moves the level of the bound up after a miss, and a ninth as far down after a hit.
func calibrated(level float64, missed bool) float64 {
	return min(max(level+levelStep*(float64(oneIf(missed))-(1-coverage)), 0.5), maxLevel)
}
