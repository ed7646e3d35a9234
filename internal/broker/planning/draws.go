package planning

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync"
)

// The quick model counts in plain numbers, as package ga does.
type (
	seconds = float64
	credits = float64
)

// drawCount is how many futures a forecast plays.
const drawCount = 100

// series has one number for each future.
type series [drawCount]float64

// Each source of chance has its own stream of draws. Those of stages and pools follow the fixed ones.
const (
	waitStream = iota
	costStream
	startupStream
	setbackStream
	speedStream
	firstFreeStream
	streamCount = 61
)

// uniforms has the same evenly spaced numbers from 0 to 1 in each stream, in a seeded order.
// So every forecast meets the same futures, and few draws cover the whole range.
var uniforms = func() (streams [streamCount]series) {
	random := rand.New(rand.NewPCG(1, 1))
	for s := range streams {
		for d, place := range random.Perm(drawCount) {
			streams[s][d] = (float64(place) + 0.5) / drawCount
		}
	}
	return streams
}()

// freeStream gives a stream that no fixed source uses. Far-apart numbers may share one.
func freeStream(number int) int { return firstFreeStream + number%(streamCount-firstFreeStream) }

// draw maps a stream's numbers to a distribution, given by its quantiles.
func draw(stream int, quantile func(float64) float64) (drawn series) {
	for d, u := range uniforms[stream] {
		drawn[d] = quantile(u)
	}
	return drawn
}

// logNormal gives the quantiles of a factor whose logarithm has this mean and deviation.
func logNormal(mean, deviation float64) func(float64) float64 {
	return func(u float64) float64 { return math.Exp(mean + deviation*normalAt(u)) }
}

// drawLogNormal is draw of logNormal.
func drawLogNormal(stream int, mean, deviation float64) series {
	return drawLongest(stream, 1, mean, deviation)
}

// highestNormals has, for each power of two, the quantiles of the highest of so many standard normal numbers.
// They are those at the streams' numbers, in rising order. Most of the time of a draw would go on them.
var highestNormals [bits.UintSize]struct {
	once      sync.Once
	quantiles *series
}

// drawLongest gives the draws of the longest of some log-normal times. Their count is a power of two.
func drawLongest(stream, count int, mean, deviation float64) (drawn series) {
	table := &highestNormals[bits.TrailingZeros(uint(count))]
	table.once.Do(func() {
		table.quantiles = new(series)
		for place := range drawCount {
			table.quantiles[place] = normalAt(math.Pow((float64(place)+0.5)/drawCount, 1/float64(count)))
		}
	})
	for d, u := range &uniforms[stream] {
		drawn[d] = math.Exp(mean + deviation*table.quantiles[int(u*drawCount)])
	}
	return drawn
}

// longestOf gives the quantiles of the longest of so many tasks, over their mean.
func longestOf(tasks int, scatter float64) func(float64) float64 {
	one := logNormal(-scatter*scatter/2, scatter)
	return func(u float64) float64 { return one(math.Pow(u, 1/float64(max(tasks, 1)))) }
}

// nearestPower rounds a count to a power of two, so that like counts can share their draws.
func nearestPower(count int) int { return 1 << (bits.Len(uint(max(count, 1)*3/2)) - 1) }

// normalAt is the quantile of the standard normal distribution.
func normalAt(u float64) float64 { return math.Sqrt2 * math.Erfinv(2*min(max(u, 1e-12), 1-1e-12)-1) }

// normalAbove is the chance that a standard normal number exceeds z.
func normalAbove(z float64) float64 { return math.Erfc(z/math.Sqrt2) / 2 }

// quantile gives the least number that so large a share of the series does not exceed.
func (s series) quantile(share float64) float64 {
	slices.Sort(s[:])
	return s[placeOf(share)]
}

// placeOf gives that of a quantile in a sorted series.
func placeOf(share float64) int { return min(max(int(math.Ceil(share*drawCount))-1, 0), drawCount-1) }

func (s *series) mean() (mean float64) {
	for _, value := range s {
		mean += value / drawCount
	}
	return mean
}
