package predict

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"
)

// Evidence is what is known about the tasks of one application.
type Evidence struct {
	// Own holds this application's runs, and Past those of earlier applications
	// of the same program. Either may be nil.
	Own, Past *History
	// Running holds the tasks that still run, with their time so far. All are
	// lower bounds, whatever their Cut says.
	Running []Run
	// Estimate is the user's, at speed 1. Zero is none.
	Estimate time.Duration
	// Estimates, if set, gives each task an estimate of its own, and Estimate is their mean. Runs correct them.
	Estimates Profile
	// Cores is what the estimate and all predictions are for. Gain, if set, is how many
	// times quicker other numbers are believed to be, until runs show otherwise.
	Cores int
	Gain  func(cores int) float64
	Priors
}

// A Basis is what a model rests on.
type Basis string

const (
	// Unknown means that no run has finished and there is no estimate.
	Unknown Basis = "unknown"
	// FromEstimate means the user's estimate, raised if tasks have outlasted it.
	FromEstimate Basis = "estimate"
	// FromSimilar means the runs of other programs, or of this one before it changed.
	FromSimilar Basis = "similar"
	// FromProfile means a model of the program, corrected by any past runs.
	FromProfile Basis = "profile"
	// FromHistory means the runs of earlier applications.
	FromHistory Basis = "history"
	// Measured means that tasks of this application have finished.
	Measured Basis = "measured"
)

// A Prediction is one task's time at speed 1.
type Prediction struct {
	// Expected is the mean, so it can be summed.
	Expected time.Duration
	// Upper covers about 90% of tasks, and is never less than Expected.
	Upper time.Duration
}

// A Model predicts the runtimes of one application. It never changes, so it is
// safe for concurrent use.
type Model struct {
	basis  Basis
	runs   int
	layers []*layer // the past, and on top of it what the own runs correct
	speeds map[string]float64
	runsOn map[string]float64
	// speedVariance is nil until several clusters have run enough tasks to be compared.
	speedVariance *float64
	cores         int
	gain          func(cores int) float64
	memory        memory
	spread        spread
	margin        float64
}

const (
	// defaultMargin is the margin of an estimate, or of one or two runs.
	defaultMargin = 0.3
	// pastMargin is the least margin until tasks of this application have finished.
	pastMargin = 0.15
	// defaultHeadroom is Upper over Expected for an estimate.
	defaultHeadroom = 1.5
)

// Fit makes a model. It keeps no reference to the evidence.
func Fit(evidence Evidence) *Model {
	past := observe(evidence.Past, nil)
	own := observe(evidence.Own, evidence.Running)
	m := &Model{speeds: map[string]float64{}, runsOn: map[string]float64{}, margin: defaultMargin, cores: evidence.Cores, gain: evidence.Gain, memory: newMemory(past, own)}
	if evidence.Estimates != nil {
		m.layers, m.spread = evidence.estimated(), spread{deviation: usualDeviation, upper: math.Log(defaultHeadroom)}
	} else if evidence.Profile != nil {
		m.basis, m.layers = FromProfile, []*layer{{terms: []term{evidence.Profile}}}
		m.spread = spread{deviation: usualDeviation, upper: math.Log(defaultHeadroom)}
	}
	if finished(past) > 0 {
		m.learn(past)
		m.basis, m.margin = cmp.Or(m.basis, FromHistory), max(m.margin, pastMargin)
	}
	switch {
	case finished(own) > 0:
		m.learn(own)
		m.basis = Measured
	case evidence.Estimate > 0:
		m.basis, m.runs, m.margin = FromEstimate, 0, defaultMargin
		m.layers = evidence.estimated()
		m.spread = spread{upper: math.Log(defaultHeadroom)}
		m.raiseForOverruns(own)
	case m.basis != "":
		m.raiseForOverruns(own)
	default:
		m.fitSimilar(evidence.Priors)
	}
	return m
}

// estimated gives the layers of a model that takes the user's word.
func (e Evidence) estimated() []*layer {
	if e.Estimates != nil {
		return []*layer{{terms: []term{e.Estimates}}}
	}
	return []*layer{{level: math.Log(e.Estimate.Seconds())}}
}

// Basis says what the model rests on.
func (m *Model) Basis() Basis { return cmp.Or(m.basis, Unknown) }

// Runs is the number of finished runs, own and past, that the model rests on.
// It counts only those that the histories keep, and is zero for an estimate.
func (m *Model) Runs() int { return m.runs }

// Margin is the fraction by which the summed time of many tasks may exceed the
// sum of their Expected times. It aims to hold nine times in ten.
func (m *Model) Margin() float64 { return m.margin }

// Doubt is the deviation of the logarithm of that sum, as far as the runs tell it.
func (m *Model) Doubt() float64 {
	if m.runs == 0 || m.basis == FromProfile {
		return math.Log1p(m.margin) / z90
	}
	// A few runs cannot even tell how much the others scatter.
	return math.Log1p(m.margin) / z90 * (1 + 3/square(float64(m.runs)))
}

// Scatter is the deviation of the logarithm of one task's time about its prediction. It is zero for an estimate.
// Few runs tend to understate it, and it allows for that.
func (m *Model) Scatter() float64 { return m.spread.deviation * (1 + 1/float64(max(m.runs, 2))) }

// Uniform reports whether it predicts the same for all parameters.
func (m *Model) Uniform() bool {
	return !slices.ContainsFunc(m.layers, func(l *layer) bool { return len(l.terms) > 0 })
}

// Predict gives one task's time at speed 1: zero if the basis is Unknown, and
// otherwise positive.
func (m *Model) Predict(parameters []string) Prediction {
	if len(m.layers) == 0 {
		return Prediction{}
	}
	typical := m.typical(parameters)
	expected := typical.value + m.spread.mean
	upper := typical.value + math.Hypot(m.spread.upper, z90*math.Sqrt(typical.uncertainty))
	return Prediction{Expected: duration(expected), Upper: duration(max(expected, upper))}
}

// Speed is how fast the cluster runs this program: a task takes its prediction
// divided by Speed. It is the claim until the cluster has run something.
func (m *Model) Speed(cluster string, claimed float64) float64 {
	if speed, ok := m.speeds[cluster]; ok {
		return speed
	}
	return usableSpeed(claimed)
}

// RunsOn is how many runs a cluster's Speed rests on. A run that has not finished counts for a part of one.
func (m *Model) RunsOn(cluster string) float64 { return m.runsOn[cluster] }

// SpeedVariance estimates how far the clusters' speeds were from those believed before the latest runs, as
// the variance of the logarithm. One estimate is noisy, and can be negative. It is not known until two clusters can be compared.
func (m *Model) SpeedVariance() (variance float64, known bool) {
	if m.speedVariance == nil {
		return 0, false
	}
	return *m.speedVariance, true
}

// typical is the logarithm of the usual runtime at speed 1, in seconds.
func (m *Model) typical(parameters []string) effect {
	var sum effect
	for _, l := range m.layers {
		sum = sum.plus(l.at(parameters))
	}
	return sum
}

// learn adds a layer that explains what the model so far gets wrong about the runs.
func (m *Model) learn(runs []observation) {
	f := newFitting(m, runs)
	l := f.fit()
	for _, t := range l.terms {
		if learned, is := t.(*speedup); is {
			learned.adopt(m, l)
		}
	}
	for _, earlier := range m.layers {
		l.deferTo(earlier)
	}
	m.layers = append(m.layers, l)
	maps.Copy(m.speeds, f.speeds())
	for cluster, group := range f.clusters.index {
		m.runsOn[cluster] += f.clusters.weights[group]
	}
	if variance, known := f.clusters.variance(square(f.deviation)); known {
		m.speedVariance = &variance
	}
	m.spread, m.margin = f.spread(), f.margin()
	m.runs += finished(runs)
}

// Predictions stay within these, so that they are never zero and never overflow.
const (
	shortest = time.Microsecond
	longest  = 10 * 365 * 24 * time.Hour
)

func duration(logSeconds float64) time.Duration {
	nanoseconds := math.Exp(logSeconds) * float64(time.Second)
	return time.Duration(math.Round(min(max(nanoseconds, float64(shortest)), float64(longest))))
}
