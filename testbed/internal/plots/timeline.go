package plots

import (
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/gridbroker/gridbroker/testbed/metrics"
	"github.com/gridbroker/gridbroker/testbed/replay"
)

// Utilization draws the use of a machine over the whole of a replay that has jobs.
func Utilization(title string, results []replay.Result, cores int) Plot {
	const steps = 200
	samples := metrics.UtilizationOverTime(results, cores, steps)
	unit, label := clock(samples[steps-1].From - samples[0].From)
	points := make(plotter.XYs, steps)
	for i, sample := range samples {
		points[i] = plotter.XY{X: float64(sample.From) / unit, Y: sample.Utilization}
	}
	p := newPlot(title, label, "utilisation")
	p.Add(&plotter.Line{XYs: points, StepStyle: plotter.PostStep, FillColor: colour(5), LineStyle: draw.LineStyle{Color: colour(0), Width: 0.5}})
	percentAxis(&p.Y)
	return Plot{p, flat}
}

// Gantt draws who held which cores while the first jobs of a replay arrived.
// That period, and the colour of each job, are the same under every policy.
func Gantt(title string, results []replay.Result, cores int) Plot {
	const mostJobs = 300
	from, to := results[0].Job.Submit, time.Duration(0)
	if len(results) > mostJobs && results[mostJobs].Job.Submit > from {
		results, to = results[:mostJobs], results[mostJobs].Job.Submit
	} else {
		results = results[:min(len(results), mostJobs)]
		for _, r := range results {
			to = max(to, r.End)
		}
	}
	unit, label := clock(to - from)
	var held boxes
	for job, r := range results {
		for _, span := range r.Cores {
			if r.Start < to {
				held = append(held, box{job, float64(r.Start) / unit, float64(min(r.End, to)) / unit, span})
			}
		}
	}
	p := newPlot(title, label, "core")
	p.Add(held)
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = float64(from)/unit, float64(to)/unit, 0, float64(cores)
	return Plot{p, flat}
}

type box struct {
	job        int
	start, end float64
	cores      replay.Span
}

type boxes []box

func (all boxes) Plot(canvas draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&canvas)
	for _, b := range all {
		area := vg.Rectangle{Min: vg.Point{X: x(b.start), Y: y(float64(b.cores.From))}, Max: vg.Point{X: x(b.end), Y: y(float64(b.cores.To))}}
		canvas.SetColor(colour(b.job))
		canvas.Fill(area.Path())
	}
}
