package paravertest

import (
	"math"
	"time"

	"github.com/gridbroker/gridbroker/testbed/internal/elastic"
	"github.com/gridbroker/gridbroker/testbed/metrics"
)

// TimeIn adds up, for each job, the time that an application's rows spend in each state.
func (tr *Trace) TimeIn(application string) map[string]map[string]time.Duration {
	sums := map[string]map[string]time.Duration{}
	for _, row := range tr.Rows[application] {
		for _, state := range row.States {
			if sums[state.Job] == nil {
				sums[state.Job] = map[string]time.Duration{}
			}
			sums[state.Job][state.Name] += state.End - state.Begin
		}
	}
	return sums
}

// Check fails the test unless the trace gives each job's own wait, runtime and end, and the schedule's utilisation.
func (tr *Trace) Check(results []elastic.Result, summary metrics.Summary) {
	tr.t.Helper()
	jobs, cores := tr.TimeIn("Jobs"), tr.TimeIn("Cores")
	submitted := map[string]time.Duration{}
	for _, row := range tr.Rows["Jobs"] {
		for _, event := range row.Events {
			submitted[event.Label] = event.At
		}
	}
	for _, r := range results {
		name, run := "job "+r.Job.ID, r.Job.Run
		killed, unused := time.Duration(0), max(r.Job.Request-r.Job.Run, 0)
		if r.Killed {
			run, killed = r.Job.Request, r.Job.Run-r.Job.Request
		}
		in, width := jobs[name], time.Duration(r.Job.Cores)
		got := [...]time.Duration{submitted[name], in["Waiting"], in["Running"] + in["Slowed"], in["Stopped"], in["Killed"], in["Unused request"]}
		if want := [...]time.Duration{r.Job.Submit, r.Start - r.Job.Submit, run, r.End - r.Start - run, killed, unused}; got != want {
			tr.t.Fatalf("%s: its submission, wait, run, stops, lost time and unused time are %v, want %v", name, got, want)
		}
		if on := cores[name]; on["Running"] != width*in["Running"] || on["Slowed"] != width*in["Slowed"] {
			tr.t.Fatalf("%s has %d cores and the times %v, but its cores have %v", name, width, in, on)
		}
	}
	if len(jobs) != len(results) {
		tr.t.Fatalf("the trace has %d jobs, want %d", len(jobs), len(results))
	}
	for _, figure := range summary {
		if figure.Key == "utilization" && math.Abs(tr.utilization()-*figure.Value) < 1e-9 {
			return
		}
	}
	tr.t.Fatalf("the utilisation is %v, but the figures are %v", tr.utilization(), summary)
}

// utilization counts from the first submission to the last use of a core. It also checks that a core names no job while it is idle.
func (tr *Trace) utilization() float64 {
	var busy float64
	var last time.Duration
	for _, row := range tr.Rows["Cores"] {
		var used, named time.Duration
		for _, state := range row.States {
			used, last = used+state.End-state.Begin, max(last, state.End)
		}
		for i, event := range row.Events {
			if i > 0 && row.Events[i-1].Value != 0 {
				named += event.At - row.Events[i-1].At
			}
		}
		if named != used {
			tr.t.Fatalf("%s is in use for %v, but names a job for %v", row.Name, used, named)
		}
		busy += used.Seconds()
	}
	return busy / float64(len(tr.Rows["Cores"])) / (last - tr.Rows["Jobs"][0].States[0].Begin).Seconds()
}
