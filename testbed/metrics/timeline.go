package metrics

import (
	"cmp"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/testbed/replay"
)

// period goes from the first submission to the last end.
func period(results []replay.Result) (first, last time.Duration) {
	if len(results) == 0 {
		return 0, 0
	}
	for i := range results {
		last = max(last, results[i].End)
	}
	return results[0].Job.Submit, last
}

// event is the start or the end of the job with this index.
type event struct {
	at  time.Duration
	job int
}

func inOrder(results []replay.Result, when func(*replay.Result) time.Duration) []event {
	events := make([]event, len(results))
	for i := range results {
		events[i] = event{when(&results[i]), i}
	}
	slices.SortFunc(events, func(a, b event) int { return cmp.Compare(a.at, b.at) })
	return events
}

func byStart(results []replay.Result) []event {
	return inOrder(results, func(r *replay.Result) time.Duration { return r.Start })
}

// idleWhileJobsWait gives the core-seconds that were free while the queue was not empty.
func idleWhileJobsWait(results []replay.Result, starts []event, cores int) (idle float64) {
	ends := inOrder(results, func(r *replay.Result) time.Duration { return r.End })
	var now time.Duration
	submitted, started, ended, free := 0, 0, 0, cores
	advance := func(to time.Duration) {
		if submitted > started {
			idle += float64(free) * (to - now).Seconds()
		}
		now = to
	}
	for started < len(starts) {
		switch start, end := starts[started], ends[ended]; {
		case submitted < len(results) && results[submitted].Job.Submit <= min(start.at, end.at):
			advance(results[submitted].Job.Submit)
			submitted++
		case end.at < start.at:
			advance(end.at)
			ended, free = ended+1, free+results[end.job].Job.Cores
		default:
			advance(start.at)
			started, free = started+1, free-results[start.job].Job.Cores
		}
	}
	return idle
}

// Sample is the utilisation of a machine in a step of time.
type Sample struct {
	From        time.Duration
	Utilization float64
}

// UtilizationOverTime cuts the makespan into this many equal steps. The work
// of a job that took turns is spread evenly from its start to its end.
func UtilizationOverTime(results []replay.Result, cores, steps int) []Sample {
	if len(results) == 0 {
		return nil
	}
	first, last := period(results)
	step := float64(last-first) / float64(steps)
	samples := make([]Sample, steps)
	for i := range samples {
		samples[i].From = first + time.Duration(float64(i)*step)
	}
	for i := range results {
		r := &results[i]
		from, to := float64(r.Start-first)/step, float64(r.End-first)/step
		share := float64(r.Job.Cores) / float64(cores) * float64(served(r)) / float64(r.End-r.Start)
		for s := int(from); s < steps && float64(s) < to; s++ {
			samples[s].Utilization += share * (min(to, float64(s+1)) - max(from, float64(s)))
		}
	}
	return samples
}
