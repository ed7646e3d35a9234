package plots

import (
	"bytes"
	"image/color"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
)

// Plot is a picture that is ready to be drawn.
type Plot struct {
	plot   *plot.Plot
	height vg.Length
}

const (
	width      = 24 * vg.Centimeter
	tall, flat = 10 * vg.Centimeter, 5.5 * vg.Centimeter
)

// Image draws the plot as "svg" or as "png".
func (p Plot) Image(format string) ([]byte, error) {
	canvas, err := p.plot.WriterTo(width, p.height, format)
	if err != nil {
		return nil, err
	}
	var image bytes.Buffer
	_, err = canvas.WriteTo(&image)
	return image.Bytes(), err
}

func newPlot(title, x, y string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, x, y
	p.Title.Padding, p.Legend.Padding, p.Legend.XOffs = 6, 2, 12
	for _, f := range []*font.Font{
		&p.Title.TextStyle.Font, &p.Legend.TextStyle.Font,
		&p.X.Label.TextStyle.Font, &p.Y.Label.TextStyle.Font, &p.X.Tick.Label.Font, &p.Y.Tick.Label.Font,
	} {
		f.Variant, f.Size = "Sans", 10
	}
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = color.Gray{Y: 230}, color.Gray{Y: 230}
	p.Add(grid)
	return p
}

// colour cycles through Okabe and Ito's palette, which the colour-blind can tell apart.
func colour(i int) color.Color {
	palette := [...]color.RGBA{
		{0, 114, 178, 255}, {230, 159, 0, 255}, {0, 158, 115, 255}, {213, 94, 0, 255}, {204, 121, 167, 255}, {86, 180, 233, 255}, {240, 228, 66, 255},
	}
	return palette[i%len(palette)]
}

func percentAxis(axis *plot.Axis) {
	axis.Min, axis.Max = 0, max(axis.Max, 1)
	axis.Tick.Marker = plot.ConstantTicks{{Value: 0, Label: "0%"}, {Value: 0.25, Label: "25%"}, {Value: 0.5, Label: "50%"}, {Value: 0.75, Label: "75%"}, {Value: 1, Label: "100%"}}
}

// clock gives the unit and the label for a time axis of this length.
func clock(length time.Duration) (unit float64, label string) {
	if length > 96*time.Hour {
		return float64(24 * time.Hour), "day of the log"
	}
	return float64(time.Hour), "hour of the log"
}
