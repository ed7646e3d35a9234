package predict

import "math"

// An effect is a part of the logarithm of a runtime.
type effect struct {
	value       float64
	uncertainty float64 // the variance of value where no run is near
}

func (e effect) plus(other effect) effect {
	return effect{e.value + other.value, e.uncertainty + other.uncertainty}
}

// unseenEffect is the effect of something new that may turn out like any of those seen.
func unseenEffect(seen sample) effect {
	weight, squares := seen.totals()
	var factor, mean float64
	for i, value := range seen.values {
		share := seen.weights[i] / weight
		factor += share * math.Exp(value)
		mean += share * value
	}
	return effect{math.Log(factor), max(0, squares/weight-square(mean))}
}

// A term is what some of the parameters do to the runtime.
type term interface {
	at(parameters []string) effect
}

// A layer is the part of a model that was fitted to one set of runs.
type layer struct {
	level float64
	terms []term
}

func (l *layer) at(parameters []string) effect {
	sum := effect{value: l.level}
	for _, t := range l.terms {
		sum = sum.plus(t.at(parameters))
	}
	return sum
}

// deferTo leaves to an earlier layer the values that only it has seen.
func (l *layer) deferTo(earlier *layer) {
	for _, t := range l.terms {
		if c, ok := t.(*curve); ok {
			c.deferTo(earlier)
		}
	}
}

// A sample is values, and how much each counts.
type sample struct {
	values, weights []float64
}

func (s sample) totals() (weight, squares float64) {
	for i, value := range s.values {
		weight += s.weights[i]
		squares += s.weights[i] * value * value
	}
	return weight, squares
}

// A smoother explains each run by the runs that are like it in some way.
type smoother interface {
	term
	// smooth learns the term from a value for each run, whose mean is zero, and
	// writes its own values into fitted. It returns the squared error of
	// predicting each run from the others alone.
	smooth(s sample, fitted []float64) (heldOut float64)
}

// jitter is the relative variation in runtime that is not worth explaining.
const jitter = 0.01

// significant says whether a held-out error is so far below that of the plain
// mean that chance is an unlikely cause. It keeps seeds out of the model.
func significant(s sample, heldOut float64) bool {
	weight, squares := s.totals()
	if weight < 2.5 {
		return false
	}
	plain := squares * square(weight/(weight-1))
	floor := weight * square(jitter)
	const evidence = 5 // twice the logarithm of a likelihood ratio
	return (weight-1.5)*math.Log((plain+floor)/(heldOut+floor)) > evidence
}

func square(x float64) float64 { return x * x }
