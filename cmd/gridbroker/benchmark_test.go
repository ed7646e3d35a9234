//go:build linux

package main

import (
	"fmt"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

// BenchmarkAgainstXargs runs tasks of `true` on two cores, from the command line to the last result.
func BenchmarkAgainstXargs(b *testing.B) {
	for _, tasks := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(tasks), func(b *testing.B) {
			var ours, theirs time.Duration
			var peakKiB int64
			for b.Loop() {
				u := newUser(b)
				u.workstation = true
				u.write("grid.yaml", "sites: [{name: here, clusters: [{name: c, cores_per_node: 2}]}]")
				began := time.Now()
				u.must(exec.Command("sh", "-c", fmt.Sprintf("seq %d | xargs -P2 -I{} true", tasks)).Run())
				theirs, began = theirs+time.Since(began), time.Now()
				run := u.runApp(fmt.Sprintf("command: [\"true\"]\nsweep: {n: 1..%d}\n", tasks)).exits(0)
				ours += time.Since(began)
				peakKiB = max(peakKiB, run.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
			}
			b.ReportMetric(float64(ours)/float64(theirs), "x-xargs")
			b.ReportMetric(float64(ours.Microseconds())/float64(tasks*b.N), "µs/task")
			b.ReportMetric(float64(peakKiB)/1024, "peak-MiB")
		})
	}
}

// BenchmarkOneEmptyTask times `run` from its start to its exit, beside `status`.
func BenchmarkOneEmptyTask(b *testing.B) {
	u := newUser(b)
	u.run(0, "run", "--", "true")
	var run, status time.Duration
	for b.Loop() {
		began := time.Now()
		u.run(0, "status", "1")
		status, began = status+time.Since(began), time.Now()
		u.run(0, "run", "--", "true")
		run += time.Since(began)
	}
	b.ReportMetric(float64(run.Milliseconds())/float64(b.N), "run-ms")
	b.ReportMetric(float64(run)/float64(status), "x-status")
}
