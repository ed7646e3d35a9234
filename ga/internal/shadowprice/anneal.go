package shadowprice

import "math"

const (
	// A pool's share of a kind goes by (time x weight) to the power of -2^sharpness.
	firstSharpness, lastSharpness = 2, 12
	// Shares below negligible are dropped, so one step may scale a pool's by no more than reach.
	negligible = 1e-5
	maxScale   = 100
	// mostEntries bounds the shares that are held; past it a sample of the kinds stands for all.
	mostEntries = 3 << 17
)

// A kernel holds the shares at one sharpness, before each pool's are scaled.
type kernel struct {
	rows    []row
	entries []entry
	work    float64 // the sum of the rows' work

	// By pool, what the last balance did to its shares and to its weight.
	scales, weightFactors []float64
}

type row struct {
	work float64 // the least time x weight, of all the tasks that the row stands for
	end  int     // of its entries
}

type entry struct {
	pool  int32
	share float32
}

// anneal improves the weights in place. Each step asks for the horizon that suits the present work.
func (p Problem) anneal(weights []float64, horizon func(work float64) float64) {
	k := kernel{entries: make([]entry, 0, min(len(p.Kinds)*len(p.Pools), mostEntries))}
	if len(p.Kinds)*len(p.Pools) > mostEntries {
		p.annealLarge(&k, weights, horizon)
		return
	}
	for sharpness := firstSharpness; sharpness <= lastSharpness; sharpness++ {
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
	perRow, whole := float64(len(p.Pools)), false
	for sharpness := firstSharpness; sharpness <= lastSharpness && !p.Stop(); sharpness++ {
		if whole {
			k.square()
		} else {
			stride := 1 + int(float64(len(p.Kinds))*perRow/mostEntries)
			k.fill(p.Kinds, weights, sharpness, stride)
			perRow, whole = float64(len(k.entries))/float64(max(len(k.rows), 1)), stride == 1
		}
		p.balance(k, weights, sharpness, horizon(k.work))
	}
}

// square goes to the next sharpness, at the scales of the last balance.
func (k *kernel) square() {
	first, kept := 0, k.entries[:0]
	for i, r := range k.rows {
		entries, most := k.entries[first:r.end], 0.0
		for _, e := range entries {
			most = max(most, float64(e.share)*k.scales[e.pool])
		}
		for _, e := range entries {
			if share := float64(e.share) * k.scales[e.pool] / most; share*share >= negligible*negligible {
				kept = append(kept, entry{e.pool, float32(share * share)})
			}
		}
		k.rows[i].work *= k.weightFactors[entries[0].pool]
		first, k.rows[i].end = r.end, len(kept)
	}
	k.entries, k.work = kept, 0
	for _, r := range k.rows {
		k.work += r.work
	}
}

// fill takes one kind in every stride, from a place in it that varies so as not to fall in step with the input.
func (k *kernel) fill(kinds []Kind, weights []float64, sharpness, stride int) {
	k.rows, k.entries, k.work = k.rows[:0], k.entries[:0], 0
	farthest := cutoff(sharpness)
	for first := 0; first < len(kinds); first += stride {
		span := min(stride, len(kinds)-first)
		kind := kinds[first+int(uint32(first)*2654435761>>16)%span]
		least := LeastOf(kind.Times, weights)
		if least == 0 || math.IsInf(least, 1) {
			continue
		}
		for pool, time := range kind.Times {
			if weighed := time * weights[pool]; weighed <= least*farthest {
				k.entries = append(k.entries, entry{int32(pool), float32(sharpen(least/weighed, sharpness))})
			}
		}
		work := least * kind.Tasks * float64(span)
		k.rows, k.work = append(k.rows, row{work, len(k.entries)}), k.work+work
	}
}

// cutoff is how many times the least a pool may weigh before its share is negligible.
func cutoff(sharpness int) float64 { return math.Pow(negligible, -math.Ldexp(1, -sharpness)) }

func sharpen(ratio float64, sharpness int) float64 {
	for range sharpness {
		ratio *= ratio
	}
	return ratio
}

// balance scales each pool's shares until its load fits the horizon or its
// weight is down to its price. It reports whether the weights changed little.
func (p Problem) balance(k *kernel, weights []float64, sharpness int, horizon float64) (settled bool) {
	const tolerance, momentum, little = 0.002, 0.75, 5.0
	mostPasses := 1 + min(max(len(k.rows)/4, 12), 60, 2*mostEntries/(len(k.entries)+1))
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
		moved = false
		for i, scale := range scales {
			ratio := worths[i] / loads[i]
			if math.IsNaN(ratio) {
				continue // a pool with no room and no load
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

// load adds up the work that each pool gets.
func (k *kernel) load(scales, loads []float64) {
	clear(loads)
	first := 0
	for _, r := range k.rows {
		entries, sum := k.entries[first:r.end], 0.0
		for _, e := range entries {
			sum += float64(e.share) * scales[e.pool]
		}
		each := r.work / sum
		for _, e := range entries {
			loads[e.pool] += each * float64(e.share)
		}
		first = r.end
	}
	for pool := range loads {
		loads[pool] *= scales[pool]
	}
}

// A Share is the part of a kind that goes to a pool.
type Share struct {
	Pool int
	Part float64
}

// Splitter gives a function that shares out a kind as the weights were made to
// have it. Each call reuses the slice of the one before.
func Splitter(weights []float64) func(times []float64) []Share {
	var shares []Share
	farthest := cutoff(lastSharpness)
	return func(times []float64) []Share {
		shares = shares[:0]
		least, sum := LeastOf(times, weights), 0.0
		for pool, time := range times {
			if weighed := time * weights[pool]; weighed <= least*farthest {
				part := 1.0
				if weighed > least {
					part = sharpen(least/weighed, lastSharpness)
				}
				shares, sum = append(shares, Share{pool, part}), sum+part
			}
		}
		for i := range shares {
			shares[i].Part /= sum
		}
		return shares
	}
}
