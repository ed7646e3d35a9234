package world

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
)

// flawedPipeline has a task, map/2, that fails once. All the later stages go on without it.
func flawedPipeline() Submission {
	s := staged(sweep(3, time.Second, 0), "report sum", "sum check", "check", "filter", "map", "apart")
	s.Stages[2].Each = "filter"
	s.Stages[3].Each, s.Stages[3].AllowFailed = "map", true
	s.Models = map[string]Model{"map": {Tasks: 3, Program: func(task, attempt, _ int) (time.Duration, int) {
		if task == 2 && attempt == 1 {
			return time.Second, 1
		}
		return time.Second, 0
	}}}
	return s
}

func attemptCounts(b *Broker) []int {
	counts := make([]int, b.Status(1).Tasks.Total)
	for _, attempt := range b.Attempts(1) {
		counts[attempt.Task-1]++
	}
	return counts
}

func TestRetryRunsWhatDependedOnAFailureAndNothingElse(t *testing.T) {
	s := cheapAndDear(t)
	status := s.run(flawedPipeline())
	s.expect(status.State == api.Failed && status.Tasks.Done == 17, status)
	s.must(s.Broker.Resume(1, true))
	status = s.rest(1)
	s.expect(status.State == api.Done && *status.Retried == api.Retry{Number: 1, Failed: 1, Dependent: 8, Kept: 9}, status)
	if got := attemptCounts(s.Broker); !slices.Equal(got, []int{2, 2, 2, 2, 2, 2, 1, 2, 1, 1, 2, 1, 1, 2, 1, 1, 1, 1}) {
		t.Errorf("the tasks had %v attempts", got)
	}
}

// The auditor checks that no result is older than what it read, and that each task has one.
func TestRetrySurvivesACrashInAnyCommit(t *testing.T) {
	t.Parallel()
	for crashAt, crashed := 1, true; crashed; crashAt++ {
		s := cheapAndDear(t)
		s.run(flawedPipeline())
		commits := 0
		s.Broker.Tamper = func(*core.Changes) {
			commits++
			if commits == crashAt {
				s.Broker.CrashInCommit()
				s.After(time.Second, s.Broker.Start)
			}
		}
		for tries := 0; s.Broker.Status(1).State != api.Done && s.Broker.Status(1).Retried == nil; tries++ {
			if tries == 100 {
				t.Fatalf("after a crash in commit %d, the retry never takes effect:\n%s", crashAt, s.Broker.describe())
			}
			s.allowRefusal(s.Broker.Resume(1, true))
			s.must(s.RunFor(2 * time.Second))
			s.Broker.Start()
		}
		status := s.rest(1)
		s.expect(status.State == api.Done && status.Retried.Dependent == 8, status)
		crashed = commits >= crashAt
	}
}

// These storms have only graphs with many failures, and retries that come while later stages run.
func TestNoFaultScheduleLeavesAnOutdatedResult(t *testing.T) {
	t.Parallel()
	outdated, underWay := 0, 0
	for seed := *firstSeed; seed < *firstSeed+max(*storms/5, 1); seed++ {
		w, err := New(randomOptions(seed))
		if err != nil {
			t.Fatal(err)
		}
		s := sweep(2+w.Random.IntN(4), 5*time.Second, 0)
		s.MaxFailures, s.Speculate = new(1000), w.chance(0.3)
		s.Stages, s.Stage = w.randomStages(s.Stage), api.Stage{}
		s.Program = func(task, attempt, _ int) (time.Duration, int) {
			random := rand.New(rand.NewPCG(seed, uint64(100*task+attempt)))
			return time.Duration(1+random.IntN(20)) * time.Second, random.IntN(4) / 3
		}
		w.allowRefusal(errorOf(w.Broker.Submit(s)))
		for range 6 {
			w.After(w.UpTo(stormLength), w.injectFault)
			w.After(w.UpTo(stormLength), func() { w.allowRefusal(w.Broker.Resume(1, true)) })
			// Every other schedule also has commands for single tasks, while the first tasks still run.
			if seed%2 == 0 {
				w.After(w.UpTo(time.Minute), func() { w.allowRefusal(w.randomTaskCommand(1)) })
			}
		}
		if err := w.RunStorm(); err != nil {
			t.Errorf("%v\nreplay: go test ./testbed/internal/world -run OutdatedResult -storms 1 -seed %d", err, seed)
		}
		for _, attempt := range w.Broker.Attempts(1) {
			app := w.Broker.store.applications[0]
			stage := app.Stages[app.StageOf(attempt.Task)]
			switch {
			case !stage.Outdated(attempt.Task-stage.Offset, attempt.Lease):
			case attempt.Final:
				outdated++
			default:
				underWay++
			}
		}
	}
	t.Logf("%d results and %d other attempts were outdated", outdated, underWay)
	if *storms >= 300 && min(outdated, underWay) == 0 {
		t.Error("the schedules miss what they are for")
	}
}

func TestAStateStoredAmidARetryThatKeptDependentsIsMended(t *testing.T) {
	s := cheapAndDear(t)
	s.run(flawedPipeline())
	s.Broker.Crash()
	// This is all that such a retry changed.
	app := &s.Broker.store.applications[0]
	app.Round, app.Failed, app.Stages[4].Failed, app.Outcome, app.Reason = 1, 0, 0, "", ""
	app.Sites[0].Tasks--
	s.Broker.Start()
	status := s.rest(1)
	s.expect(status.State == api.Done && attemptCounts(s.Broker)[0] == 2, status)
}

func TestADeadlineIsNotMetByFailingInTime(t *testing.T) {
	for _, failing := range []int{1, 16} {
		s, submission := cheapAndDear(t), sweep(16, time.Second, time.Hour)
		submission.MaxFailures = new(16)
		submission.Program = func(task, _, _ int) (time.Duration, int) { return time.Second, min(failing/task, 1) }
		status := s.run(submission)
		s.expect(status.Tasks.Failed == failing && !*status.DeadlineMet, status)
	}
}
