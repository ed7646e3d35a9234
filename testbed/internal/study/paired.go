package study

import (
	"slices"

	"github.com/gridbroker/gridbroker/testbed/metrics"
)

// Mean gives the mean of one of the row's metrics.
func (r Row) Mean(key string) Mean { return r.Means[r.index(key)] }

// Change gives the relative difference of a metric from base. It compares runs of the same seed,
// so the variation between workloads does not widen the interval.
func (r Row) Change(key string, base Row) Mean {
	return r.paired(key, base, metrics.Fraction, func(ours, theirs float64) *float64 {
		if theirs == 0 {
			return nil
		}
		return new(ours/theirs - 1)
	})
}

// Difference is Change in the metric's own unit, for a base that may be near zero.
func (r Row) Difference(key string, base Row) Mean {
	return r.paired(key, base, r.Mean(key).Unit, func(ours, theirs float64) *float64 { return new(ours - theirs) })
}

func (r Row) paired(key string, base Row, unit metrics.Unit, compare func(ours, theirs float64) *float64) Mean {
	i := r.index(key)
	changes := make([]metrics.Summary, len(r.Runs))
	for seed, run := range r.Runs {
		change := metrics.Figure{Key: key, Label: run[i].Label, Unit: unit}
		if ours, theirs := run[i].Value, base.Runs[seed][i].Value; ours != nil && theirs != nil {
			change.Value = compare(*ours, *theirs)
		}
		changes[seed] = metrics.Summary{change}
	}
	return means(changes)[0]
}

func (r Row) index(key string) int {
	return slices.IndexFunc(r.Means, func(m Mean) bool { return m.Key == key })
}
