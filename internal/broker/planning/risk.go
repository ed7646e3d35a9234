package planning

import (
	"math"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// z90 and z95 are percentiles of the standard normal distribution.
	z90, z95 = 1.2816, 1.6449
	// These are the deviations that a grid adds to a plan whose tasks are known exactly: other clusters
	// than were planned, and queues.
	costUpsets, timeUpsets = 0.05, 0.08
	// contestUpsets is what a plan may come to cost more, when sites' own users take the cores that it counted on.
	contestUpsets = 0.06
)

// Trust is how users' estimates have proved: the mean and the deviation of the
// logarithm of real time over estimate. The zero value is nothing learned.
type Trust struct{ Bias, Deviation float64 }

func (t Trust) learned() bool { return t.Deviation > 0 }

// risk is how a schedule may really turn out. All its tasks together are off by a log-normal factor.
type risk struct {
	Trust
	// tail is how long after its planned end the slowest of the last tasks should end.
	tail time.Duration
	// contest is the part by which the cost should rise, for the sites' own users.
	contest float64
}

func (p *planner) trust() Trust {
	if p.Trust.learned() && p.model.Basis() == predict.FromEstimate {
		return p.Trust
	}
	return Trust{Deviation: math.Log1p(p.model.Margin()) / z90}
}

func (p *planner) risk(tail time.Duration) risk {
	if p.reserve() > 0 {
		return risk{p.trust(), tail, contestUpsets}
	}
	return risk{Trust: p.trust(), tail: tail}
}

// excess is the part by which all tasks together may be longer than predicted, nine times in ten.
func (p *planner) excess() float64 {
	t := p.trust()
	return max(p.model.Margin(), math.Expm1(t.Bias+z90*t.Deviation))
}

// scatter is the standard deviation of a task's time. An estimate tells nothing of it.
func (p *planner) scatter(task taskTime) time.Duration {
	if basis := p.model.Basis(); basis != predict.Measured && basis != predict.FromHistory {
		return 0
	}
	return scale(task.upper-task.expected, 1/z90)
}

// slowestOf is how many standard deviations the largest of so many draws lies above their mean.
func slowestOf(draws int) float64 {
	return math.Sqrt2 * math.Erfinv(2*(float64(draws)-0.375)/(float64(draws)+0.25)-1)
}

// blend gives the risk of two stages together, each by its cost. Their errors are taken to go
// the same way: one stage that is far off is likelier than independent errors would have it.
func blend(a risk, aCost units.Credits, b risk, bCost units.Credits) risk {
	share := 0.5
	if aCost+bCost > 0 {
		share = aCost.Float() / (aCost + bCost).Float()
	} else if a == (risk{}) {
		return b
	}
	return risk{Trust{share*a.Bias + (1-share)*b.Bias, share*a.Deviation + (1-share)*b.Deviation}, a.tail + b.tail, max(a.contest, b.contest)}
}

// costAt gives the cost that a schedule stays under, with the chance of a normal variable staying under z.
func (s summary) costAt(z float64) units.Credits {
	return fromCredits(s.cost.Float() * math.Exp(s.risk.Bias+s.risk.contest+z*s.costDeviation()))
}

// endAt is costAt for the end. A wait for the start is no part of what may stretch.
func (s summary) endAt(z float64) time.Duration {
	return s.wait + scale(s.usualLength(), math.Exp(z*s.timeDeviation()))
}

func (s summary) usualLength() time.Duration {
	return max(scale(s.end-s.wait, math.Exp(s.risk.Bias))+s.risk.tail, 1)
}

func (s summary) costDeviation() float64 { return math.Hypot(s.risk.Deviation, costUpsets) }

func (s summary) timeDeviation() float64 {
	return math.Hypot(math.Hypot(s.risk.Deviation, timeUpsets), float64(s.risk.tail)/float64(s.usualLength())/2)
}

// chanceInTime is that of ending by a limit, if the money lasts.
func (s summary) chanceInTime(l limits) float64 {
	if l.time <= s.wait {
		return 0
	}
	return normalBelow(math.Log(float64(l.time-s.wait)/float64(s.usualLength())) / s.timeDeviation())
}

// chance is that of keeping both limits. Long tasks threaten both, so it is the lesser of the two.
func (s summary) chance(l limits) float64 {
	if s.cost == 0 {
		return s.chanceInTime(l)
	}
	return min(s.chanceInTime(l), normalBelow((math.Log(max(l.money, 0).Float()/s.cost.Float())-s.risk.Bias-s.risk.contest)/s.costDeviation()))
}

func normalBelow(z float64) float64 { return math.Erfc(-z/math.Sqrt2) / 2 }

// corrected gives the snapshot with its estimates as such estimates have proved.
func (s Snapshot) corrected() Snapshot {
	s.Stages = slices.Clone(s.Stages)
	for i := range s.Stages {
		s.Stages[i].Evidence.Estimate = scale(s.Stages[i].Evidence.Estimate, math.Exp(s.Trust.Bias))
	}
	s.Trust.Bias = 0
	return s
}
