package worker_test

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

// BenchmarkShortTasks runs `true` on 2 slots, side by side with xargs. The
// worker's time includes its start, and the reading of its journal by this process.
func BenchmarkShortTasks(b *testing.B) {
	for _, tasks := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(tasks), func(b *testing.B) {
			var worker, xargs, workerCPU, xargsCPU time.Duration
			var peak units.Bytes
			for b.Loop() {
				began, baseline := time.Now(), exec.Command("sh", "-c", fmt.Sprintf("seq %d | xargs -P2 -I{} true", tasks))
				if err := baseline.Run(); err != nil {
					b.Fatal(err)
				}
				xargs, xargsCPU = xargs+time.Since(began), xargsCPU+cpuTime(baseline.ProcessState)
				began = time.Now()
				job := runShortTasks(b, tasks)
				worker, workerCPU, peak = worker+time.Since(began), workerCPU+cpuTime(job), max(peak, peakMemory(job))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(worker.Microseconds())/float64(b.N*tasks), "µs/task")
			b.ReportMetric(float64(xargs.Microseconds())/float64(b.N*tasks), "xargs-µs/task")
			b.ReportMetric(float64(worker)/float64(xargs), "x-xargs")
			b.ReportMetric(float64(workerCPU)/float64(xargsCPU), "x-xargs-cpu")
			b.ReportMetric(float64(peak)/float64(units.MiB), "peak-MiB")
		})
	}
}

// runShortTasks keeps a small stock in the feed, as an agent does.
func runShortTasks(b *testing.B, tasks int) *os.ProcessState {
	const stock = 1000
	l := newLease(b, words("true"))
	l.contract.Terms.Slots = 2
	l.start()
	deadline := time.Now().Add(time.Hour)
	for done := 0; done < tasks; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("only %d of %d tasks ended in an hour", done, tasks)
		}
		l.feedTasks(min(done+stock, tasks) - int(l.folder.Fed().Ticket))
		journal, err := l.folder.ReadJournal(2 * stock)
		l.must(err)
		if journal.End != nil {
			b.Fatalf("the lease ended as %+v", *journal.End)
		}
		for _, event := range journal.Events {
			if event.Kind == wire.EventSucceeded {
				done++
			} else if event.Kind != wire.EventStarted {
				b.Fatalf("got %+v", event)
			}
		}
	}
	l.must(l.folder.Feed(record.Feed{Stop: true}))
	l.expectEnd(wire.EndStopped, "")
	return l.job.ProcessState
}

func cpuTime(job *os.ProcessState) time.Duration { return job.UserTime() + job.SystemTime() }

// peakMemory is that of the job's largest process.
func peakMemory(job *os.ProcessState) units.Bytes {
	peak := units.Bytes(job.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "linux" {
		return peak * units.KiB
	}
	return peak
}
