package shadowprice

import "math"

// A kernel holds the shares at one sharpness, before each pool's are scaled.
type kernel struct {
	rows    []row
	entries []entry
	// sure is, by pool, the work of the kinds that have a share nowhere else. They have no rows.
	sure []float64
	work float64 // of all the kinds

	// responses is by pool; see respond. It is nil unless the kinds are so many that it varies smoothly.
	responses []float64
	shares    []Share // room for one kind's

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

// square goes to a sharpness from the one before, at the scales of the last balance.
func (k *kernel) square(sharpness int) {
	for pool := range k.sure {
		k.sure[pool] *= k.weightFactors[pool]
	}
	rows, all, first := k.rows, k.entries, 0
	k.rows, k.entries = rows[:0], all[:0]
	for _, r := range rows {
		entries, most, best := all[first:r.end], 0.0, entry{}
		for _, e := range entries {
			if share := float64(e.share) * k.scales[e.pool]; share > most {
				most, best = share, e
			}
		}
		work := r.work * k.weightFactors[best.pool]
		if best.share < 1 { // the kind now weighs least on another pool
			work *= math.Pow(float64(best.share), -math.Ldexp(1, 1-sharpness))
		}
		start := len(k.entries)
		for _, e := range entries {
			if share := float64(e.share) * k.scales[e.pool] / most; share*share >= negligible*negligible {
				k.entries = append(k.entries, entry{e.pool, float32(share * share)})
			}
		}
		k.endRow(start, work)
		first = r.end
	}
	k.sumWork()
}

// endRow makes a row of the entries from start on, unless there is only one.
func (k *kernel) endRow(start int, work float64) {
	if len(k.entries) == start+1 {
		k.sure[k.entries[start].pool] += work
		k.entries = k.entries[:start]
	} else {
		k.rows = append(k.rows, row{work, len(k.entries)})
	}
}

func (k *kernel) sumWork() {
	k.work = 0
	for _, work := range k.sure {
		k.work += work
	}
	for _, r := range k.rows {
		k.work += r.work
	}
}

// fill takes one kind in every stride, from a place in it that varies so as not to fall in step with the input.
func (k *kernel) fill(kinds []Kind, weights []float64, sharpness, stride int) {
	k.rows, k.entries = k.rows[:0], k.entries[:0]
	clear(k.sure)
	farthest, shares := cutoff(sharpness), k.shares
	for first := 0; first < len(kinds); first += stride {
		span := min(stride, len(kinds)-first)
		kind := kinds[first+int(uint32(first)*2654435761>>16)%span]
		var least float64
		shares, least = near(shares, kind.Times, weights, farthest)
		if least == 0 || math.IsInf(least, 1) {
			continue
		}
		start := len(k.entries)
		for _, s := range shares {
			k.entries = append(k.entries, entry{int32(s.Pool), float32(sharpen(s.Part, sharpness))})
		}
		k.endRow(start, least*kind.Tasks*float64(span))
	}
	k.sumWork()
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
		loads[pool] = loads[pool]*scales[pool] + k.sure[pool]
	}
}

// respond works out how fast each pool's load grows with the logarithm of its scale.
func (k *kernel) respond(scales []float64) {
	clear(k.responses)
	first := 0
	for _, r := range k.rows {
		entries, sum := k.entries[first:r.end], 0.0
		for _, e := range entries {
			sum += float64(e.share) * scales[e.pool]
		}
		for _, e := range entries {
			part := float64(e.share) * scales[e.pool] / sum
			k.responses[e.pool] += r.work * part * (1 - part)
		}
		first = r.end
	}
}
