package workload

import (
	"math"
	"math/rand/v2"
	"sort"
	"time"
)

// The parameters of Lublin and Feitelson's model for all jobs together, as its authors' program has them.
const (
	serialShare, powerOfTwoShare = 0.244, 0.576
	// The log2 of a parallel job's size is uniform in a lower range, or else in the top of the machine's.
	leastLogSize, topLogSizes, lowerSizeShare = 0.8, 2.5, 0.86

	// The log of a run time is a mix of two gamma distributions. Wider jobs are less often short.
	shortRunShape, shortRunScale     = 4.2, 0.94
	longRunShape, longRunScale       = 312, 0.03
	shortRunShare, shortSharePerCore = 0.78, -0.0054
	maxLogRun                        = 12

	// The log of the gap between arrivals is gamma distributed.
	gapShape, gapScale, maxLogGap = 10.2303 * 1.0225, 0.4871, 13
	// So are arrivals over the half hours of a day, which are numbered from 11, at five in the morning.
	cycleShape, cycleScale, firstHalfHour = 8.1737, 3.9631, 11
)

// lublin draws the parts of jobs.
type lublin struct{ random *rand.Rand }

func (l lublin) size(machine int) int {
	kind := l.random.Float64()
	if kind < serialShare {
		return 1
	}
	high := math.Log2(float64(machine))
	low := min(leastLogSize, high)
	// A small machine has no room for the whole top range.
	middle := max(high-topLogSizes, (low+high)/2)
	if l.random.Float64() < lowerSizeShare {
		high = middle
	} else {
		low = middle
	}
	logSize := low + (high-low)*l.random.Float64()
	if kind < serialShare+powerOfTwoShare {
		logSize = min(math.Round(logSize), math.Floor(math.Log2(float64(machine))))
	}
	return int(math.Round(math.Exp2(logSize)))
}

func (l lublin) run(cores int) time.Duration {
	for {
		shape, scale := float64(longRunShape), longRunScale
		if l.random.Float64() < shortRunShare+shortSharePerCore*float64(cores) {
			shape, scale = shortRunShape, shortRunScale
		}
		if logRun := l.gamma(shape) * scale; logRun <= maxLogRun {
			return time.Duration(math.Exp(logRun)) * time.Second
		}
	}
}

// gap is the time to the next arrival, before the load and the daily cycle stretch it.
func (l lublin) gap() float64 {
	for {
		if logGap := l.gamma(gapShape) * gapScale; logGap <= maxLogGap {
			return math.Exp(logGap)
		}
	}
}

// gamma is Marsaglia and Tsang's method, for a shape of 1 or more. A library's could change, and with it what a seed gives.
func (l lublin) gamma(shape float64) float64 {
	d := shape - 1.0/3
	for {
		normal := l.random.NormFloat64()
		root := 1 + normal/math.Sqrt(9*d)
		if v := root * root * root; v > 0 && math.Log(l.random.Float64()) < normal*normal/2+d*(1-v+math.Log(v)) {
			return d * v
		}
	}
}

const (
	halfHours     = 48
	secondsPerDay = 24 * 60 * 60
)

// dailyCycle is the share of a day's arrivals that come before each half hour.
// It maps the clock, in seconds from a midnight, to days' worth of arrivals, and back.
type dailyCycle [halfHours + 1]float64

func newDailyCycle() *dailyCycle {
	var c dailyCycle
	for i := range halfHours {
		number := float64(i + 1)
		if number < firstHalfHour {
			number += halfHours
		}
		c[i+1] = c[i] + math.Pow(number, cycleShape-1)*math.Exp(-number/cycleScale)
	}
	for i := range c {
		c[i] /= c[halfHours]
	}
	return &c
}

func (c *dailyCycle) arrivalsBy(clock float64) float64 {
	days, rest := math.Modf(clock / secondsPerDay)
	whole, part := math.Modf(rest * halfHours)
	i := int(whole)
	return days + c[i] + part*(c[i+1]-c[i])
}

func (c *dailyCycle) clockAt(arrivals float64) float64 {
	days, rest := math.Modf(arrivals)
	i := sort.Search(halfHours, func(i int) bool { return c[i+1] > rest })
	return (days + (float64(i)+(rest-c[i])/(c[i+1]-c[i]))/halfHours) * secondsPerDay
}
