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

// A completion is a run as it ended, or as it is expected to end.
type completion struct {
	typical  float64 // the model's seconds
	residual float64 // the logarithm of the run's seconds over those
	weight   float64
	guessed  bool
}

func (f *fitting) completions() []completion {
	limit := slices.Max(f.residuals) + math.Log(maxOverrunFactor)
	completions := make([]completion, len(f.runs))
	for i, run := range f.runs {
		residual := f.residuals[i]
		c := completion{run.Runtime.Seconds() * math.Exp(-residual), residual, run.weight, run.Cut}
		if run.Cut {
			z := min(residual/f.deviation, 20)
			c.residual = min(max(residual, square(f.deviation)/2+math.Log(tail(z-f.deviation)/tail(z))), limit)
		}
		completions[i] = c
	}
	return completions
}

// ratio is the runs' summed time over the sum of their typical times, and its
// relative standard error. Scaling by it keeps sums right however skewed the noise.
func ratio(completions []completion) (value, uncertainty float64) {
	actual, typical := 0.0, 0.0
	for _, c := range completions {
		actual += c.weight * c.typical * math.Exp(c.residual)
		typical += c.weight * c.typical
	}
	value = actual / typical
	for _, c := range completions {
		uncertainty += c.weight * square(c.typical*(math.Exp(c.residual)-value))
	}
	return value, math.Sqrt(uncertainty) / actual
}

// unfinishedShare is how much of the summed time belongs to runs that have not finished.
func unfinishedShare(completions []completion) float64 {
	guessed, all := 0.0, 0.0
	for _, c := range completions {
		time := c.weight * c.typical * math.Exp(c.residual)
		all += time
		if c.guessed {
			guessed += time
		}
	}
	return guessed / all
}

// unfinishedError is the relative error of a model that rests partly on unfinished runs.
func unfinishedError(completions []completion) float64 {
	const atEvenOdds, most = 0.12, 0.6
	share := unfinishedShare(completions)
	return min(most, atEvenOdds*math.Sqrt(share/max(0, 1-share)))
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
	s.upper = z90 * f.deviation * math.Hypot(1+1.5/(count+1), unfinishedError(completions))
	const enough, fewGuessed = 50, 0.2
	if count >= enough && unfinishedShare(completions) < fewGuessed {
		s.upper = f.observedUpper(completions)
	}
	s.upper = min(s.upper, slices.Max(f.residuals)+math.Log(2*maxOverrunFactor))
	s.upper = max(s.upper, s.mean, 2*jitter)
	return s
}

// observedUpper is the miss that 90% of the runs stay under, whatever the shape of the noise.
func (f *fitting) observedUpper(completions []completion) float64 {
	sorted := slices.SortedFunc(slices.Values(completions), func(a, b completion) int { return cmp.Compare(b.residual, a.residual) })
	total, squares := 0.0, square(jitter)
	for _, c := range sorted {
		total, squares = total+c.weight, squares+c.weight*square(c.residual)
	}
	at := 0
	for above := sorted[0].weight; above < 0.09*total; above += sorted[at].weight {
		at++
	}
	return sorted[at].residual * math.Sqrt(1+max(0, f.overfit)/squares)
}

// margin combines four sources of error: a fixed minimum, few runs, erratic runs and unfinished
// runs.
func (f *fitting) margin() float64 {
	const least, most = 0.05, 2
	completions := f.completions()
	count := float64(finished(f.runs))
	_, erratic := ratio(completions)
	erratic = max(erratic, f.deviation/math.Sqrt(count+usualWeight+pastWeight))
	few := (defaultMargin - least) / math.Sqrt(max(1, count-1))
	if f.refines {
		few /= 2
	}
	return min(most, math.Sqrt(square(least)+square(few)+square(math.Expm1(1.5*erratic))+square(unfinishedError(completions))))
}
