//go:build linux

package main

import (
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

var inputGB = flag.Int64("input-gb", 10, "the size of the input in BenchmarkRerunWithALargeInput")

// timedRun runs the user's application into the folder "out".
func timedRun(u *user, app string) (api.Status, time.Duration) {
	began := time.Now()
	run := u.runApp(app)
	_ = run.Wait()
	took := time.Since(began)
	status := decode[api.Status](run)
	if status.State != api.Done {
		u.Fatal(run.output())
	}
	return status, took
}

// BenchmarkRerun runs 100,000 tasks that each leave a file, on two cores, and then runs them again unchanged.
func BenchmarkRerun(b *testing.B) {
	const app = "command: echo {{n}}\nsweep: {n: 1..100000}\n"
	var first, second time.Duration
	for b.Loop() {
		u := newUser(b)
		u.write("grid.yaml", "sites: [{name: here, clusters: [{name: c, cores_per_node: 2}]}]")
		_, took := timedRun(u, app)
		status, tookAgain := timedRun(u, app)
		if status.Spent != 0 || status.Tasks.Reused != status.Tasks.Total {
			b.Fatalf("the status is %+v", status)
		}
		first, second = first+took, second+tookAgain
	}
	b.ReportMetric(float64(second)/float64(first), "x-first-run")
	b.ReportMetric(first.Seconds()/float64(b.N), "s-first")
	b.ReportMetric(second.Seconds()/float64(b.N), "s-rerun")
}

// BenchmarkRerunWithALargeInput runs a task with a large input again, unchanged and then with a second task that
// needs the input too. It fails if the broker or the site gets another copy.
func BenchmarkRerunWithALargeInput(b *testing.B) {
	const app = "command: test -s large\ninputs: [large]\n"
	var first, unchanged, added time.Duration
	for b.Loop() {
		u := newUser(b)
		u.write("grid.yaml", "sites: [{name: here, clusters: [{name: c, cores_per_node: 2}]}]")
		u.write("large", "")
		u.must(os.Truncate(u.path("large"), *inputGB*1e9))
		copies := func() string {
			found := u.startProgram("find", ".local", "-type", "f", "-size", "+500M", "-printf", `%p %i %T@\n`).exits(0)
			return found.stdout.String()
		}
		_, took := timedRun(u, app+"sweep: {n: [1]}\n")
		before := copies()
		_, tookUnchanged := timedRun(u, app+"sweep: {n: [1]}\n")
		_, tookAdded := timedRun(u, app+"sweep: {n: [1, 2]}\n")
		if after := copies(); after != before || !strings.Contains(before, "inputs") {
			b.Fatalf("the copies were\n%sand are\n%s", before, after)
		}
		first, unchanged, added = first+took, unchanged+tookUnchanged, added+tookAdded
	}
	b.ReportMetric(float64(unchanged)/float64(first), "x-first-unchanged")
	b.ReportMetric(float64(added)/float64(first), "x-first-one-added")
	b.ReportMetric(first.Seconds()/float64(b.N), "s-first")
}
