package shadowprice

import "math"

const (
	// A pool's share of a kind goes by (time x weight) to the power of -2^sharpness.
	firstSharpness, lastSharpness = 2, 12
	// Past manyKinds the loads vary smoothly enough to skip the softest steps, which are the slowest.
	manyKinds, firstSharpnessOfMany = 256, 4
	// Shares below negligible are dropped, so one step may scale a pool's by no more than reach.
	negligible = 1e-5
	maxScale   = 100
	// mostEntries bounds the shares that are held; past it a sample of the kinds stands for all.
	mostEntries = 3 << 17
	// mostWhole is a higher bound for holding all the kinds, which is worth more than any sample.
	mostWhole = 2 * mostEntries
	// mostSampled bounds a sample, since a larger one takes long to read and is hardly more exact.
	mostSampled = 1 << 16
)

// anneal improves the weights in place. Each step asks for the horizon that suits the present work.
func (p Problem) anneal(weights []float64, horizon func(work float64) float64) {
	k := kernel{entries: make([]entry, 0, min(len(p.Kinds)*len(p.Pools), mostEntries)), sure: make([]float64, len(p.Pools)), shares: make([]Share, len(p.Pools))}
	if len(p.Kinds)*len(p.Pools) > mostEntries {
		p.annealLarge(&k, weights, horizon)
		return
	}
	first := firstSharpness
	if len(p.Kinds) > manyKinds {
		first = firstSharpnessOfMany
	}
	for sharpness := first; sharpness <= lastSharpness; sharpness++ {
		// The weights have further to go than one step can take them if the guess was poor.
		const mostRepeats = 6
		for repeat, settled := 0, false; repeat < mostRepeats && !settled && !p.Stop(); repeat++ {
			k.fill(p.Kinds, weights, sharpness, 1)
			settled = p.balance(&k, weights, sharpness, horizon(k.work))
		}
	}
}

// annealLarge reads the times seldom. A sample of the kinds stands for all until
// the shares are so sharp that all fit, and from then on they are sharpened in place.
func (p Problem) annealLarge(k *kernel, weights []float64, horizon func(work float64) float64) {
	const smoothKindsPerPool = 32
	if len(p.Kinds) >= smoothKindsPerPool*len(p.Pools) {
		k.responses = make([]float64, len(p.Pools))
	}
	perKind, whole := float64(len(p.Pools)), false
	for sharpness := firstSharpness; sharpness <= lastSharpness && !p.Stop(); sharpness++ {
		if whole {
			k.square(sharpness)
		} else {
			stride := 1
			if entries := perKind * float64(len(p.Kinds)); entries > mostEntries && (entries > mostWhole || sharpness <= firstSharpnessOfMany) {
				stride = max(1+int(entries/mostEntries), len(p.Kinds)/mostSampled)
			}
			k.fill(p.Kinds, weights, sharpness, stride)
			perKind, whole = float64(len(k.entries)*stride)/float64(len(p.Kinds)), stride == 1
		}
		p.balance(k, weights, sharpness, horizon(k.work))
	}
}

// balance scales each pool's shares until its load fits the horizon or its
// weight is down to its price. It reports whether the weights changed little.
func (p Problem) balance(k *kernel, weights []float64, sharpness int, horizon float64) (settled bool) {
	const momentum, little = 0.75, 5.0
	tolerance := 0.002
	if len(p.Kinds) > manyKinds {
		// The next steps mend what an early one leaves.
		tolerance = max(tolerance, math.Ldexp(1, -sharpness))
	}
	mostPasses := 1 + min(max(len(p.Kinds)/4, 12), 60, 2*mostEntries/(len(k.entries)+1))
	if k.responses != nil && sharpness > firstSharpnessOfMany {
		mostPasses = max(mostPasses, 12) // these steps must remove the error of the sample
	}
	pools := len(p.Pools)
	scratch := make([]float64, 5*pools)
	part := func(i int) []float64 { return scratch[i*pools:][:pools] }
	scales, ceilings, worths, loads, trends := part(0), part(1), part(2), part(3), part(4)
	for i, pool := range p.Pools {
		scales[i], ceilings[i], worths[i] = 1, maxScale, weights[i]*pool.capacity(horizon)
		if ceiling := sharpen(weights[i]/pool.Price, sharpness); ceiling < maxScale {
			ceilings[i] = ceiling
		}
	}
	for pass, moved := 0, true; pass < mostPasses && moved; pass++ {
		k.load(scales, loads)
		if k.responses != nil && pass%4 == 0 {
			k.respond(scales)
		}
		moved = false
		for i, scale := range scales {
			ratio := worths[i] / loads[i]
			if math.IsNaN(ratio) {
				continue // a pool with no room and no load
			}
			if k.responses != nil {
				ratio = newtonStep(ratio, k.responses[i]/loads[i])
			}
			// Momentum carries the weights along valleys, such as all of them rising together.
			if math.Abs(trends[i]) < 0.5 {
				ratio *= 1 + momentum*trends[i]
			}
			scales[i] = min(max(scale*ratio, 1.0/maxScale), ceilings[i])
			trends[i] = scales[i]/scale - 1
			moved = moved || math.Abs(trends[i]) > tolerance
		}
	}
	k.scales, k.weightFactors, settled = scales, trends, true
	for i, scale := range scales {
		k.weightFactors[i] = 1
		if scale != 1 {
			k.weightFactors[i] = math.Exp(-math.Log(scale) / float64(int(1)<<sharpness))
			weights[i] = max(p.Pools[i].Price, weights[i]*k.weightFactors[i])
			settled = settled && (loads[i] == 0 || worths[i] == 0 || 1/little < scale && scale < little)
		}
	}
	return settled
}

// newtonStep is the factor on a pool's scale that changes its load by the ratio, if only a part of
// the load responds. It is damped and bounded, because the other pools move at the same time.
func newtonStep(ratio, part float64) float64 {
	const damping, most = 0.7, 4.0
	if !(part < damping) {
		return ratio
	}
	return min(max(math.Pow(ratio, damping/part), min(ratio, 1/most)), max(ratio, most))
}
