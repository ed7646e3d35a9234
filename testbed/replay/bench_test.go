//go:build unix

package replay

import (
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/testbed/workload"
)

// cpuTime is what the process has used, on all its threads.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkLog includes the parsing.
func BenchmarkLog(b *testing.B) {
	for _, log := range []string{kth, "CTC-SP2-1996-3.1-cln.swf.gz", "SDSC-SP2-1998-4.2-cln.swf.gz", "SDSC-BLUE-2000-4.2-cln.swf.gz"} {
		for _, policy := range []oar.Policy{oar.FCFS, oar.EASY, oar.Conservative, oar.MPFS, oar.Gang} {
			b.Run(log+"/"+string(policy), func(b *testing.B) {
				var results []Result
				before := cpuTime(b)
				for b.Loop() {
					results = mustRun(b, loadLog(b, log), Options{Policy: policy})
				}
				b.ReportMetric((cpuTime(b)-before).Seconds()/float64(b.N), "cpu-s")
				b.ReportMetric(meanTurnaround(results), "turnaround-s")
			})
		}
	}
}

// BenchmarkMillion sets a million generated jobs beside 100,000. Its memory is
// all that the process has ever taken from the system.
func BenchmarkMillion(b *testing.B) {
	for _, policy := range []oar.Policy{oar.FCFS, oar.EASY, oar.Conservative} {
		b.Run(string(policy), func(b *testing.B) {
			perJob := func(jobs int) float64 {
				w, err := workload.Generate(workload.Model{Cores: 256, Jobs: jobs, Load: 0.7, Seed: 1})
				if err != nil {
					b.Fatal(err)
				}
				runtime.GC()
				before := cpuTime(b)
				mustRun(b, w, Options{Policy: policy})
				return (cpuTime(b) - before).Seconds() / float64(jobs)
			}
			for b.Loop() {
				small, large := perJob(100_000), perJob(1_000_000)
				var memory runtime.MemStats
				runtime.ReadMemStats(&memory)
				b.ReportMetric(large*1e6, "cpu-µs/job")
				b.ReportMetric(large/small, "x-100k")
				b.ReportMetric(float64(memory.Sys)/1e6, "peak-MB")
			}
		})
	}
}
