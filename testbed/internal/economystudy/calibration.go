package economystudy

import (
	"math"

	"github.com/gridbroker/gridbroker/testbed/internal/plots"
	"github.com/gridbroker/gridbroker/testbed/internal/study"
	"github.com/gridbroker/gridbroker/testbed/metrics"
)

// chanceBins divide the chances from 0 to 1 evenly.
const chanceBins = 5

// chanceBin counts applications that were told a similar chance. Expected adds up their chances.
type chanceBin struct{ size, expected, inTime float64 }

func binByChance(outcomes []outcome) (bins [chanceBins]chanceBin) {
	for _, o := range outcomes {
		if o.chance != nil {
			bin := &bins[min(int(*o.chance*chanceBins), chanceBins-1)]
			*bin = chanceBin{bin.size + 1, bin.expected + *o.chance, bin.inTime + oneIf(o.inTime())}
		}
	}
	return bins
}

// chanceError is the distance between a bin's mean chance and its share in time, weighted by the bins' sizes.
func (r *result) chanceError() metrics.Figure {
	var distance, size float64
	for _, bin := range binByChance(r.outcomes) {
		distance, size = distance+math.Abs(bin.expected-bin.inTime), size+bin.size
	}
	return metrics.Quotient("chance_error", "Error of the stated chance", metrics.Fraction, distance, size)
}

// calibration draws a line for each configuration, from the applications of all its seeds.
func (f findings) calibration(q question, drawn []configuration) study.Picture {
	var trends []plots.Trend
	for _, c := range drawn {
		var outcomes []outcome
		for _, r := range f.results(c) {
			outcomes = append(outcomes, r.outcomes...)
		}
		trend := plots.Trend{Name: c.name(q)}
		for _, bin := range binByChance(outcomes) {
			if bin.size > 0 {
				trend.Points = append(trend.Points, plots.Estimate{X: bin.expected / bin.size, Y: bin.inTime / bin.size})
			}
		}
		trends = append(trends, trend)
	}
	return study.Picture{Kind: "calibration", Plot: plots.Calibration("How true the chance is, in five bins", "chance stated at submission", "ended in time", trends)}
}
