//go:build linux

package main

import (
	"testing"
	"time"
)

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
