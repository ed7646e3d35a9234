package economystudy

import (
	"cmp"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/testbed/metrics"
)

// The terms of the long mix. Its limits are loose, so that all its tasks end, and their waste can be compared.
const (
	// longEvery is how many of the usual arrivals there are for each of the mix.
	longEvery    = 6
	longDeadline = 5 * 24 * time.Hour
	longSlack    = 20
	// saveTime is how long a task takes to save, and again to load what it saved.
	saveTime = 5 * time.Second
)

// longWork is a sweep of tasks that take hours.
func (g generator) longWork(arrival time.Duration) application {
	tasks, times := bounds[int]{4, 16}, bounds[time.Duration]{4 * time.Hour, 24 * time.Hour}
	app := application{kind: sweep, arrival: arrival, deadline: longDeadline, stages: []stage{g.stage(tasks.draw(g.random), times)}}
	app.leastCost = g.grid.leastCost(app)
	app.budget = scale(app.leastCost, longSlack)
	return app
}

// usefulCoreHours is the core time that went into an application's results. For a task that ran in parts
// those are the attempts from whose checkpoints it went on, less the time that they took to save and to load.
func (sim *simulation) usefulCoreHours(id core.ApplicationID, leases []*core.Lease) (sum float64) {
	savedBy := map[string]core.Attempt{}
	for _, attempt := range sim.Broker.Attempts(id) {
		if attempt.Checkpoint.Checksum != "" {
			savedBy[attempt.Checkpoint.Checksum] = attempt
		}
		for part, counts := attempt, attempt.Outcome == core.Succeeded; counts; part, counts = savedBy[part.From.Checksum] {
			at, _ := slices.BinarySearchFunc(leases, part.Lease, func(l *core.Lease, id market.LeaseID) int { return cmp.Compare(l.ID, id) })
			l, worked := leases[at], part.Runtime
			for _, checksum := range []string{part.From.Checksum, part.Checkpoint.Checksum} {
				if checksum != "" {
					worked -= saveTime
				}
			}
			sum += worked.Hours() * l.BilledCores / float64(l.Slots)
		}
	}
	return sum
}

// wasteFigures gives the core time of the leases that went into no result. plain is the same run without checkpoints, or nil.
func (r *result) wasteFigures(plain *result) metrics.Summary {
	var without float64
	if plain != nil {
		without = plain.billedHours - plain.usefulHours
	}
	return metrics.Summary{
		count("wasted_core_hours", "Wasted core-hours", r.billedHours-r.usefulHours),
		metrics.Quotient("waste_against_plain", "Waste, of that without checkpoints", metrics.Fraction, r.billedHours-r.usefulHours, without),
	}
}
