package hybrid

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// maxShapes is the most terms in the formula of one count.
	maxShapes = 3
	// maxCases is the most values of a text that get a term each.
	maxCases = 4
	// exact is a held-out error that needs no improving.
	exact = 0.002
	// gain is the fraction of its error to which a formula must fall to earn more complexity.
	gain = 0.5
	// scatter is the error of a count that depends on the data, as a sort's does. More terms would only fit chance.
	scatter = 0.05
	// factorPenalty multiplies the error for each factor, since among many formulas an odd one always fits.
	factorPenalty = 1.3
)

// A formulaSearch is the search for the formula of one count.
type formulaSearch struct {
	points []point
	counts []float64
	// choices has the factors that each input may bring, the simplest first. The zero factor leaves it out.
	choices [][]factor
}

// A candidate is a formula with its error on runs left out, as a fraction.
type candidate struct {
	formula
	heldOutError float64
}

func (g candidate) beats(simpler candidate) bool {
	return g.heldOutError < gain*simpler.heldOutError && simpler.heldOutError > exact && (simpler.heldOutError > scatter || g.heldOutError <= exact)
}

// choicesFor lists the usual ways in which work grows with an input, up to a power.
func choicesFor(position int, in input, points []point, highest float64) []factor {
	choices := []factor{{}}
	values := each(points, func(p point) float64 { return p[position] })
	if highest == 0 || floats.Min(values) == floats.Max(values) {
		return choices
	}
	for i := range in.Values {
		choices = append(choices, factor{Input: position, Is: &i})
	}
	if len(in.Values) > 0 {
		return choices
	}
	for _, f := range []factor{
		{Power: 1}, {Power: 2}, {Power: 3}, {Power: 1, Logs: 1}, {Logs: 1}, {Power: 0.5}, {Power: 1.5},
		{Power: 2, Logs: 1}, {Power: 4}, {Power: -1}, {Power: -2}, {Doubling: 1}, {Power: 1, Doubling: 1},
	} {
		f.Input = position
		if math.Abs(f.Power) <= highest && (f.Doubling == 0 || math.IsInf(highest, 1)) {
			choices = append(choices, f)
		}
	}
	return choices
}

// fit adds terms while each cuts the held-out error well. A fitted exponent must beat them as well.
func (g formulaSearch) fit(highest []float64) formula {
	best := g.score([]shape{nil})
	var shapes []shape
	for len(shapes) < maxShapes && best.heldOutError > exact {
		var longer candidate
		shapes, longer = g.improve(append(shapes, nil))
		if longer.beats(best) {
			best = longer
		}
	}
	// A term at a time cannot find that each value of a text has a formula of its own.
	for i, choices := range g.choices {
		if values := choices[1:]; best.heldOutError > exact && len(values) > 1 && len(values) <= maxCases && values[0].Is != nil {
			split := formulaSearch{g.points, g.counts, slices.Clone(g.choices)}
			split.choices[i] = nil
			if _, cases := split.improve(each(values, func(f factor) shape { return shape{f} })); cases.beats(best) {
				best = cases
			}
		}
	}
	for _, exponential := range []bool{false, true} {
		if free := g.powerLaw(highest, exponential); free.beats(best) {
			best = free
		}
	}
	return best.formula
}

// improve changes the factors of one shape, two inputs at a time, for as long as that helps.
func (g formulaSearch) improve(shapes []shape) ([]shape, candidate) {
	best := g.score(shapes)
	for improved := true; improved && best.heldOutError > exact; {
		improved = false
		for s := range slices.Backward(shapes) {
			for _, other := range g.neighbours(shapes[s]) {
				tried := slices.Clone(shapes)
				tried[s] = other
				if scored := g.score(tried); scored.heldOutError < 0.99*best.heldOutError-1e-9 {
					shapes, best, improved = tried, scored, true
				}
			}
		}
	}
	return shapes, best
}

func (g formulaSearch) neighbours(s shape) (found []shape) {
	for i, choices := range g.choices {
		for _, first := range choices {
			changed := s.with(i, first)
			found = append(found, changed)
			for j := range i {
				for _, second := range g.choices[j] {
					found = append(found, changed.with(j, second))
				}
			}
		}
	}
	return found
}

// with gives the shape with another factor for an input.
func (s shape) with(input int, f factor) shape {
	changed := slices.DeleteFunc(slices.Clone(s), func(old factor) bool { return old.Input == input })
	if f != (factor{}) {
		changed = append(changed, f)
		slices.SortFunc(changed, func(a, b factor) int { return a.Input - b.Input })
	}
	return changed
}

// score fits the scales of the shapes for the least relative error.
func (g formulaSearch) score(shapes []shape) candidate {
	// A count of zero has no relative error, so a small part of the largest count stands in.
	floor := floats.Max(g.counts) / 1000
	sizes := each(g.counts, func(count float64) float64 { return max(count, floor) })
	relative := func(values []float64) []float64 { return floats.DivTo(make([]float64, len(sizes)), values, sizes) }
	columns := each(shapes, func(s shape) []float64 { return relative(each(g.points, s.at)) })
	scales, heldOutError := regress(columns, relative(g.counts))
	if scales == nil || !(floats.Min(scales) > 0) {
		return candidate{heldOutError: math.Inf(1)}
	}
	fitted := candidate{heldOutError: heldOutError}
	for i, s := range shapes {
		fitted.formula = append(fitted.formula, term{scales[i], s})
		fitted.heldOutError *= math.Pow(factorPenalty, float64(len(s)))
	}
	return fitted
}

// powerLaw fits one product with any exponents, such as n^2.81, or with any bases, such as 1.62^n.
func (g formulaSearch) powerLaw(highest []float64, exponential bool) candidate {
	none := candidate{heldOutError: math.Inf(1)}
	logs := each(g.counts, math.Log2)
	columnOf := func(input int) []float64 {
		values := each(g.points, func(p point) float64 { return p[input] })
		if exponential {
			return values
		}
		return each(values, math.Log2)
	}
	var used []int
	fit := func(inputs []int) ([]float64, float64) {
		return regress(append(each(inputs, columnOf), slices.Repeat([]float64{1}, len(logs))), logs)
	}
	for i, choices := range g.choices {
		if len(choices) > 1 && choices[1].Is == nil {
			used = append(used, i)
		}
	}
	exponents, heldOutError := fit(used)
	for i := range slices.Backward(used) {
		fewer := slices.Delete(slices.Clone(used), i, i+1)
		if without, worse := fit(fewer); gain*worse <= heldOutError {
			used, exponents, heldOutError = fewer, without, worse
		}
	}
	if exponents == nil {
		return none
	}
	product := term{Scale: math.Exp2(exponents[len(used)])}
	for i, input := range used {
		f := factor{Input: input, Power: exponents[i]}
		if exponential {
			f.Power, f.Doubling = 0, exponents[i]
		}
		if math.Abs(exponents[i]) > min(highest[input], maxPower) || exponential && !math.IsInf(highest[input], 1) {
			return none
		}
		product.Shape = append(product.Shape, f)
	}
	return candidate{formula{product}, heldOutError * math.Ln2 * math.Pow(factorPenalty, float64(len(used)))}
}

// regress gives the least-squares coefficients, and the root mean square error at each row when the
// others predict it. They are nil and infinite if the rows are too few, or a value is not finite.
func regress(columns [][]float64, target []float64) (coefficients []float64, heldOutError float64) {
	residual, leverage := slices.Clone(target), make([]float64, len(target))
	unit, lengths := normalise(columns)
	var basis [][]float64
	for _, column := range unit {
		direction := slices.Clone(column)
		for _, earlier := range basis {
			floats.AddScaled(direction, -floats.Dot(direction, earlier), earlier)
		}
		length := floats.Norm(direction, 2)
		if !(length > 1e-6) {
			return nil, math.Inf(1)
		}
		floats.Scale(1/length, direction)
		floats.AddScaled(residual, -floats.Dot(residual, direction), direction)
		for i, d := range direction {
			leverage[i] += d * d
		}
		basis = append(basis, direction)
	}
	for i, r := range residual {
		heldOutError += math.Pow(r/(1-leverage[i]), 2)
	}
	if !(heldOutError < math.Inf(1)) || floats.Max(leverage) > 1-1e-9 {
		return nil, math.Inf(1)
	}
	coefficients, ok := leastSquares(unit, target)
	if !ok {
		return nil, math.Inf(1)
	}
	floats.Div(coefficients, lengths)
	return coefficients, math.Sqrt(heldOutError / float64(len(target)))
}
