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
		all += time
		if c.guessed {
			guessed += time
		}
	}
	return guessed / all
}

// guessDoubt is the relative error of a model that rests partly on unfinished runs.
func guessDoubt(completions []completion) float64 {
	const atEvenOdds, most = 0.12, 0.6
	share := guessedShare(completions)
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
	s.upper = z90 * f.deviation * math.Hypot(1+1.5/(count+1), guessDoubt(completions))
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
	return min(most, math.Sqrt(square(least)+square(few)+square(math.Expm1(1.5*erratic))+square(guessDoubt(completions))))
}
