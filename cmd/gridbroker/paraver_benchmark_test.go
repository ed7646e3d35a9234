//go:build linux

package main

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// BenchmarkParaverMillion replays a million jobs with a trace and without. It needs 6 GB of disk.
func BenchmarkParaverMillion(b *testing.B) {
	for _, policy := range []string{"easy", "gang"} {
		b.Run(policy, func(b *testing.B) {
			u := newUser(b)
			log, trace := filepath.Join(b.TempDir(), "log.swf"), filepath.Join(b.TempDir(), "t.prv")
			u.run(0, "sim", "generate", "--cores", "64", "--jobs", "1000000", "--out", log)
			replay := func(flags ...string) (peakMiB, cpuSeconds float64) {
				c := u.start(append([]string{"sim", "replay", log, "--policy", policy}, flags...)...)
				c.extraPatience = 3 * patience
				ended := c.exits(0).ProcessState
				return float64(ended.SysUsage().(*syscall.Rusage).Maxrss) / 1024, (ended.UserTime() + ended.SystemTime()).Seconds()
			}
			for b.Loop() {
				plainPeak, plainCPU := replay()
				peak, cpu := replay("--paraver", trace)
				written, err := os.Stat(trace)
				u.must(err)
				b.ReportMetric(plainPeak, "plain-MiB")
				b.ReportMetric(peak, "traced-MiB")
				b.ReportMetric(peak/plainPeak, "x-memory")
				b.ReportMetric(plainCPU, "plain-cpu-s")
				b.ReportMetric(cpu, "traced-cpu-s")
				b.ReportMetric(float64(written.Size())/1e9, "trace-GB")
			}
		})
	}
}
