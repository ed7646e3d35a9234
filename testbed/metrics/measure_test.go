package metrics

import (
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/gridbroker/gridbroker/testbed/replay"
	"github.com/gridbroker/gridbroker/testbed/workload"
	"github.com/gridbroker/gridbroker/units"
)

// ran gives the result of a job on the cores from..to. Times are in seconds.
func ran(submit, start, run, request time.Duration, from, to int) replay.Result {
	return replay.Result{
		Job:   workload.Job{Submit: submit * time.Second, Run: run * time.Second, Request: request * time.Second, Cores: to - from},
		Start: start * time.Second, End: (start + min(run, request)) * time.Second, Killed: run > request, Cores: []replay.Span{{From: from, To: to}},
	}
}

func wantFigures(t rapid.TB, summary Summary, want map[string]float64) {
	t.Helper()
	for key, value := range want {
		if got := valueOf(summary, key); got == nil {
			t.Errorf("%s is unknown, want %v", key, value)
		} else if !(math.Abs(*got-value) <= 1e-9*max(value, 1)) {
			t.Errorf("%s is %v, want %v", key, *got, value)
		}
	}
}

func TestEveryMetricOfASmallSchedule(t *testing.T) {
	// Three nodes of two cores. The first two jobs share the middle one; the third waits for all six, and is killed.
	results := []replay.Result{ran(100, 100, 200, 400, 0, 3), ran(100, 100, 5, 5, 3, 5), ran(200, 300, 90, 50, 0, 6)}
	results[0].Job.Memory = units.MiB
	w := workload.Workload{Cores: 6, Dropped: map[string]int{"a": 2, "b": 1}}
	summary := Measure(w, results, Options{CoresPerNode: 2, Price: new(36 * units.Credit)})
	want := map[string]float64{
		"jobs": 3, "dropped": 3, "killed": 1, "mean_wait": 100.0 / 3, "max_wait": 100,
		"mean_turnaround": 355.0 / 3, "geomean_turnaround": math.Cbrt(200 * 5 * 150), "mean_slowdown": 5.0 / 3,
		"mean_bounded_slowdown_10": 4.5 / 3, "mean_bounded_slowdown_100": 2.55 / 3,
		"mean_floored_slowdown_10": 5.0 / 3, "mean_floored_slowdown_100": 3.5 / 3,
		"fairness": 25.0 / 33, "mean_run_over_request": 2.5 / 3, "makespan": 250, "throughput": 43.2,
		"utilization": 910.0 / 1500, "useful_utilization": 610.0 / 1500, "lost_capacity": 300.0 / 1500,
		"load_balance": 910.0 / 3 / 500, "memory_per_core": 1 << 20, "mean_spread": (4.0/3 + 2 + 1.6) / 3,
		"link_contention": 560.0 / 555, "revenue": 9.1,
	}
	wantFigures(t, summary, want)
	if len(want) != len(summary) {
		t.Errorf("%d of %d metrics are checked", len(want), len(summary))
	}
}

func TestNoJobGivesNoMeans(t *testing.T) {
	for _, figure := range Measure(workload.Workload{Cores: 4}, nil, Options{}) {
		if isSum := figure.Unit == Count || figure.Unit == Credits; isSum != (figure.Value != nil) || isSum && *figure.Value != 0 {
			t.Errorf("%s is %s", figure.Key, figure)
		}
	}
}

func TestStoppedTimeIsNeitherWorkNorRevenue(t *testing.T) {
	results := []replay.Result{ran(0, 0, 1800, 3600, 0, 2), ran(0, 600, 1800, 3600, 0, 2)}
	results[0].End, results[1].End = 3000*time.Second, 3600*time.Second
	summary := Measure(workload.Workload{Cores: 2}, results, Options{})
	wantFigures(t, summary, map[string]float64{"utilization": 1, "revenue": 2})
	for _, key := range []string{"lost_capacity", "link_contention", "memory_per_core"} {
		if value := valueOf(summary, key); value != nil {
			t.Errorf("%s is made up as %v", key, *value)
		}
	}
}

func TestSweepsAgreeWithCountingEachSecond(t *testing.T) {
	const cores = 7
	rapid.Check(t, func(t *rapid.T) {
		draw := func(least, most int) int { return rapid.IntRange(least, most).Draw(t, "") }
		var results []replay.Result
		var freeAt [cores]int
		for submit, left := 0, draw(1, 12); left > 0; left-- {
			submit += draw(0, 5)
			from, run, start := draw(0, cores-1), draw(1, 9), submit+draw(0, 2)
			held := freeAt[from:draw(from+1, cores)]
			start = max(start, slices.Max(held))
			copy(held, slices.Repeat([]int{start + run}, len(held)))
			results = append(results, ran(time.Duration(submit), time.Duration(start), time.Duration(run), 9, from, from+len(held)))
		}
		first, last := period(results)
		seconds, lost := int((last-first)/time.Second), 0
		for second, sample := range UtilizationOverTime(results, cores, seconds) {
			now, busy, waiting := first+time.Duration(second)*time.Second, 0, false
			for _, r := range results {
				waiting = waiting || r.Job.Submit <= now && now < r.Start
				if r.Start <= now && now < r.End {
					busy += r.Job.Cores
				}
			}
			if waiting {
				lost += cores - busy
			}
			if math.Abs(sample.Utilization*cores-float64(busy)) > 1e-9 {
				t.Fatalf("%+v, but %d cores are busy", sample, busy)
			}
		}
		wantFigures(t, Measure(workload.Workload{Cores: cores}, results, Options{}), map[string]float64{"lost_capacity": float64(lost) / float64(cores*seconds)})
	})
}

func valueOf(summary Summary, key string) *float64 {
	return summary[slices.IndexFunc(summary, func(f Figure) bool { return f.Key == key })].Value
}
