package predict

import (
	"math"
	"slices"
)

// A fitting learns one layer. The logarithm of a runtime is a level, plus a
// term for each parameter that matters, plus one for the cluster, plus noise.
// Each is fitted in turn to what the others leave, until they agree.
type fitting struct {
	runs      []observation
	below     spread    // of the layer below
	refines   bool      // there is a layer below
	base      []float64 // by run, the log seconds that the layers below and the speeds so far predict
	residuals []float64 // by run, the log seconds that are still unexplained
	sample    sample    // scratch

	level     float64
	parts     []*part
	clusters  clusterPart
	deviation float64 // of the noise
	overfit   float64 // how much of the squared error the parts hide by fitting noise
}

// A part is a smoother with its present share in explaining each run.
type part struct {
	smoother
	fitted  []float64
	matters bool
	overfit float64
}

const (
	// Passes end when one changes the squared error by less than settledShare.
	mostPasses, settledShare = 8, 0.005
	// mostParameters bounds the work of a fit. It counts only parameters that vary.
	mostParameters = 16
	// How far, as a logarithm, a speed, claimed or learned, and a past level may be off.
	speedSigma, pastLevelSigma = 0.25, 0.7
)

func newFitting(m *Model, runs []observation) *fitting {
	floats := func() []float64 { return make([]float64, len(runs)) }
	f := &fitting{
		runs: runs, below: m.spread, refines: len(m.layers) > 0,
		base: floats(), residuals: floats(), sample: sample{floats(), floats()},
		parts: newParts(runs), clusters: newClusterPart(m, runs),
	}
	if s := newSpeedup(m, runs); s != nil {
		f.parts = slices.Insert(f.parts, 0, newPart(s, runs))
	}
	for i, run := range runs {
		f.base[i] = m.typical(run.Parameters).value - math.Log(f.clusters.priors[f.clusters.of[i]]*m.Gain(run.Cores))
		f.residuals[i] = math.Log(run.Runtime.Seconds()) - f.base[i]
	}
	return f
}

// newParts lists the ways in which the parameters might matter. An effect goes to the first part
// that explains it, so the most general come first: curves, which carry over to unseen values, and
// then categories, those with the fewest values first.
func newParts(runs []observation) (parts []*part) {
	positions := 0
	for _, run := range runs {
		positions = max(positions, len(run.Parameters))
	}
	var repeating []*categories
	for position, varying := 0, 0; position < positions && varying < mostParameters; position++ {
		curve, categories := newCurve(runs, position), newCategories(runs, position)
		if curve != nil {
			parts = append(parts, newPart(curve, runs))
		}
		if categories != nil {
			repeating = append(repeating, categories)
		}
		if curve != nil || categories != nil {
			varying++
		}
	}
	slices.SortStableFunc(repeating, func(a, b *categories) int { return len(a.index) - len(b.index) })
	for _, categories := range repeating {
		parts = append(parts, newPart(categories, runs))
	}
	return parts
}

func newPart(s smoother, runs []observation) *part {
	return &part{smoother: s, fitted: make([]float64, len(runs))}
}

func (f *fitting) fit() *layer {
	f.start()
	for range mostPasses {
		before := f.unexplained()
		f.fitLevel()
		for _, p := range f.parts {
			f.fitPart(p)
		}
		f.fitClusters()
		if math.Abs(f.unexplained()-before) <= settledShare*before {
			break
		}
	}
	f.fitInteractions()
	f.fitLevel()
	l := &layer{level: f.level + f.anchor()}
	for _, p := range f.parts {
		if p.matters {
			l.terms = append(l.terms, p.smoother)
		}
	}
	return l
}

// start sets the level to the mean of the finished runs.
func (f *fitting) start() {
	sum := 0.0
	for i, run := range f.runs {
		if !run.Cut {
			sum += f.residuals[i]
		}
	}
	f.shift(sum / float64(finished(f.runs)))
}

func (f *fitting) unexplained() (squares float64) {
	for _, residual := range f.residuals {
		squares += square(residual)
	}
	return squares
}

func (f *fitting) shift(by float64) {
	f.level += by
	for i := range f.residuals {
		f.residuals[i] -= by
	}
}

// fitLevel fits the level and the noise. With unfinished runs each depends on the other, so it
// iterates.
func (f *fitting) fitLevel() {
	const mostRounds, settled = 12, 0.002
	for range mostRounds {
		f.fitDeviation()
		weight, sum := 0.0, 0.0
		if f.refines {
			weight = square(f.deviation / pastLevelSigma)
			sum = -weight * f.level
		}
		for i := range f.runs {
			residual, w := f.evidence(i)
			weight, sum = weight+w, sum+w*residual
		}
		f.shift(sum / weight)
		if math.Abs(sum/weight) < settled {
			return
		}
	}
}

// partialResiduals is what the level and the other parts leave for one part to explain,
// less its mean.
func (f *fitting) partialResiduals(fitted []float64) sample {
	s, mean, total := f.sample, 0.0, 0.0
	for i := range f.runs {
		residual, weight := f.evidence(i)
		s.values[i], s.weights[i] = residual+fitted[i], weight
		mean, total = mean+weight*s.values[i], total+weight
	}
	mean /= total
	for i := range s.values {
		s.values[i] -= mean
	}
	return s
}

// explain adds a part's fit to the model, or with a sign of -1 takes it out.
func (f *fitting) explain(fitted []float64, sign float64) {
	for i, value := range fitted {
		f.residuals[i] -= sign * value
	}
}

func (f *fitting) fitPart(p *part) {
	s := f.partialResiduals(p.fitted)
	f.explain(p.fitted, -1)
	heldOut := p.smooth(s, p.fitted)
	f.overfit -= p.overfit
	p.overfit = 0
	p.matters = significant(s, heldOut)
	if !p.matters {
		clear(p.fitted)
		return
	}
	f.explain(p.fitted, +1)
	inSample := 0.0
	for i, value := range s.values {
		inSample += s.weights[i] * square(value-p.fitted[i])
	}
	p.overfit = max(0, heldOut-inSample)
	f.overfit += p.overfit
}

// fitInteractions looks for what the parameters that matter do only in combination.
func (f *fitting) fitInteractions() {
	var axes []axis
	var positions []int
	for _, p := range f.parts {
		if a, ok := p.smoother.(axis); ok && p.matters && !slices.Contains(positions, a.parameter()) {
			axes, positions = append(axes, a), append(positions, a.parameter())
		}
	}
	if len(axes) > 1 {
		together := newPart(newNeighbours(f.runs, axes), f.runs)
		f.parts = append(f.parts, together)
		before := f.unexplained()
		f.fitPart(together)
		if together.matters {
			f.overfit *= f.unexplained() / before // much of what looked like noise was not
		}
	}
}
