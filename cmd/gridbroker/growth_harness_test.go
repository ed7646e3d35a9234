//go:build linux

package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gridbroker/gridbroker/internal/run/localbroker"
	"github.com/gridbroker/gridbroker/units"
)

// usage is what a user's processes took together.
type usage struct {
	cpu time.Duration
	// peak is the most memory that one process held, by its first argument: "run", "serve", "background-broker", "worker".
	peak map[string]units.Bytes
}

// usageOf measures all the user's processes during work, also those that were there before or outlive it.
// It counts every child that the test has waited for, so nothing may run in parallel with it.
func (u *user) usageOf(work func()) usage {
	// A background broker outlives the command that started it. The test adopts it, to learn its CPU time.
	u.must(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	defer unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)
	brokers := map[int]bool{}
	used, before := usage{peak: map[string]units.Bytes{}}, u.cpuSoFar()
	done, watched := make(chan struct{}), make(chan struct{})
	// The peak that wait(2) gives is no use: it covers descendants, and the test's own memory before exec.
	go func() {
		defer close(watched)
		for last := false; !last; {
			select {
			case <-done:
				last = true
			case <-time.After(20 * time.Millisecond):
			}
			for _, p := range u.processes() {
				if len(p.args) > 1 {
					used.peak[p.args[1]] = max(used.peak[p.args[1]], p.peakMemory())
					if p.args[1] == localbroker.Command {
						brokers[p.pid] = true
					}
				}
			}
		}
	}()
	func() {
		defer close(done)
		work()
	}()
	<-watched
	for _, p := range u.processes() {
		delete(brokers, p.pid)
	}
	for pid := range brokers {
		_, _ = syscall.Wait4(pid, nil, 0, nil) // Its command may have been first.
	}
	used.cpu = u.cpuSoFar() - before
	return used
}

// cpuSoFar adds the CPU time of the user's running processes to that of the test's ended children.
func (u *user) cpuSoFar() time.Duration {
	var ended syscall.Rusage
	u.must(syscall.Getrusage(syscall.RUSAGE_CHILDREN, &ended))
	total := time.Duration(ended.Utime.Nano() + ended.Stime.Nano())
	for _, p := range u.processes() {
		total += p.cpu()
	}
	return total
}

// cpu includes the children that the process has waited for.
func (p process) cpu() (total time.Duration) {
	const tick = 10 * time.Millisecond
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.pid))
	// After the name, utime, stime, cutime and cstime are the 12th to the 15th field.
	if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) >= 15 {
		for _, field := range fields[11:15] {
			ticks, _ := strconv.Atoi(field)
			total += time.Duration(ticks) * tick
		}
	}
	return total
}

func (p process) peakMemory() (peak units.Bytes) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, (*int64)(&peak)) // A process that has ended has none.
	return peak * units.KiB
}

// benchmarkGrowth measures work at a size and at ten times that size, each with a new user.
// It fails if the CPU time grows more than 13 times.
func benchmarkGrowth(b *testing.B, size int, measure func(u *user, size int) usage) {
	var small, large time.Duration
	for b.Loop() {
		small += measure(newUser(b), size).cpu
		large += measure(newUser(b), 10*size).cpu
	}
	growth := float64(large) / float64(small)
	b.ReportMetric(small.Seconds()/float64(b.N), "small-cpu-s")
	b.ReportMetric(large.Seconds()/float64(b.N), "large-cpu-s")
	b.ReportMetric(growth, "x-cpu")
	if growth > 13 {
		b.Errorf("ten times the work took %.1f times the CPU: %s, then %s", growth, small, large)
	}
}
