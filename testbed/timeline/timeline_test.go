package timeline

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/testbed/internal/elastic"
	"github.com/gridbroker/gridbroker/testbed/workload"
	"github.com/gridbroker/gridbroker/units"
)

func TestPhasesTakeTimeAndDifferFromTheLast(t *testing.T) {
	const s = time.Second
	line := &Timeline{Nodes: []int{1, 1}, Bandwidth: []units.Bandwidth{7}, Results: []elastic.Result{
		{Job: workload.Job{Cores: 1, Run: 8 * s, Request: 8 * s}, End: 1000 * s, Cores: []elastic.Span{{From: 1, To: 2}}},
	}}
	for _, change := range []struct {
		at   time.Duration
		pace float64
	}{{0, 0.5}, {s, 0.8}, {2*s + 1, 1}, {3 * s, 0}, {995 * s, 1}, {995 * s, 0.5}} {
		line.SetPace(change.at, 0, change.pace)
	}
	var got []string
	for now := range line.Instants() {
		got = append(got, fmt.Sprint(now))
	}
	// Each has its time, its phases, the cores that are freed, and the demands.
	want := []string{
		"{0s [{0 slowed 2.000000001s [1]}] [] [{1 7 B/s}]}",
		"{2.000000001s [{0 running 3s [1]}] [] []}",
		"{3s [{0 stopped 16m35s []}] [1] [{1 0 B/s}]}",
		"{16m35s [{0 slowed 16m40s [1]}] [] [{1 7 B/s}]}",
		"{16m40s [{0 idle 16m40s []}] [1] [{1 0 B/s}]}",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
