package economystudy

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/sites"
)

func TestAGreedyAccountCostsTheOthersFewDeadlines(t *testing.T) {
	t.Parallel()
	grid, err := sites.LoadGrid("../../../configs/grids/grid5000.yaml")
	if err != nil {
		t.Fatal(err)
	}
	grid.Sites = grid.Sites[3:4]
	d := Design{
		grid: grid, warmUp: 12 * time.Hour, arrivals: 2 * time.Hour, perHour: 8, studyLoad: 0.6,
		sweepTasks: bounds[int]{20, 80}, taskTime: bounds[time.Duration]{time.Minute, 20 * time.Minute},
		parallelRanks: bounds[int]{4, 16}, parallelTime: bounds[time.Duration]{10 * time.Minute, time.Hour},
	}
	var runs []*result
	for _, c := range d.configurations(greedyStudy) {
		r, err := d.run(c, 7)
		if err != nil {
			t.Fatal(err)
		}
		runs = append(runs, r)
	}
	alone, beside := runs[0], runs[1]
	t.Logf("of %d applications, %v are in time alone and %v beside the greedy account", len(alone.outcomes), alone.count(outcome.inTime), beside.count(outcome.inTime))
	if alone.count(outcome.inTime)-beside.count(outcome.inTime) > 0.1*float64(len(alone.outcomes)) {
		t.Error("want a fall of at most a tenth, as one application counts for much in so short a run")
	}
	if beside.greedyHours < beside.billedHours {
		t.Errorf("the greedy account got only %.0f core-hours, and the others %.0f", beside.greedyHours, beside.billedHours)
	}
}
