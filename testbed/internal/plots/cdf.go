package plots

import (
	"fmt"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/gridbroker/gridbroker/testbed/metrics"
)

// Distribution is a CDF in few enough points to keep and to draw.
type Distribution struct {
	name   string
	points plotter.XYs
}

// NewDistribution takes positive values in rising order, and at least one.
func NewDistribution(name string, sorted []float64) Distribution {
	const mostSteps = 500
	steps := min(len(sorted), mostSteps)
	points := plotter.XYs{{X: sorted[0]}}
	for step := 1; step <= steps; step++ {
		count := step * len(sorted) / steps
		points = append(points, plotter.XY{X: sorted[count-1], Y: float64(count) / float64(len(sorted))})
	}
	return Distribution{name, points}
}

// CDF draws the distributions of a figure of jobs, on a log axis.
func CDF(title, figure string, distributions ...Distribution) Plot {
	p := newPlot(title, figure, "jobs at or below")
	p.Legend.Top, p.Legend.Left = true, true // No CDF passes there.
	for i, d := range distributions {
		line := &plotter.Line{XYs: d.points, StepStyle: plotter.PostStep, LineStyle: draw.LineStyle{Color: colour(i), Width: 1.5}}
		p.Add(line)
		if d.name != "" {
			p.Legend.Add(d.name, line)
		}
	}
	decades(&p.X)
	percentAxis(&p.Y)
	return Plot{p, tall}
}

// RelativePerformance draws a comparison of at least one job. Jobs that do equally well make the vertical part at 1.
func RelativePerformance(c metrics.Comparison, a, b string) Plot {
	drawn := CDF(a+" against "+b, fmt.Sprintf("a job's turnaround under %s over that under %s", a, b), NewDistribution("", c.Ratios))
	p := drawn.plot
	p.Legend.Top, p.Legend.Left, p.Legend.XOffs, p.Legend.YOffs = false, false, 0, 6
	p.X.Max = max(p.X.Max, 1/p.X.Min)
	p.X.Min = 1 / p.X.Max
	decades(&p.X)
	below, upTo := c.Percent(c.ABetter)/100, c.Percent(c.ABetter+c.Equal)/100
	same := &plotter.Line{XYs: plotter.XYs{{X: 1, Y: below}, {X: 1, Y: upTo}}, LineStyle: draw.LineStyle{Color: colour(1), Width: 4}}
	p.Add(same)
	p.Legend.Add(fmt.Sprintf("left of 1, better under %s: %.1f%%", a, c.Percent(c.ABetter)))
	p.Legend.Add(fmt.Sprintf("the same under both: %.1f%%", c.Percent(c.Equal)), same)
	p.Legend.Add(fmt.Sprintf("right of 1, better under %s: %.1f%%", b, c.Percent(c.BBetter)))
	return drawn
}

// decades makes an axis logarithmic, and widens it to powers of ten.
func decades(axis *plot.Axis) {
	const rounding = 1e-9
	first := int(math.Floor(math.Log10(axis.Min) + rounding))
	last := max(int(math.Ceil(math.Log10(axis.Max)-rounding)), first+1)
	var ticks plot.ConstantTicks
	for power := first; power <= last; power++ {
		ticks = append(ticks, plot.Tick{Value: math.Pow10(power), Label: fmt.Sprintf("%.*f", max(-power, 0), math.Pow10(power))})
	}
	axis.Scale, axis.Tick.Marker = plot.LogScale{}, ticks
	axis.Min, axis.Max = math.Pow10(first)*(1-rounding), math.Pow10(last)*(1+rounding)
}
