package plots

import (
	"image/color"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
)

// Calibration draws how often something happened against the chance that was stated for it, both from 0 to 1.
// True chances lie on the diagonal.
func Calibration(title, x, y string, trends []Trend) Plot {
	p := newPlot(title, x, y)
	diagonal := plotter.NewFunction(func(chance float64) float64 { return chance })
	diagonal.XMin, diagonal.XMax, diagonal.Color, diagonal.Dashes = 0, 1, color.Gray{Y: 130}, []vg.Length{4, 3}
	p.Add(diagonal)
	p.Legend.Add("a true chance", diagonal)
	for i, trend := range trends {
		marks := marksOf(trend, i, len(trends))
		marks.shift = 0
		p.Add(marks)
		p.Legend.Add(trend.Name, marks)
	}
	percentAxis(&p.X)
	percentAxis(&p.Y)
	// The legend goes to the right of the points.
	p.X.Max, p.Y.Max, p.Legend.XOffs = 1.25, 1, 0
	return Plot{p, tall}
}
