package world

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

func withMemory(s sites.Site, memory units.Bytes) sites.Site {
	s.Clusters[0].Memory = memory
	return s
}

// unlike is tasks with their own cores and runtimes, which are estimated right.
func unlike(tasks int, cores func(task int) int, runtime func(task int) time.Duration) Submission {
	s := Submission{Tasks: tasks, Program: func(task, _, _ int) (time.Duration, int) { return runtime(task), 0 }}
	s.Name, s.Requests = "unlike", func(task int) map[string]string {
		return map[string]string{"cores": fmt.Sprint(cores(task)), "estimate": runtime(task).String()}
	}
	return s
}

func tenMinutes(int) time.Duration { return 10 * time.Minute }

func TestEachTaskRunsOnItsOwnCoresAndPaysForThem(t *testing.T) {
	s, cores := newScenario(t, site("lyon", 4, 8, 1)), func(task int) int { return 1 << (task % 4) }
	status, tasks := s.run(unlike(80, cores, tenMinutes)), map[int]int{}
	for _, l := range s.Broker.Leases() {
		tasks[l.Shape.Resources.Cores] += l.Attempts
	}
	s.expect(maps.Equal(tasks, map[int]int{1: 20, 2: 20, 4: 20, 8: 20}), status)
	const coreHours = 20 * (1 + 2 + 4 + 8) / 6.0
	s.expect(status.State == api.Done && within(status.Spent, coreHours, 0.05), status)
	s.expect(status.Ended.Sub(status.Submitted).Hours() < 1.35*coreHours/32, status)
}

func TestAQuoteCountsAFewLongTasksAmongManyShortOnes(t *testing.T) {
	s, one := newScenario(t, site("lyon", 4, 8, 1)), func(int) int { return 1 }
	even, err := s.Broker.Quote(unlike(5000, one, func(int) time.Duration { return time.Minute }))
	s.must(err)
	uneven, err := s.Broker.Quote(unlike(5000, one, func(task int) time.Duration {
		if task%2000 == 777 {
			return 1667 * time.Minute
		}
		return time.Minute
	}))
	s.must(err)
	if before, after := chosen(even), chosen(uneven); !within(after.Cost, 2*before.Cost.Float(), 0.1) || after.Duration.Duration() < 20*time.Hour {
		t.Errorf("three tasks double the work, and the plan goes from %+v to %+v", before, after)
	}
}

func TestManyDistinctAmountsShareFewLeases(t *testing.T) {
	lyon := withMemory(site("lyon", 2, 16, 1), 64*units.GiB)
	lyon.Limits.Jobs = 8
	s, submission := newScenario(t, lyon), sweep(500, time.Minute, 0)
	submission.Requests = func(task int) map[string]string {
		return map[string]string{"memory": fmt.Sprint(500+task*7%3500, "M"), "walltime": fmt.Sprint(120+task, "s")}
	}
	status := s.run(submission)
	s.expect(status.State == api.Done && within(status.Spent, 500.0/60, 0.1) && len(s.Broker.Leases()) <= 60, status)
	s.expect(status.Ended.Sub(status.Submitted) < 22*time.Minute, status)
}

func TestOnlyTheTasksThatNeedADearClusterGoThere(t *testing.T) {
	s := newScenario(t, withMemory(site("cheap", 1, 4, 1), 8*units.GiB), withMemory(site("fat", 1, 4, 10), 256*units.GiB))
	submission := sweep(20, 6*time.Minute, 10*time.Hour)
	submission.Requests = func(task int) map[string]string {
		return map[string]string{"memory": fmt.Sprint(1+63*(task/20), "G")}
	}
	status := s.run(submission)
	s.expect(inTime(status) && within(status.Spent, 1.9+1, 0.05), status)

	submission.Name, submission.Requests = "huge", func(task int) map[string]string {
		return map[string]string{"memory": fmt.Sprint(1+999*(task/20), "G")}
	}
	if _, err := s.Broker.Quote(submission); err == nil || !strings.Contains(err.Error(), "task 20: no cluster can take") {
		t.Errorf("a task that fits nowhere gives %v", err)
	}
}

func TestEstimatesThatWereFarTooLongLeaveTheForecast(t *testing.T) {
	s, submission := newScenario(t, site("lyon", 2, 8, 1)), unlike(120, func(task int) int { return 1 + task%4 }, tenMinutes)
	submission.Program = func(_, _, _ int) (time.Duration, int) { return time.Minute, 0 }
	id, err := s.Broker.Submit(submission)
	s.must(err)
	s.runUntil("half of its tasks", 5*time.Second, func() bool { return s.Broker.Status(id).Tasks.Done >= 60 })
	halfway, status := s.Broker.Status(id), s.rest(id)
	s.expect(status.State == api.Done && halfway.ExpectedEnd.Sub(status.Submitted) < 2*status.Ended.Sub(status.Submitted), halfway)
}

func TestStagesWaitForEveryShapeBeforeThem(t *testing.T) {
	s := newScenario(t, site("lyon", 2, 4, 1))
	submission := staged(unlike(12, func(task int) int { return 1 + task%3 }, tenMinutes), "map", "check", "reduce check")
	submission.Stages[1].Each = "map"
	status := s.run(submission)
	s.expect(status.State == api.Done && within(status.Spent, 3*4, 0.1), status)
}

func TestASampleTriesEachShape(t *testing.T) {
	s, submission := newScenario(t, site("lyon", 4, 8, 1)), unlike(300, func(task int) int { return 1 + (task-1)/100 }, tenMinutes)
	submission.Measure = true
	status, shapes := s.run(submission), map[int]bool{}
	for _, l := range s.Broker.Leases() {
		shapes[l.Shape.Resources.Cores] = shapes[l.Shape.Resources.Cores] || l.Attempts > 0
	}
	s.expect(status.Tasks.Done < 50 && shapes[1] && shapes[2] && shapes[3], status)
}
