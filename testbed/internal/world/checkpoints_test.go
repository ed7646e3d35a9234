package world

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

func TestNoFaultScheduleLosesACheckpoint(t *testing.T) {
	t.Parallel()
	resumed := 0
	for seed := *firstSeed; seed < *firstSeed+max(*storms/3, 1); seed++ {
		w, err := CheckpointStorm(seed)
		if err == nil {
			err = w.RunStorm()
		}
		if err != nil {
			t.Errorf("%v\nreplay: go test ./testbed/internal/world -run LosesACheckpoint -storms 1 -seed %d", err, seed)
			continue
		}
		for _, app := range w.Broker.store.applications {
			for _, attempt := range w.Broker.Attempts(app.ID) {
				if attempt.Outcome == core.Succeeded && attempt.From.Checksum != "" {
					resumed++
				}
			}
		}
	}
	t.Logf("%d tasks finished from a checkpoint", resumed)
	if *storms >= 300 && resumed < 50 {
		t.Error("the schedules miss what they are for")
	}
}

// longTasks is a sweep whose tasks take 5 s to save.
func longTasks(tasks int, runtime, deadline time.Duration) Submission {
	s := sweep(tasks, runtime, deadline)
	s.Checkpoint, s.Saves = &api.Checkpoint{Files: []string{"state"}}, Saves{Takes: 5 * time.Second}
	return s
}

func limited(s sites.Site, walltime time.Duration) sites.Site {
	s.Limits.Walltime = units.Seconds(walltime)
	return s
}

func faster(s sites.Site, speed float64) sites.Site {
	s.Clusters[0].Speed = speed
	return s
}

func (s scenario) task(id core.ApplicationID, index int) api.Task {
	attempts := slices.DeleteFunc(slices.Clone(s.Broker.Attempts(id)), func(a core.Attempt) bool { return a.Task != index })
	return s.Broker.store.applications[id-1].DescribeTask(index, 0, attempts, s.Broker.store.leasesOf(id), false)
}

func (s scenario) keptCheckpoints() (count int) {
	for _, saved := range s.checkpoints {
		if !saved.freed {
			count++
		}
	}
	return count
}

func TestATaskLongerThanTheSitesLimitIsQuotedAndRunInParts(t *testing.T) {
	s, submission := newScenario(t, limited(site("short", 1, 4, 1), 20*time.Minute)), longTasks(2, time.Hour, 0)
	plain := submission
	plain.Checkpoint = nil
	if _, err := s.Broker.Quote(plain); err == nil || !strings.Contains(err.Error(), "checkpoint") {
		t.Errorf("without a checkpoint: %v", err)
	}
	id, quote, err := s.Broker.SubmitWithQuote(submission)
	s.must(err)
	status := s.rest(id)
	s.expect(status.State == api.Done && within(status.Spent, 2.06, 0.04) && within(quote.Plans[0].Cost, 2, 0.05) && s.keptCheckpoints() == 0, status)
	if task := s.task(id, 1); task.Runtime.Duration() < time.Hour || task.Runtime.Duration() > 65*time.Minute || task.Attempts < 4 || task.Checkpoint != nil {
		t.Errorf("%+v", task)
	}
	// The next quote rests on the time of a whole task.
	again := longTasks(2, time.Hour, 0)
	again.Name, again.SameAs, again.Estimate = "again", "sweep", 0
	if quote, err := s.Broker.Quote(again); err != nil || quote.Basis != api.BasisHistory || !within(quote.Plans[0].Cost, 2.06, 0.1) {
		t.Errorf("%+v, %v", quote, err)
	}
}

func TestATaskSavesBeforeTheMoneyEndsAndIsQuotedForTheRest(t *testing.T) {
	s, submission := newScenario(t, site("only", 1, 4, 1)), longTasks(1, time.Hour, 0)
	submission.Estimate, submission.Budget = units.Seconds(20*time.Minute), new(units.Credit/2)
	submission.Checkpoint.Every = units.Seconds(2 * time.Hour)
	id := s.submit(submission)
	status := s.rest(id)
	saved := s.task(id, 1).Checkpoint
	s.expect(status.State == api.OutOfBudget && status.Tasks.Checkpointed == 1 && saved != nil && saved.Runtime.Duration() > 27*time.Minute && s.keptCheckpoints() == 1, status)
	s.Broker.Crash()
	s.Broker.Start()
	s.must(s.Broker.Amend(id, api.Amendment{Budget: new(5 * units.Credit)}))
	s.must(s.Broker.Resume(id, false))
	status = s.rest(id)
	s.expect(status.State == api.Done && within(status.Spent, 1.01, 0.02), status)
}

func TestTheForecastCountsOnlyTheWorkThatIsLeft(t *testing.T) {
	s := newScenario(t, limited(site("short", 1, 4, 1), 20*time.Minute))
	id := s.begin(s.rehearse(longTasks(4, time.Hour, 0), 4), 45*time.Minute)
	for range 10 {
		status := s.after(time.Minute, id)
		s.expect((status.ExpectedEnd.Sub(status.Submitted)-63*time.Minute).Abs() < 15*time.Minute && within(*status.ExpectedCost, 4.15, 0.12), status)
	}
}

func TestATaskThatSavesNothingIsStopped(t *testing.T) {
	for name, walltime := range map[string]time.Duration{"at the site's limit": 4 * time.Minute, "at routine saves": 0} {
		t.Run(name, func(t *testing.T) {
			s, submission := newScenario(t, limited(site("only", 1, 4, 1), walltime)), longTasks(1, 3*time.Hour, 0)
			submission.Saves.Broken, submission.Retries = []int{1}, 5
			id := s.submit(submission)
			status, task := s.rest(id), s.task(id, 1)
			s.expect(status.State == api.Failed && task.Attempts == 3 && strings.Contains(task.Reason, "no progress"), status)
		})
	}
}

func TestTheWalltimeOfATaskWithACheckpointEndsOnlyAnAttempt(t *testing.T) {
	s, submission := newScenario(t, site("only", 1, 4, 1)), longTasks(2, 10*time.Minute, 0)
	submission.Walltime, submission.Saves.Broken = units.Seconds(2*time.Minute), []int{2}
	id := s.submit(submission)
	status := s.rest(id)
	s.expect(s.task(id, 1).State == api.TaskDone && strings.Contains(s.task(id, 2).Reason, "walltime of 2m"), status)
}

func TestATaskMovesWhenItsSiteBecomesTooSlowForTheDeadline(t *testing.T) {
	s, submission := newScenario(t, site("slow", 1, 4, 1), faster(site("fast", 1, 4, 8), 4)), longTasks(2, 2*time.Hour, 6*time.Hour)
	id := s.begin(s.rehearse(submission, 4), 30*time.Minute)
	s.must(s.Broker.Amend(id, api.Amendment{Deadline: units.Deadline{After: units.Seconds(50 * time.Minute)}}))
	status := s.rest(id)
	// Half an hour of each task on the slow site costs 1, and the rest on the fast site 6.
	s.expect(inTime(status) && within(spentAt(status, "slow"), 1, 0.1) && within(spentAt(status, "fast"), 6, 0.1), status)
}

func TestATaskMovesWhenItsSiteIsDearerThanTheDeadlineNeeds(t *testing.T) {
	s, submission := newScenario(t, site("slow", 1, 4, 1), faster(site("fast", 1, 4, 8), 4)), longTasks(2, 4*time.Hour, 2*time.Hour)
	id := s.begin(s.rehearse(submission, 4), 15*time.Minute)
	before := len(s.Broker.Leases())
	s.must(s.Broker.Amend(id, api.Amendment{Deadline: units.Deadline{After: units.Seconds(12 * time.Hour)}}))
	status := s.rest(id)
	s.expect(inTime(status) && within(spentAt(status, "fast"), 4, 0.1) && within(spentAt(status, "slow"), 6.1, 0.1) && len(s.Broker.Leases()) <= before+2, status)
}

func TestOnlyTasksWithCheckpointsTakeBestEffortCoresUnasked(t *testing.T) {
	for _, saves := range []bool{true, false} {
		s, submission := newScenario(t, site("only", 1, 4, 1)), longTasks(1, 10*time.Minute, 0)
		submission.Optimize = api.OptimizeCost
		if !saves {
			submission.Checkpoint = nil
		}
		status := s.run(submission)
		s.expect(status.State == api.Done && (s.Broker.Leases()[0].Class == market.BestEffort) == saves, status)
	}
}

func TestALateSaveDoesNotReplaceOneWithMoreWork(t *testing.T) {
	s, submission := newScenario(t, site("slow", 1, 1, 1), faster(limited(site("fast", 1, 1, 40), 10*time.Minute), 10)), longTasks(1, 4*time.Hour, 0)
	submission.Optimize, submission.Class = api.OptimizeCost, market.Priority
	id := s.begin(submission, 7*time.Minute)
	s.Sites[0].CutOff = true
	s.runUntil("a save at the fast site", time.Second, func() bool { return s.task(id, 1).Site == "fast" })
	// The task now waits for a new lease, so the slow site gets it back, and reports what it saved meanwhile.
	s.Sites[1].ManagerDown = true
	s.runUntil("the fast lease's end", time.Second, func() bool { return s.Broker.Status(id).Tasks.Running == 0 })
	ahead := *s.task(id, 1).Checkpoint
	s.Sites[0].CutOff = false
	s.runUntil("the slow site's report", time.Second, func() bool { return s.task(id, 1).Site == "slow" })
	if now := s.task(id, 1).Checkpoint; *now != ahead {
		t.Errorf("the checkpoint was %+v, and is %+v", ahead, now)
	}
}

func TestATaskThatNoSitesCapPaysForRunsAtOneAndThenAnother(t *testing.T) {
	for _, known := range []bool{false, true} {
		s, submission := newScenario(t, site("a", 1, 4, 1), site("b", 1, 4, 1)), longTasks(1, time.Hour, 0)
		if known {
			submission = s.rehearse(submission, 8)
		}
		submission.SiteBudgets = api.SiteBudgets{"a": units.Credit * 7 / 10, "b": units.Credit * 7 / 10}
		status := s.run(submission)
		s.expect(status.State == api.Done && len(status.Sites) == 2 && within(status.Spent, 1.04, 0.04), status)
	}
}
