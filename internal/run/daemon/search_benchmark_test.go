package daemon

import (
	"flag"
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/poll"
	"github.com/gridbroker/gridbroker/internal/broker/store/mysqltest"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

var searchedTasks = flag.Int("searched-tasks", 1_000_000, "the size of BenchmarkSearch, in whole thousands")

// BenchmarkSearch times the dashboard's list of an application whose tasks have all run, and of which three have failed.
// The first search of each kind is timed apart, as it may have to read the store. Another user asks for a status meanwhile.
func BenchmarkSearch(b *testing.B) {
	tasks := *searchedTasks
	grid := api.Sweep{Product: []api.Axis{
		{Name: "sample", Range: &api.Range{From: 1, Step: 1, Count: tasks / 4}},
		{Name: "tissue", Values: []string{"Liver", "Kidney"}}, {Name: "alpha", Values: []string{"0.25", "0.5"}},
	}}
	table := api.Sweep{Columns: []string{"sample", "tissue", "alpha", "file"}}
	for row := range tasks {
		table.Rows = append(table.Rows, []string{
			fmt.Sprint(row/4 + 1), []string{"Liver", "Kidney"}[row/2%2], fmt.Sprint(float64(row*7919%10007) / 10007), fmt.Sprintf("reads/S%07d.fastq", row),
		})
	}
	b.Run("sqlite/grid", func(b *testing.B) { measureSearches(b, "", grid) })
	b.Run("sqlite/table", func(b *testing.B) { measureSearches(b, "", table) })
	b.Run("mysql/table", func(b *testing.B) { measureSearches(b, mysqltest.Database(b), table) })
}

// cpuTime is that of the whole process. Unlike the clock, it says little of what else the machine does.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func measureSearches(b *testing.B, db string, parameters api.Sweep) {
	tasks := *searchedTasks
	broker := start(b, db)
	user, other := broker.member("lab"), broker.member("other")
	stops := broker.startAgentsThatEnd(agents, func(task wire.Task) wire.Event {
		if task.Index%(tasks/3) == 0 {
			return wire.Event{Kind: wire.EventFailed, ExitCode: 1, Reason: "exit code 1"}
		}
		return scored(task)
	})
	submission := sweepOf(tasks)
	submission.Application.Sweep, submission.Application.MaxFailures = parameters, new(tasks)
	ask[api.Status](broker, user, "POST /v1/applications", submission)
	ask[api.Status](broker, other, "POST /v1/applications", sweepOf(1))
	for !ask[api.Status](broker, user, "GET /v1/applications/1", nil).AtRest() {
		time.Sleep(100 * time.Millisecond)
	}
	for _, stop := range stops {
		stop()
	}
	load := broker.logInToPages(user)
	timePage := func(query string) time.Duration {
		began := time.Now()
		load("/applications/1/tasks?" + query)
		return time.Since(began)
	}
	for _, c := range [][2]string{
		{"all", ""}, {"rare-hit", fmt.Sprint("q=", tasks/4-1)}, {"no-hit", "q=spleen"}, {"most-hit", "q=e"}, {"two-words", "q=liver+77"},
		{"name=value", "q=sample%3D77"}, {"failed", "state=failed"}, {"cause", "cause=exit+code+1"}, {"done-and-text", "state=done&q=liver"},
		{"by-parameter", "sort=-alpha"}, {"site", "site=site-7"}, {"by-runtime", "sort=-runtime"}, {"by-result", "sort=result.score"},
		{"by-result-middle", fmt.Sprint("sort=result.score&after=", tasks/2)},
	} {
		var longestWait time.Duration
		before := cpuTime(b)
		timed := make(chan time.Duration, 1)
		go func() { timed <- timePage(c[1]) }()
		poll.Until(b, "the first search", 50*time.Millisecond, func() bool {
			_, wait := broker.timeStatus(other, "2")
			longestWait = max(longestWait, wait)
			return len(timed) > 0
		})
		first, firstCPU := <-timed, cpuTime(b)-before
		b.Run(c[0], func(b *testing.B) {
			var times, cpu, unfiltered []time.Duration
			for b.Loop() {
				before := cpuTime(b)
				times = append(times, timePage(c[1]))
				cpu, unfiltered = append(cpu, cpuTime(b)-before), append(unfiltered, timePage(""))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(milliseconds(first), "first-ms")
			b.ReportMetric(milliseconds(median(times)), "median-ms")
			b.ReportMetric(milliseconds(firstCPU), "first-cpu-ms")
			b.ReportMetric(milliseconds(median(cpu)), "median-cpu-ms")
			b.ReportMetric(float64(median(times))/float64(median(unfiltered)), "x-unfiltered")
			b.ReportMetric(milliseconds(longestWait), "other-user-ms")
		})
	}
}
