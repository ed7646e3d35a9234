package predict

import (
	"math"
	"slices"
)

// A curve explains a run by those with the nearest values of one numeric
// parameter. It fits a line to them, on logarithmic scales where it can, so
// that a power law is exact. How many are near is chosen by held-out error.
type curve struct {
	position int
	scale    scale
	knots    []float64 // the distinct values, scaled and in order
	of       []int     // by run, its knot; -1 if its value is no number
	before   []moments // by knot, the sums over the knots before it
	values   []float64 // by knot

	below, above tangent
}

// newCurve returns nil unless the parameter takes three different numbers.
func newCurve(runs []observation, position int) *curve {
	numbers := make([]float64, 0, len(runs))
	for _, run := range runs {
		if x, ok := number(parameter(run.Parameters, position)); ok {
			numbers = append(numbers, x)
		}
	}
	if len(numbers) == 0 {
		return nil
	}
	slices.Sort(numbers)
	c := &curve{position: position, scale: newScale(numbers)}
	for i, x := range numbers {
		numbers[i] = c.scale.apply(x)
	}
	if c.knots = slices.Compact(numbers); len(c.knots) < 3 || math.IsNaN(c.knots[0]) {
		return nil
	}
	c.of = make([]int, len(runs))
	for i, run := range runs {
		c.of[i] = -1
		if x, ok := c.locate(run.Parameters); ok {
			c.of[i], _ = slices.BinarySearch(c.knots, x)
		}
	}
	c.before, c.values = make([]moments, len(c.knots)+1), make([]float64, len(c.knots))
	return c
}

func (c *curve) locate(parameters []string) (x float64, ok bool) {
	if x, ok = number(parameter(parameters, c.position)); ok {
		x = c.scale.apply(x)
	}
	return x, ok
}

func (c *curve) at(parameters []string) effect {
	x, ok := c.locate(parameters)
	switch {
	case !ok:
		return effect{}
	case x < 0:
		return c.below.at(-x)
	case x > 1:
		return c.above.at(x - 1)
	}
	next, exact := slices.BinarySearch(c.knots, x)
	if exact {
		return effect{value: c.values[next]}
	}
	share := (x - c.knots[next-1]) / (c.knots[next] - c.knots[next-1])
	return effect{value: (1-share)*c.values[next-1] + share*c.values[next]}
}

func (c *curve) smooth(s sample, fitted []float64) (heldOut float64) {
	c.tally(s)
	// A narrower window must earn its wiggles.
	const handicap = 4
	weight, _ := s.totals()
	width := len(c.knots)
	heldOut = c.heldOut(s, width)
	for narrower := width / 3; narrower >= 3; narrower /= 2 {
		if e := c.heldOut(s, narrower); e*(1+handicap/weight) < heldOut {
			width, heldOut = narrower, e
		}
	}
	for knot, x := range c.knots {
		c.values[knot] = c.near(knot, width).line().at(x)
	}
	for i, knot := range c.of {
		if fitted[i] = 0; knot >= 0 {
			fitted[i] = c.values[knot]
		}
	}
	c.fitTangents(heldOut / weight)
	return heldOut
}

func (c *curve) tally(s sample) {
	clear(c.before)
	for i, knot := range c.of {
		if knot >= 0 {
			c.before[knot+1] = c.before[knot+1].plus(point(c.knots[knot], s.values[i], s.weights[i]))
		}
	}
	for knot := range c.knots {
		c.before[knot+1] = c.before[knot+1].plus(c.before[knot])
	}
}

// near sums the runs of so many knots around one.
func (c *curve) near(knot, width int) moments {
	first := min(max(0, knot-width/2), len(c.knots)-width)
	return c.before[first+width].minus(c.before[first])
}

func (c *curve) heldOut(s sample, width int) (sum float64) {
	for i, knot := range c.of {
		miss := s.values[i]
		if knot >= 0 {
			x := c.knots[knot]
			miss -= c.near(knot, width).minus(point(x, s.values[i], s.weights[i])).line().at(x)
		}
		sum += s.weights[i] * miss * miss
	}
	return sum
}

// fitTangents prepares for values beyond those seen, from the outer quarter of
// the range on each side. The last few runs alone would mislead: of the latest
// tasks to start, only the short ones have finished.
func (c *curve) fitTangents(noise float64) {
	const fewest = 3
	count := len(c.knots)
	low, _ := slices.BinarySearch(c.knots, 0.25)
	high, _ := slices.BinarySearch(c.knots, 0.75)
	c.below = newTangent(c.near(0, max(low, fewest)).line(), 0, -1, noise)
	c.above = newTangent(c.near(count-1, max(count-high, fewest)).line(), 1, +1, noise)
}

// A tangent continues a curve beyond one of its ends.
type tangent struct {
	value, slope float64
	slopeDoubt   float64
}

// newTangent keeps only as much of the slope as stands out from the noise.
func newTangent(l line, end, direction, noise float64) tangent {
	doubt := noise / l.breadth
	if square(l.slope) <= 2*doubt {
		return tangent{value: l.y}
	}
	l.slope *= 1 - 2*doubt/square(l.slope)
	return tangent{value: l.at(end), slope: direction * l.slope, slopeDoubt: doubt}
}

// at takes a distance in widths of the range seen. It goes on only as far as the slope is sure.
func (t tangent) at(distance float64) effect {
	const farthest, mostDoubt = 4, 0.25
	distance = min(distance, farthest, math.Sqrt(mostDoubt/t.slopeDoubt))
	const bend = 0.1 // the share of the rise that may be wrong because the law changes
	rise := t.slope * distance
	return effect{t.value + rise, t.slopeDoubt*square(distance) + square(bend*rise)}
}
