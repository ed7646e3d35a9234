package predict

import (
	"math"
	"slices"
)

// moments are the weighted sums from which a line is fitted.
type moments struct{ weight, x, y, xx, xy float64 }

func point(x, y, weight float64) moments {
	return moments{weight, weight * x, weight * y, weight * x * x, weight * x * y}
}

func (m moments) plus(o moments) moments {
	return moments{m.weight + o.weight, m.x + o.x, m.y + o.y, m.xx + o.xx, m.xy + o.xy}
}

func (m moments) minus(o moments) moments {
	return moments{m.weight - o.weight, m.x - o.x, m.y - o.y, m.xx - o.xx, m.xy - o.xy}
}

// A line passes through the mean x and y of its points.
type line struct {
	x, y, slope float64
	breadth     float64 // the weighted sum of the squares of the points' distances from x
}

// line is the least-squares line. It is level where the points do not say otherwise.
func (m moments) line() line {
	const tiny = 1e-9 // above the rounding error of the sums
	share := 1 / (max(m.weight, 0) + tiny)
	l := line{x: m.x * share, y: m.y * share}
	l.breadth = max(m.xx-m.x*l.x, 0) + tiny*(1+m.weight)
	l.slope = (m.xy - m.x*l.y) / l.breadth
	return l
}

func (l line) at(x float64) float64 { return l.y + l.slope*(x-l.x) }

// A scale maps the values seen of a parameter to the range from 0 to 1. It is
// logarithmic unless some of them are negative.
type scale struct {
	logarithmic bool
	least       float64 // stands in for zero, which has no logarithm
	shift       float64 // is added before the logarithm is taken
	low, high   float64
}

func newScale(sorted []float64, shift float64) scale {
	s := scale{logarithmic: sorted[0] >= 0, shift: shift}
	if positive := slices.IndexFunc(sorted, func(x float64) bool { return x > 0 }); positive > 0 {
		s.least = sorted[positive] / 2
	}
	s.low, s.high = s.transform(sorted[0]), s.transform(sorted[len(sorted)-1])
	return s
}

func (s scale) transform(x float64) float64 {
	if s.logarithmic {
		return math.Log(max(x+s.shift, s.least, math.SmallestNonzeroFloat64))
	}
	return x
}

func (s scale) apply(x float64) float64 { return (s.transform(x) - s.low) / (s.high - s.low) }
