package economystudy

import (
	"syscall"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/sites"
)

// middleLoad is the experiment's design, with arrivals for so many days.
func middleLoad(b *testing.B, days time.Duration) *Design {
	grid, err := sites.LoadGrid("../../../configs/grids/grid5000.yaml")
	if err != nil {
		b.Fatal(err)
	}
	return &Design{
		grid: grid, warmUp: 24 * time.Hour, arrivals: days * 24 * time.Hour, perHour: 6,
		sweepTasks: bounds[int]{50, 6000}, taskTime: bounds[time.Duration]{time.Minute, 30 * time.Minute},
		parallelRanks: bounds[int]{16, 256}, parallelTime: bounds[time.Duration]{10 * time.Minute, 4 * time.Hour},
	}
}

// timeRun gives the CPU time of one run at a load of 0.6, and how many leases it bought.
func timeRun(b *testing.B, d *Design) (cpu time.Duration, leases int) {
	used := func() time.Duration {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := used()
	r, err := d.run(usual(ga.GA, 0.6), 1)
	if err != nil {
		b.Fatal(err)
	}
	return used() - before, r.leases
}

// BenchmarkDay is the experiment's middle load for one day. This file can be copied into the release, for a baseline.
func BenchmarkDay(b *testing.B) {
	for b.Loop() {
		cpu, leases := timeRun(b, middleLoad(b, 1))
		b.ReportMetric(cpu.Seconds(), "cpu-s/day")
		b.ReportMetric(float64(leases), "leases")
	}
}
