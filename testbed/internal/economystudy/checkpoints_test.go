package economystudy

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/sites"
)

func TestCheckpointsCutTheWasteToUnderAFifth(t *testing.T) {
	t.Parallel()
	grid, err := sites.LoadGrid("../../../configs/grids/grid5000.yaml")
	if err != nil {
		t.Fatal(err)
	}
	grid.Sites = grid.Sites[:3]
	d := Design{grid: grid, warmUp: 24 * time.Hour, arrivals: 6 * time.Hour, perHour: 6, studyLoad: 0.6}
	var wasted []float64
	for _, c := range d.configurations(checkpointsStudy) {
		r, err := d.run(c, 7)
		if err != nil {
			t.Fatal(err)
		}
		if c.checkpoints && r.count(outcome.done) < float64(len(r.outcomes)) {
			t.Errorf("only %v of %d applications are done", r.count(outcome.done), len(r.outcomes))
		}
		wasted = append(wasted, r.billedHours-r.usefulHours)
	}
	t.Logf("%.0f core-hours are wasted with checkpoints, and %.0f without", wasted[0], wasted[1])
	if wasted[0] <= 0 || wasted[0] > wasted[1]/5 {
		t.Error("want under a fifth")
	}
}
