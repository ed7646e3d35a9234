package economystudy

import (
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/testbed/metrics"
)

// A short run of the experiment keeps a change from losing what the full one shows.
// Its sweeps are small, which is quick but leaves less to learn from, so its floors lie under the published figures.
func TestAShortEconomyStaysAboveItsFloors(t *testing.T) {
	grid, err := sites.LoadGrid("../../../configs/grids/grid5000.yaml")
	if err != nil {
		t.Fatal(err)
	}
	d := Design{
		grid: grid, warmUp: 24 * time.Hour, arrivals: 12 * time.Hour, perHour: 6, studyLoad: 0.6,
		sweepTasks: bounds[int]{50, 400}, taskTime: bounds[time.Duration]{time.Minute, 30 * time.Minute},
		parallelRanks: bounds[int]{16, 256}, parallelTime: bounds[time.Duration]{10 * time.Minute, 4 * time.Hour},
	}
	hard := usual(ga.GA, d.studyLoad)
	hard.mix = hardMix
	for c, floors := range map[configuration]map[string]struct{ least, most float64 }{
		usual(ga.GA, d.studyLoad): {
			"feasible_in_time_share": {0.85, 1}, "admitted_share": {0.65, 1}, "admitted_in_time_share": {0.92, 1}, "feasible_refused_share": {0, 0.02},
			"useful_share": {0.87, 1}, "chance_error": {0, 0.15}, "over_budget": {0, 0},
		},
		hard: {"feasible_in_time_share": {0.74, 1}, "feasible_refused_share": {0, 0.05}, "infeasible_spent_share": {0, 0.1}, "over_budget": {0, 0}},
	} {
		t.Run(string(c.mix), func(t *testing.T) {
			t.Parallel()
			r, err := d.run(c, 7)
			if err != nil {
				t.Fatal(err)
			}
			figures := r.figures(nil, nil)
			for key, want := range floors {
				got := *figures[slices.IndexFunc(figures, func(f metrics.Figure) bool { return f.Key == key })].Value
				t.Logf("%s is %.3f", key, got)
				if got < want.least || got > want.most {
					t.Errorf("want %s from %v to %v", key, want.least, want.most)
				}
			}
		})
	}
}
