package predict

import "math"

const (
	// z90 is the 90th percentile of the standard normal distribution.
	z90 = 1.2816
	// The noise that is assumed before any run, and how many runs that belief is worth.
	usualDeviation, usualWeight = 0.25, 1
	// pastWeight is how many own runs the noise of the past is worth.
	pastWeight = 4
	// mostDeviation keeps a few quick runs among long lower bounds from predicting for ever.
	mostDeviation = 2
	// maxOverrunFactor is how many times longer than anything seen an unfinished task is expected to take.
	maxOverrunFactor = 3
)

// hazard is the mean of a standard normal variable that is known to exceed z.
func hazard(z float64) float64 {
	if z > 20 { // the tail is too thin to divide by
		return z + 1/z
	}
	return math.Exp(-z*z/2) / math.Sqrt(2*math.Pi) / tail(z)
}

// tail is the chance that a standard normal variable exceeds z.
func tail(z float64) float64 { return math.Erfc(z/math.Sqrt2) / 2 }

// evidence is how far a run says that the model is off, and how much that
// counts. For a lower bound it is one step of Newton's method on the likelihood:
// a bound far below the prediction counts for nothing, one far above as a run.
func (f *fitting) evidence(i int) (residual, weight float64) {
	if !f.runs[i].Cut {
		return f.residuals[i], f.runs[i].weight
	}
	const faintest = 1e-6
	z := max(f.residuals[i]/f.deviation, -5)
	h := hazard(z)
	return f.deviation / (h - z), f.runs[i].weight * max(h*(h-z), faintest)
}

// fitDeviation finds the most likely noise, taking it to be log-normal.
func (f *fitting) fitDeviation() {
	weight, squares := float64(usualWeight), usualWeight*square(usualDeviation)
	if f.refines {
		weight, squares = pastWeight, pastWeight*square(f.below.deviation)
	}
	squares += f.overfit
	for i, run := range f.runs {
		if !run.Cut {
			weight, squares = weight+1, squares+square(f.residuals[i])
		}
	}
	f.deviation = min(max(math.Sqrt(squares/weight), jitter), mostDeviation)
	if finished(f.runs) == len(f.runs) {
		return
	}
	low, high := jitter, float64(mostDeviation)
	for high > 1.005*low {
		f.deviation = math.Sqrt(low * high)
		if squares/square(f.deviation)+f.censoredSlope() > weight {
			low = f.deviation
		} else {
			high = f.deviation
		}
	}
}

// censoredSlope is the slope of the lower bounds' log-likelihood in the log of the deviation.
func (f *fitting) censoredSlope() (strain float64) {
	for i, run := range f.runs {
		if z := f.residuals[i] / f.deviation; run.Cut && z > -5 {
			strain += run.weight * z * hazard(z)
		}
	}
	return strain
}
