package predict

import "time"

// Evidence is what is known about the tasks of one application.
type Evidence struct {
	// Own holds this application's runs, and Past those of earlier applications
	// of the same program. Either may be nil.
	Own, Past *History
	// Running holds lower bounds from the tasks that still run.
	Running []Run
	// Estimate is the user's, at speed 1. Zero is none.
	Estimate time.Duration
}

// A Basis is what a model rests on.
type Basis string

// The bases, from the weakest.
const (
	Unknown      Basis = "unknown"
	FromEstimate Basis = "estimate"
	FromHistory  Basis = "history"
	Measured     Basis = "measured"
)

// A Prediction is one task's time at speed 1.
type Prediction struct{ Expected, Upper time.Duration }

// A Model predicts the mean of the finished runs.
type Model struct {
	basis Basis
	runs  int
	mean  time.Duration
}

// Fit makes a model.
func Fit(e Evidence) *Model {
	mean := func(h *History, basis Basis) *Model {
		m, sum := &Model{basis: Unknown}, 0.0
		for _, run := range h.runs() {
			if !run.Cut {
				m.runs++
				sum += float64(run.Runtime) * run.Speed
				m.basis, m.mean = basis, max(1, time.Duration(sum/float64(m.runs)))
			}
		}
		return m
	}
	if m := mean(e.Own, Measured); m.runs > 0 {
		return m
	}
	if e.Estimate > 0 {
		return &Model{basis: FromEstimate, mean: e.Estimate}
	}
	return mean(e.Past, FromHistory)
}

// Basis says what the model rests on.
func (m *Model) Basis() Basis { return m.basis }

// Runs is the number of finished runs that the model rests on.
func (m *Model) Runs() int { return m.runs }

// Predict gives a task's time at speed 1.
func (m *Model) Predict(parameters []string) Prediction { return Prediction{m.mean, m.mean * 3 / 2} }

// Speed is the cluster's speed.
func (m *Model) Speed(cluster string, claimed float64) float64 { return claim(claimed) }

// Margin is by what fraction a sum may exceed its expectation.
func (m *Model) Margin() float64 { return 0.3 }
