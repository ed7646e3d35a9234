package economystudy

import (
	"runtime"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/sites"
)

// BenchmarkWeek is the experiment's middle load for seven days, with a day beside it.
func BenchmarkWeek(b *testing.B) {
	grid, err := sites.LoadGrid("../../../configs/grids/grid5000.yaml")
	if err != nil {
		b.Fatal(err)
	}
	d := Design{
		grid: grid, warmUp: 24 * time.Hour, perHour: 6,
		sweepTasks: bounds[int]{50, 6000}, taskTime: bounds[time.Duration]{time.Minute, 30 * time.Minute},
		parallelRanks: bounds[int]{16, 256}, parallelTime: bounds[time.Duration]{10 * time.Minute, 4 * time.Hour},
	}
	secondsFor := func(days time.Duration) float64 {
		began := time.Now()
		d.arrivals = days * 24 * time.Hour
		if _, err := d.run(usual(ga.GA, 0.6), 1); err != nil {
			b.Fatal(err)
		}
		return time.Since(began).Seconds()
	}
	for b.Loop() {
		day, week := secondsFor(1), secondsFor(7)
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		applications, tasks := d.scenario(1, usualMix).applications, 0
		for _, app := range applications {
			tasks += app.tasks()
		}
		b.ReportMetric(week, "s/week")
		b.ReportMetric(week/day, "week/day")
		b.ReportMetric(float64(memory.Sys)/1e6, "MB")
		b.ReportMetric(float64(len(applications)), "applications")
		b.ReportMetric(float64(tasks), "tasks")
	}
}
