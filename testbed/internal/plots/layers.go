package plots

import (
	"image/color"
	"strconv"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Tone is a colour, named by its meaning.
type Tone int

// The tones, from normal to worst.
const (
	Light   Tone = 5
	Plain   Tone = 0
	Good    Tone = 2
	Pending Tone = 6
	Paused  Tone = 4
	Warning Tone = 1
	Bad     Tone = 3
)

// Key is a line of a legend.
type Key struct {
	Name string
	Tone Tone
}

// Step is a value for each key, which holds from At until the next step.
type Step struct {
	At     time.Duration
	Values []float64
}

// Layers stacks values over time, the first key lowest. Its axis reaches top at least.
func Layers(title, y string, keys []Key, steps []Step, length time.Duration, top float64) Plot {
	p, unit := newTimePlot(title, y, keys, length)
	for layer := len(keys) - 1; layer >= 0; layer-- {
		outline := make(plotter.XYs, len(steps))
		for i, step := range steps {
			outline[i].X = float64(step.At) / unit
			for _, value := range step.Values[:layer+1] {
				outline[i].Y += value
			}
		}
		p.Add(&plotter.Line{XYs: outline, StepStyle: plotter.PostStep, FillColor: colour(int(keys[layer].Tone))})
	}
	p.Y.Min, p.Y.Max = 0, max(p.Y.Max, top)
	p.Y.Tick.Marker = plainTicks(p.Y.Max)
	return Plot{p, flat}
}

// Bar fills the lanes from From up to To for a time, in the tone of a key.
type Bar struct {
	From, To   int
	Start, End time.Duration
	Key        int
}

// Lanes draws what each of the named jobs, nodes or cores does over time. Gaps set the bars apart.
func Lanes(title, y string, keys []Key, all []Bar, length time.Duration, names []string) Plot {
	const mostFlatLanes = 32
	lanes, height := len(names), flat
	if lanes > mostFlatLanes {
		height = tall
	}
	p, unit := newTimePlot(title, y, keys, length)
	p.Add(bars{visible(all, length), keys, unit})
	var ticks plot.ConstantTicks
	for lane := 0; lane < lanes; lane += (lanes + 7) / 8 {
		ticks = append(ticks, plot.Tick{Value: float64(lane) + 0.5, Label: names[lane]})
	}
	p.Y.Min, p.Y.Max, p.Y.Tick.Marker = 0, float64(lanes), ticks
	return Plot{p, height}
}

// visible keeps a picture small when jobs take many short turns. Of many bars, it keeps those that cross the middle
// of a column about a dot wide, and stretches them to whole columns.
func visible(all []Bar, length time.Duration) (kept []Bar) {
	const few, columns = 5000, 1000
	if len(all) <= few {
		return all
	}
	for _, bar := range all {
		if bar.Start, bar.End = bar.Start.Round(length/columns), bar.End.Round(length/columns); bar.Start < bar.End {
			kept = append(kept, bar)
		}
	}
	return kept
}

// newTimePlot leaves room for the legend after the end of the time.
func newTimePlot(title, y string, keys []Key, length time.Duration) (p *plot.Plot, unit float64) {
	unit, label := clock(length)
	p = newPlot(title, label, y)
	end := float64(length) / unit
	p.X.Min, p.X.Max, p.Legend.Top, p.Legend.XOffs = 0, 1.25*end, true, 0
	p.X.Tick.Marker = plainTicks(end)
	for i := len(keys) - 1; i >= 0; i-- {
		p.Legend.Add(keys[i].Name, swatch{colour(int(keys[i].Tone))})
	}
	return p, unit
}

// plainTicks go from zero up to an end above it, with no needless decimals.
func plainTicks(end float64) plot.ConstantTicks {
	ticks := plot.DefaultTicks{}.Ticks(0, end)
	for i, tick := range ticks {
		if !tick.IsMinor() {
			ticks[i].Label = strconv.FormatFloat(tick.Value, 'g', 6, 64)
		}
	}
	return ticks
}

type swatch struct{ color.Color }

func (s swatch) Thumbnail(canvas *draw.Canvas) {
	canvas.SetColor(s.Color)
	canvas.Fill(canvas.Rectangle.Path())
}

type bars struct {
	all  []Bar
	keys []Key
	unit float64
}

func (b bars) Plot(canvas draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&canvas)
	gap := min(0.25, (y(1)-y(0))/8)
	for _, bar := range b.all {
		area := vg.Rectangle{
			Min: vg.Point{X: x(float64(bar.Start) / b.unit), Y: y(float64(bar.From)) + gap},
			Max: vg.Point{X: x(float64(bar.End) / b.unit), Y: y(float64(bar.To)) - gap},
		}
		canvas.SetColor(colour(int(b.keys[bar.Key].Tone)))
		canvas.Fill(area.Path())
	}
}
