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
	weights  []float64 // by knot

	least, most  float64 // of the values, unscaled
	below, above tangent
	// alternative, if set, is the same curve on another scale. The two are swapped when the
	// alternative fits better.
	alternative *curve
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
	c := curveOn(newScale(numbers, 0), runs, position, slices.Clone(numbers))
	// A logarithm sets the first of 1..1000 far from all others, where any fixed cost bends the curve.
	const lonely, fewKnots, fixedPart = 0.2, 100, 0.1
	if c != nil && c.scale.logarithmic && c.knots[1] > lonely && len(c.knots) > 4 && len(c.knots) < fewKnots {
		c.alternative = curveOn(newScale(numbers, fixedPart*c.most), runs, position, numbers)
	}
	return c
}

func curveOn(scale scale, runs []observation, position int, numbers []float64) *curve {
	c := &curve{position: position, scale: scale, least: numbers[0], most: numbers[len(numbers)-1]}
	for i, x := range numbers {
		numbers[i] = c.scale.apply(x)
	}
	c.knots = slices.Compact(numbers)
	if len(c.knots) < 3 || math.IsNaN(c.knots[0]) {
		return nil
	}
	c.of = make([]int, len(runs))
	for i, run := range runs {
		c.of[i] = -1
		if x, ok := c.locate(run.Parameters); ok {
			c.of[i], _ = slices.BinarySearch(c.knots, x)
		}
	}
	c.before = make([]moments, len(c.knots)+1)
	c.values, c.weights = make([]float64, len(c.knots)), make([]float64, len(c.knots))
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
		return c.below.at(x)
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
	const clearly = 1.5
	alternative := c.alternative
	if alternative != nil && clearly*alternative.fit(s, fitted) < c.fit(s, fitted) {
		*c, *alternative = *alternative, *c
		c.alternative, alternative.alternative = alternative, nil
	}
	return c.fit(s, fitted)
}

func (c *curve) fit(s sample, fitted []float64) (heldOut float64) {
	c.tally(s)
	// A narrower window overfits more easily, so it must be clearly better.
	const complexityPenalty = 4
	weight, _ := s.totals()
	width := len(c.knots)
	heldOut = c.heldOut(s, width)
	for narrower := width / 3; narrower >= 3; narrower /= 2 {
		if e := c.heldOut(s, narrower); e*(1+complexityPenalty/weight) < heldOut {
			width, heldOut = narrower, e
		}
	}
	for knot, x := range c.knots {
		c.values[knot] = c.near(knot, width).line().at(x)
	}
	for i, knot := range c.of {
		fitted[i] = 0
		if knot >= 0 {
			fitted[i] = c.values[knot]
		}
	}
	c.fitTangents(width, heldOut/weight)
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
		c.weights[knot] = c.before[knot+1].weight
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
		residual := s.values[i]
		if knot >= 0 {
			x := c.knots[knot]
			residual -= c.near(knot, width).minus(point(x, s.values[i], s.weights[i])).line().at(x)
		}
		sum += s.weights[i] * residual * residual
	}
	return sum
}
