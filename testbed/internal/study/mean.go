package study

import (
	"math"
	"time"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gridbroker/gridbroker/testbed/internal/plots"
	"github.com/gridbroker/gridbroker/testbed/metrics"
)

// Mean is a figure averaged over the runs in which it is known.
type Mean struct {
	metrics.Figure
	// Margin is half the width of the 95% confidence interval, by Student's t. A single run has none.
	Margin *float64
}

// WithMargin gives the mean and its margin for people to read.
func (m Mean) WithMargin() string {
	if m.Margin == nil || *m.Margin == 0 {
		return m.String()
	}
	return m.String() + " ± " + m.Unit.Format(*m.Margin)
}

// At gives the mean as a point of a trend, or none if it is unknown. Times are in hours, and shares in percent.
func (m Mean) At(x float64) []plots.Estimate {
	if m.Value == nil {
		return nil
	}
	scale := 1.0
	switch m.Unit {
	case metrics.Seconds:
		scale = 1 / time.Hour.Seconds()
	case metrics.Fraction:
		scale = 100
	}
	point := plots.Estimate{X: x, Y: scale * *m.Value}
	if m.Margin != nil {
		point.Margin = scale * *m.Margin
	}
	return []plots.Estimate{point}
}

func means(runs []metrics.Summary) []Mean {
	all := make([]Mean, len(runs[0]))
	for i, figure := range runs[0] {
		var values []float64
		for _, run := range runs {
			if value := run[i].Value; value != nil {
				values = append(values, *value)
			}
		}
		all[i].Figure = figure
		if len(values) > 0 {
			all[i].Value = new(stat.Mean(values, nil))
		}
		if count := float64(len(values)); count > 1 {
			t := distuv.StudentsT{Sigma: 1, Nu: count - 1}.Quantile(0.975)
			all[i].Margin = new(t * math.Sqrt(max(stat.Variance(values, nil), 0)/count))
		}
	}
	return all
}
