package predict

import (
	"cmp"
	"math"
	"slices"
)

// Nearest gives up to so many of the runs kept, those with the most alike
// parameters first, and of equals the newest.
func (h *History) Nearest(parameters []string, count int) []Run {
	runs := h.runs()
	slices.Reverse(runs)
	slices.SortStableFunc(runs, func(a, b Run) int {
		return cmp.Compare(parameterDistance(a.Parameters, parameters), parameterDistance(b.Parameters, parameters))
	})
	return runs[:min(len(runs), max(count, 0))]
}

// parameterDistance adds up, for each parameter, a difference from 0 to 1.
func parameterDistance(a, b []string) (sum float64) {
	for i := range max(len(a), len(b)) {
		x, isX := number(parameter(a, i))
		y, isY := number(parameter(b, i))
		switch {
		case isX && isY && x != y:
			sum += math.Abs(x-y) / (math.Abs(x) + math.Abs(y))
		case parameter(a, i) != parameter(b, i):
			sum++
		}
	}
	return sum
}
