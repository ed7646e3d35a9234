package chart

import (
	"fmt"
	"image/color"
	"io"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/gridbroker/gridbroker/broker/api"
)

// Format is a kind of image, by the extension of its files.
type Format string

const (
	SVG Format = ".svg"
	PNG Format = ".png"
)

const (
	width, height = 18 * vg.Centimeter, 11 * vg.Centimeter
	margin        = 3 * vg.Millimeter
	dotsPerInch   = 150
	// headroom is the length of an axis, as a multiple of the largest value on it.
	headroom = 1.1
	// legendRoom is how much further the cost axis goes, to leave the top to the legend.
	legendRoom = 1.3
	// maxLimitRatio is how far beyond the plans a limit may lie and still be drawn. A limit further out would squeeze
	// the plans into a corner.
	maxLimitRatio = 3
)

// Front draws cost against time for a quote that has plans, with its limits and the chosen plan.
func Front(w io.Writer, format Format, title string, quote api.Quote, now time.Time) error {
	p := plot.New()
	unit, unitName := timeUnit(quote.Plans[0].Duration.Duration())
	var plans, chosen plotter.XYs
	for _, plan := range quote.Plans {
		point := plotter.XY{X: float64(plan.Duration) / float64(unit), Y: plan.Cost.Float()}
		plans = append(plans, point)
		if plan.Chosen && quote.Feasible {
			chosen = append(chosen, point)
		}
	}
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, "time to the end, in "+unitName, "cost, in credits"
	p.Title.Padding, p.Legend.Padding, p.Legend.Top = margin, 3, true
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = color.Gray{Y: 230}, color.Gray{Y: 230}
	p.Add(grid)
	addPlans(p, plans, chosen)
	addLimits(p, quote, float64(quote.Deadline.Sub(now))/float64(unit))

	var canvas vg.CanvasWriterTo = vgsvg.New(width, height)
	if format == PNG {
		canvas = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(dotsPerInch))}
	}
	whole := draw.New(canvas)
	whole.SetColor(color.White)
	whole.Fill(whole.Rectangle.Path())
	p.Draw(draw.Crop(whole, margin, -margin, margin, -margin))
	_, err := canvas.WriteTo(w)
	return err
}

func timeUnit(longest time.Duration) (unit time.Duration, name string) {
	switch {
	case longest > 4*24*time.Hour:
		return 24 * time.Hour, "days"
	case longest > 3*time.Hour:
		return time.Hour, "hours"
	case longest > 3*time.Minute:
		return time.Minute, "minutes"
	}
	return time.Second, "seconds"
}

// addPlans joins the plans by steps, as nothing between two of them is for sale.
func addPlans(p *plot.Plot, plans, chosen plotter.XYs) {
	blue, orange := color.RGBA{R: 0, G: 114, B: 178, A: 255}, color.RGBA{R: 230, G: 159, B: 0, A: 255}
	steps := &plotter.Line{XYs: plans, StepStyle: plotter.PreStep, LineStyle: draw.LineStyle{Color: blue, Width: 1}}
	dots := &plotter.Scatter{XYs: plans, GlyphStyle: draw.GlyphStyle{Color: blue, Radius: 3, Shape: draw.CircleGlyph{}}}
	p.Legend.Add("plans", steps, dots)
	if len(chosen) > 0 {
		halo := &plotter.Scatter{XYs: chosen, GlyphStyle: draw.GlyphStyle{Color: orange, Radius: 6, Shape: draw.CircleGlyph{}}}
		p.Add(halo)
		p.Legend.Add("chosen", halo)
	}
	p.Add(steps, dots)
}

// addLimits draws the budget and the deadline, and sets the ranges of the axes, which start at zero.
func addLimits(p *plot.Plot, quote api.Quote, deadline float64) {
	if p.Y.Max == 0 { // The clusters are free.
		p.Y.Max = 1
	}
	if !quote.Deadline.IsZero() && deadline <= maxLimitRatio*p.X.Max {
		p.X.Max = max(p.X.Max, deadline)
	}
	if quote.Budget != nil && quote.Budget.Float() <= maxLimitRatio*p.Y.Max {
		p.Y.Max = max(p.Y.Max, quote.Budget.Float())
	}
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 0, p.X.Max*headroom, 0, p.Y.Max*headroom*legendRoom
	if !quote.Deadline.IsZero() {
		addLimit(p, "deadline", []vg.Length{2, 2}, plotter.XYs{{X: deadline}, {X: deadline, Y: p.Y.Max / legendRoom}})
	}
	if quote.Budget != nil {
		addLimit(p, fmt.Sprint("budget of ", quote.Budget), []vg.Length{6, 3}, plotter.XYs{{Y: quote.Budget.Float()}, {X: p.X.Max, Y: quote.Budget.Float()}})
	}
}

func addLimit(p *plot.Plot, name string, dashes []vg.Length, ends plotter.XYs) {
	if ends[0].X > p.X.Max || ends[0].Y > p.Y.Max {
		p.Legend.Add(name + " (off the chart)")
		return
	}
	line := &plotter.Line{XYs: ends, LineStyle: draw.LineStyle{Color: color.RGBA{R: 190, G: 40, B: 40, A: 255}, Width: 1, Dashes: dashes}}
	p.Add(line)
	p.Legend.Add(name, line)
}
