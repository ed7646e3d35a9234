package predict

import (
	"math"
	"slices"
)

// A tangent continues a curve beyond one of its ends.
type tangent struct {
	start                effect
	slope, slopeVariance float64
	level                effect // the curve near that end, with no slope
}

// fitTangents prepares for values beyond those seen, from at least the outer
// quarter of the range on each side. The last few runs alone would mislead: of
// the latest tasks to start, only the short ones have finished.
func (c *curve) fitTangents(width int, noise float64) {
	low, _ := slices.BinarySearch(c.knots, 0.25)
	high, _ := slices.BinarySearch(c.knots, 0.75)
	c.below = c.tangent(0, max(low, width), noise, 0)
	c.above = c.tangent(min(high, len(c.knots)-width), len(c.knots), noise, 1)
}

// tangent fits the knots from first up to last, and leaves from end. It keeps
// only as much slope as stands out from the noise and from the curve's own
// bends, so a spell of slow runs on a busy machine is not taken for a law.
func (c *curve) tangent(first, last int, noise, end float64) tangent {
	const sure = 4 // two standard errors, squared
	l := c.before[last].minus(c.before[first]).line()
	bends := 0.0
	for knot := first; knot < last; knot++ {
		bends += c.weights[knot] * square(c.values[knot]-l.at(c.knots[knot]))
	}
	uncertainty := (noise + 2*bends) / l.breadth
	level := unseenEffect(sample{c.values[first:last], c.weights[first:last]})
	if square(l.slope) <= sure*uncertainty {
		return tangent{start: level, level: level}
	}
	l.slope *= 1 - sure*uncertainty/square(l.slope)
	return tangent{start: effect{value: l.at(end)}, slope: l.slope, slopeVariance: uncertainty, level: level}
}

// deferTo levels the curve off on each side where an earlier layer has seen
// further. That one knows the shape there, and this one only corrects it.
func (c *curve) deferTo(earlier *layer) {
	for _, t := range earlier.terms {
		if past, ok := t.(*curve); ok && past.position == c.position {
			if past.least < c.least {
				c.below = tangent{start: c.below.level}
			}
			if past.most > c.most {
				c.above = tangent{start: c.above.level}
			}
		}
	}
}

// at takes a signed distance in widths of the range seen. It goes on only as far as the slope is sure.
func (t tangent) at(distance float64) effect {
	const (
		farthest, mostVariance = 4, 0.25
		drift                  = 0.1 // the share of the rise that may be wrong because the law changes
	)
	reach := min(farthest, math.Sqrt(mostVariance/t.slopeVariance))
	distance = min(max(distance, -reach), reach)
	rise := t.slope * distance
	return t.start.plus(effect{rise, t.slopeVariance*square(distance) + square(drift*rise)})
}
