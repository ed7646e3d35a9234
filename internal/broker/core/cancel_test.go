package core

import (
	"maps"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

func (h *harness) progressFor(r Resumption) *Progress {
	if record, needed := h.ToReplay(r); needed {
		return h.replay(record, false)
	}
	return nil
}

func (h *harness) cancelTasks(id ApplicationID, first, last int) api.TaskChange {
	h.t.Helper()
	change, err := h.CancelTasks(h.now, id, taskset.Range(first, last), h.progressFor(Resumption{ID: id}))
	h.must(err)
	h.step()
	return change
}

func (h *harness) retryTasks(id ApplicationID, first, last int) api.TaskChange {
	h.t.Helper()
	change, err := h.RetryTasks(h.now, Resumption{ID: id, Progress: h.progressFor(Resumption{ID: id})}, taskset.Range(first, last))
	h.must(err)
	h.step()
	return change
}

func (h *harness) wantChange(change api.TaskChange, changed string, unchanged map[api.TaskState]string) {
	h.t.Helper()
	if change.Changed.Names != changed || !maps.EqualFunc(change.Unchanged, unchanged, func(got api.TaskGroup, want string) bool { return got.Names == want }) {
		h.t.Errorf("it changed %q and left %v, want %q and %v", change.Changed.Names, change.Unchanged, changed, unchanged)
	}
}

func (h *harness) wantCounts(status api.Status, done, failed int) {
	h.t.Helper()
	if status.Tasks.Done != done || status.Tasks.Failed != failed {
		h.t.Errorf("its tasks are %+v (%s), want %d done and %d failed", status.Tasks, status.Reason, done, failed)
	}
}

func allRunning(count int) func(api.Status) bool {
	return func(s api.Status) bool { return s.Tasks.Running == count }
}

func TestCancelledTasksFailWithNoRetryAndTheOthersGoOn(t *testing.T) {
	for _, restart := range []bool{false, true} {
		h, stage := newHarness(t, newSite("a", 1, 1)), tasks(12)
		stage.Retries, stage.MaxFailures = 2, new(0)
		id := h.submit(api.Application{Stage: stage})
		h.until(id, allRunning(4))
		running := 0
		for task := 1; task <= 12; task += 2 {
			if _, runs := h.RunningTasks(h.now, id)[task]; runs {
				running++
			}
			h.cancelTasks(id, task, task)
			if restart {
				h.restart()
			}
		}
		h.wantCounts(h.finish(id, api.Failed), 6, 6)
		h.wantAttempts(Cancelled, running)
		h.wantAttempts(Lost, 0)
		if learned := h.progressFor(Resumption{ID: id}).stages[0].own.Len(); learned != 6 || running == 0 {
			t.Errorf("the predictor has %d runs, after %d running tasks were cancelled", learned, running)
		}
		h.resume(Resumption{ID: id, Retry: true})
		h.finish(id, api.Done)
	}
}

func TestASuccessThatIsOnItsWayOutlastsACancellation(t *testing.T) {
	site := newSite("a", 1, 1)
	h := newHarness(t, site)
	id := h.submit(api.Application{Stage: tasks(1)})
	h.until(id, running)
	h.wait(50 * time.Second)
	site.silent = true
	h.wait(15 * time.Second)
	h.cancelTasks(id, 1, 1)
	site.silent = false
	h.finish(id, api.Done)
	h.wantChange(h.cancelTasks(id, 1, 1), "", map[api.TaskState]string{api.TaskDone: "1"})
}

func TestACancellationDoesNotWaitForASilentSite(t *testing.T) {
	for _, silence := range []time.Duration{0, time.Minute} {
		site := newSite("a", 1, 1)
		h, stage := newHarness(t, site), tasks(2)
		stage.Estimate *= 60
		h.tasksTake(time.Hour)
		id := h.submit(api.Application{Stage: stage})
		h.until(id, allRunning(2))
		site.silent = true
		h.wait(silence)
		h.cancelTasks(id, 1, 1)
		h.wait(time.Minute - silence)
		h.wantCounts(h.statusOf(id), 0, 1)
		// The site ends the old attempt when it is back, and that must not fail the new one.
		h.retryTasks(id, 1, 1)
		site.silent = false
		h.finish(id, api.Done)
	}
}

func TestStagesTreatACancelledTaskAsAFailure(t *testing.T) {
	for name, c := range map[string]struct {
		second api.NamedStage
		done   int
	}{
		"after":                {api.NamedStage{After: []string{"first"}}, 3},
		"after, allowing them": {api.NamedStage{After: []string{"first"}, AllowFailed: true}, 6},
		"each":                 {api.NamedStage{Each: "first"}, 5},
		"each, allowing them":  {api.NamedStage{Each: "first", AllowFailed: true}, 6},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, newSite("a", 2, 1))
			id := h.submit(pipeline(c.second))
			h.wantChange(h.cancelTasks(id, 4, 5), "first/4,second/1", nil)
			h.restart()
			h.wantCounts(h.finish(id, api.Failed), c.done, 2)
			h.retryTasks(id, 4, 4)
			h.wantCounts(h.finish(id, api.Failed), 7, 1)
			h.retryTasks(id, 5, 5)
			h.finish(id, api.Done)
		})
	}
}

func TestARetryByNameLeavesTheOtherTasksAlone(t *testing.T) {
	h, stage := newHarness(t, newSite("a", 1, 1)), tasks(4)
	stage.Retries = 1
	h.script = func(_ string, task wire.Task) (time.Duration, wire.EventKind) {
		switch {
		case task.Index == 4:
			return 10 * time.Minute, wire.EventSucceeded
		case task.Index <= 2 && task.Attempt <= 3:
			return time.Second, wire.EventFailed
		}
		return time.Second, wire.EventSucceeded
	}
	stage.Estimate *= 10
	id := h.submit(api.Application{Stage: stage})
	h.until(id, func(s api.Status) bool { return s.Tasks.Failed == 2 && s.Tasks.Done == 1 })
	h.wantChange(h.retryTasks(id, 2, 4), "2", map[api.TaskState]string{api.TaskDone: "3", api.TaskRunning: "4"})
	if why, _ := h.Explain(h.now, id); len(why.Failures) != 1 || why.Failures[0].Tasks != 1 || why.Failures[0].Example != 1 {
		t.Errorf("the failures are %+v", why.Failures)
	}
	h.restart()
	// Task 2 needs its automatic retry again.
	h.wantCounts(h.finish(id, api.Failed), 3, 1)
	h.wantAttempts(Lost, 0)
}

func TestARetryByNameRunsNothingElseOfAStoppedApplication(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	h.failWhen(func(_ string, task wire.Task) bool { return task.Attempt == 1 })
	id := h.submit(api.Application{Stage: tasks(100)})
	h.finish(id, api.Failed)
	failed := h.store.attempts[0].Task
	if change := h.retryTasks(id, failed, failed); !change.Resumed {
		t.Errorf("it was not resumed: %+v", change)
	}
	before := len(h.store.attempts)
	h.wantCounts(h.finish(id, api.Failed), 1, 99)
	if ran := len(h.store.attempts) - before; ran != 1 {
		t.Errorf("%d tasks ran", ran)
	}
}

func TestARetryByNameLeavesAPauseAsItIs(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	id := h.submit(api.Application{Stage: tasks(8)})
	h.Pause(id)
	h.cancelTasks(id, 1, 2)
	if change := h.retryTasks(id, 2, 3); change.Resumed || !change.Status.Paused || change.Changed.Names != "2" {
		t.Errorf("the retry gave %+v", change)
	}
	h.resume(Resumption{ID: id})
	h.wantCounts(h.finish(id, api.Failed), 7, 1)
}
