package economystudy

import (
	"runtime"
	"testing"
)

// BenchmarkWeek is the experiment's middle load for seven days. Its memory is all that the process has taken from the system.
func BenchmarkWeek(b *testing.B) {
	for b.Loop() {
		d := middleLoad(b, 7)
		cpu, leases := timeRun(b, d)
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		applications, tasks := d.scenario(1, usualMix).applications, 0
		for _, app := range applications {
			tasks += app.tasks()
		}
		b.ReportMetric(cpu.Seconds(), "cpu-s/week")
		b.ReportMetric(float64(memory.Sys)/1e6, "MB")
		b.ReportMetric(float64(len(applications)), "applications")
		b.ReportMetric(float64(tasks), "tasks")
		b.ReportMetric(float64(leases), "leases")
	}
}
