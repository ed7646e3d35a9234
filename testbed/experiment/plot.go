package experiment

import (
	"errors"

	"github.com/gridbroker/gridbroker/testbed/internal/plots"
	"github.com/gridbroker/gridbroker/testbed/metrics"
)

// PlotComparison draws, as a report does, the relative performance of the
// schedules named a and b. The format is "svg" or "png".
func PlotComparison(c metrics.Comparison, a, b, format string) ([]byte, error) {
	if c.Jobs() == 0 {
		return nil, errors.New("there is no job to draw")
	}
	return plots.RelativePerformance(c, a, b).Image(format)
}
