package metrics

import (
	"math"
	"time"

	"github.com/gridbroker/gridbroker/testbed/replay"
	"github.com/gridbroker/gridbroker/testbed/workload"
	"github.com/gridbroker/gridbroker/units"
)

// Options describe what a log does not tell of its machine.
type Options struct {
	// CoresPerNode groups the cores, by their numbers, into nodes that hang on one switch. Zero is 1.
	CoresPerNode int
	// Price is for a core-hour. Nil is one credit.
	Price *units.Credits
}

// Measure gives every metric of the replay of w.
func Measure(w workload.Workload, results []replay.Result, options Options) Summary {
	var t totals
	for i := range results {
		t.add(&results[i])
	}
	dropped := 0
	for _, count := range w.Dropped {
		dropped += count
	}
	price := units.Credit
	if options.Price != nil {
		price = *options.Price
	}
	first, last := period(results)
	jobs, makespan, ran := float64(len(results)), (last - first).Seconds(), len(results) > 0
	capacity := float64(w.Cores) * makespan
	starts := byStart(results)
	nodes := useOfNodes(results, starts, w.Cores, max(options.CoresPerNode, 1))
	lost, contention := ratio(idleWhileJobsWait(results, starts, w.Cores), capacity), nodes.contention()
	if t.timeShared { // The results do not say when each job had its turns.
		lost, contention = nil, nil
	}
	return Summary{
		{"jobs", "Jobs", Count, &jobs},
		{"dropped", "Dropped", Count, new(float64(dropped))},
		{"killed", "Killed at their request", Count, &t.killed},
		{"mean_wait", "Mean wait", Seconds, ratio(t.wait, jobs)},
		{"max_wait", "Longest wait", Seconds, knownIf(ran, t.longestWait)},
		{"mean_turnaround", "Mean turnaround", Seconds, ratio(t.turnaround, jobs)},
		{"geomean_turnaround", "Geometric mean turnaround", Seconds, knownIf(ran, math.Exp(t.logTurnaround/jobs))},
		{"mean_slowdown", "Mean slowdown", Number, ratio(t.slowdown, jobs)},
		{"mean_bounded_slowdown_10", "Mean bounded slowdown, 10 s", Number, ratio(t.bounded10.plain, jobs)},
		{"mean_bounded_slowdown_100", "Mean bounded slowdown, 100 s", Number, ratio(t.bounded100.plain, jobs)},
		{"mean_floored_slowdown_10", "Mean floored slowdown, 10 s", Number, ratio(t.bounded10.floored, jobs)},
		{"mean_floored_slowdown_100", "Mean floored slowdown, 100 s", Number, ratio(t.bounded100.floored, jobs)},
		{"fairness", "Fairness of slowdown", Fraction, ratio(t.slowdown*t.slowdown, jobs*t.squaredSlowdown)},
		{"mean_run_over_request", "Mean run over request", Fraction, ratio(t.runOverRequest, jobs)},
		{"makespan", "Makespan", Seconds, knownIf(ran, makespan)},
		{"throughput", "Jobs an hour", Number, ratio(jobs*time.Hour.Seconds(), makespan)},
		{"utilization", "Utilisation", Fraction, ratio(t.work, capacity)},
		{"useful_utilization", "Useful utilisation", Fraction, ratio(t.usefulWork, capacity)},
		{"lost_capacity", "Capacity lost while jobs waited", Fraction, lost},
		{"load_balance", "Balance of load over nodes", Fraction, nodes.balance()},
		{"memory_per_core", "Memory for a busy core", Bytes, ratio(t.memory, t.workOfKnownMemory)},
		{"mean_spread", "Mean spread of a job, in hops", Number, ratio(nodes.spread, nodes.parallelJobs)},
		{"link_contention", "Jobs on a busy link", Number, contention},
		{"revenue", "Revenue", Credits, new(price.Float() * t.work / time.Hour.Seconds())},
	}
}

// totals are sums over jobs: times in seconds, and work in core-seconds.
type totals struct {
	wait, longestWait, turnaround, logTurnaround float64
	slowdown, squaredSlowdown                    float64
	bounded10, bounded100                        boundedSlowdown
	killed, runOverRequest                       float64
	work, usefulWork                             float64
	memory, workOfKnownMemory                    float64
	// timeShared says that some job was stopped between its start and its end.
	timeShared bool
}

func (t *totals) add(r *replay.Result) {
	wait, turnaround, run := (r.Start - r.Job.Submit).Seconds(), (r.End - r.Job.Submit).Seconds(), served(r).Seconds()
	t.wait += wait
	t.longestWait = max(t.longestWait, wait)
	t.turnaround += turnaround
	t.logTurnaround += math.Log(turnaround)

	slowdown := turnaround / run
	t.slowdown += slowdown
	t.squaredSlowdown += slowdown * slowdown
	t.bounded10.add(turnaround / max(run, 10))
	t.bounded100.add(turnaround / max(run, 100))
	t.runOverRequest += run / r.Job.Request.Seconds()

	work := run * float64(r.Job.Cores)
	t.work += work
	if r.Killed {
		t.killed++
	} else {
		t.usefulWork += work
	}
	if r.Job.Memory > 0 {
		t.memory += work * float64(r.Job.Memory)
		t.workOfKnownMemory += work
	}
	t.timeShared = t.timeShared || r.End-r.Start > served(r)
}

type boundedSlowdown struct{ plain, floored float64 }

func (b *boundedSlowdown) add(slowdown float64) {
	b.plain += slowdown
	b.floored += max(slowdown, 1)
}

// served is how long a job ran, which leaves out the time that it was stopped.
func served(r *replay.Result) time.Duration {
	if r.Killed {
		return r.Job.Request
	}
	return min(r.Job.Run, r.End-r.Start)
}
