package predict

import (
	"cmp"
	"math"
	"slices"
)

// A spread says how runtimes scatter about the typical one, all as logarithms.
type spread struct {
	deviation float64
	mean      float64 // how far above the typical runtime their mean lies
	upper     float64 // and the bound on 90% of them
}

const (
	// z90 is the 90th percentile of the standard normal distribution.
	z90 = 1.2816
	// The noise that is assumed before any run, and how many runs that belief is worth.
	usualDeviation, usualWeight = 0.25, 1
	// pastWeight is how many own runs the noise of the past is worth.
	pastWeight = 4
	// mostDeviation keeps a few quick runs among long lower bounds from predicting for ever.
	mostDeviation = 2
	// mostOutlast is how many times longer than anything seen an unfinished task is expected to take.
	mostOutlast = 3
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
func (f *fitting) evidence(i int) (miss, weight float64) {
	if !f.runs[i].Cut {
		return f.misses[i], f.runs[i].weight
	}
	const faintest = 1e-6
	z := max(f.misses[i]/f.deviation, -5)
	h := hazard(z)
	return f.deviation / (h - z), f.runs[i].weight * max(h*(h-z), faintest)
}

// fitDeviation finds the most likely noise, taking it to be log-normal.
func (f *fitting) fitDeviation() {
	weight, squares := float64(usualWeight), usualWeight*square(usualDeviation)
	if f.refines {
		weight, squares = pastWeight, pastWeight*square(f.below.deviation)
	}
	squares += f.flattering
	for i, run := range f.runs {
		if !run.Cut {
			weight, squares = weight+1, squares+square(f.misses[i])
		}
	}
	f.deviation = min(max(math.Sqrt(squares/weight), jitter), mostDeviation)
	if finished(f.runs) == len(f.runs) {
		return
	}
	low, high := jitter, float64(mostDeviation)
	for high > 1.005*low {
		if f.deviation = math.Sqrt(low * high); squares/square(f.deviation)+f.boundsStrain() > weight {
			low = f.deviation
		} else {
			high = f.deviation
		}
	}
}

// boundsStrain is the slope of the lower bounds' log-likelihood in the log of the deviation.
func (f *fitting) boundsStrain() (strain float64) {
	for i, run := range f.runs {
		if z := f.misses[i] / f.deviation; run.Cut && z > -5 {
			strain += run.weight * z * hazard(z)
		}
	}
	return strain
}

// A completion is a run as it ended, or as it is expected to end.
type completion struct {
	typical float64 // the model's seconds
	miss    float64 // the logarithm of the run's seconds over those
	weight  float64
	guessed bool
}

func (f *fitting) completions() []completion {
	limit := slices.Max(f.misses) + math.Log(mostOutlast)
	completions := make([]completion, len(f.runs))
	for i, run := range f.runs {
		miss := f.misses[i]
		c := completion{run.Runtime.Seconds() * math.Exp(-miss), miss, run.weight, run.Cut}
		if run.Cut {
			z := min(miss/f.deviation, 20)
			c.miss = min(max(miss, square(f.deviation)/2+math.Log(tail(z-f.deviation)/tail(z))), limit)
		}
		completions[i] = c
	}
	return completions
}

// ratio is the runs' summed time over the sum of their typical times, and its
// relative standard error. Scaling by it keeps sums right however skewed the noise.
func ratio(completions []completion) (value, doubt float64) {
	actual, typical := 0.0, 0.0
	for _, c := range completions {
		actual += c.weight * c.typical * math.Exp(c.miss)
		typical += c.weight * c.typical
	}
	value = actual / typical
	for _, c := range completions {
		doubt += c.weight * square(c.typical*(math.Exp(c.miss)-value))
	}
	return value, math.Sqrt(doubt) / actual
}

// guessedShare is how much of the summed time belongs to runs that have not finished.
func guessedShare(completions []completion) float64 {
	guessed, all := 0.0, 0.0
	for _, c := range completions {
		time := c.weight * c.typical * math.Exp(c.miss)
		if all += time; c.guessed {
			guessed += time
		}
	}
	return guessed / all
}

func (f *fitting) spread() spread {
	completions := f.completions()
	count := float64(finished(f.runs))
	mean, _ := ratio(completions)
	s := spread{deviation: f.deviation, mean: math.Log(mean)}
	if f.refines {
		s.mean = math.Log((count*mean + pastWeight*math.Exp(f.below.mean)) / (count + pastWeight))
		count += pastWeight
	}
	// With few runs, the level and the deviation are themselves in doubt.
	s.upper = z90 * f.deviation * (1 + 1.5/(count+1))
	const enough, fewGuessed = 50, 0.2
	if count >= enough && guessedShare(completions) < fewGuessed {
		s.upper = f.observedUpper(completions)
	}
	s.upper = min(s.upper, slices.Max(f.misses)+math.Log(2*mostOutlast))
	s.upper = max(s.upper, s.mean, 2*jitter)
	return s
}

// observedUpper is the miss that 90% of the runs stay under, whatever the shape of the noise.
func (f *fitting) observedUpper(completions []completion) float64 {
	sorted := slices.SortedFunc(slices.Values(completions), func(a, b completion) int { return cmp.Compare(b.miss, a.miss) })
	total, squares := 0.0, square(jitter)
	for _, c := range sorted {
		total, squares = total+c.weight, squares+c.weight*square(c.miss)
	}
	at := 0
	for above := sorted[0].weight; above < 0.09*total; above += sorted[at].weight {
		at++
	}
	return sorted[at].miss * math.Sqrt(1+max(0, f.flattering)/squares)
}

// margin joins four doubts: what no run can foretell, few runs, erratic runs and unfinished runs.
func (f *fitting) margin() float64 {
	const least, most = 0.05, 2
	completions := f.completions()
	count := float64(finished(f.runs))
	_, erratic := ratio(completions)
	erratic = max(erratic, f.deviation/math.Sqrt(count+usualWeight+pastWeight))
	few := (bareMargin - least) / math.Sqrt(max(1, count-1))
	if f.refines {
		few /= 2
	}
	return min(most, math.Sqrt(square(least)+square(few)+square(math.Expm1(1.5*erratic))+square(guessedShare(completions)/3)))
}
