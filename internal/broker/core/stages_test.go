package core

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// pipeline has 4 tasks in the stage "first", and 4 in a second stage.
func pipeline(second api.NamedStage) api.Application {
	second.Name, second.Stage = "second", tasks(4)
	return api.Application{Stages: []api.NamedStage{{Name: "first", Stage: tasks(4)}, second}}
}

func TestAStageWaitsForAllOfAnotherOrTaskByTask(t *testing.T) {
	for doneBefore, second := range map[int]api.NamedStage{4: {After: []string{"first"}}, 3: {Each: "first"}} {
		h := newHarness(t, newSite("a", 2, 1))
		h.script = func(stage string, task wire.Task) (time.Duration, wire.EventKind) {
			if stage == "first" && task.Index == 4 {
				return 10 * time.Minute, wire.EventSucceeded
			}
			return time.Minute, wire.EventSucceeded
		}
		id := h.submit(pipeline(second))
		status := h.until(id, func(s api.Status) bool { return s.Stages[1].Tasks.Running > 0 })
		if got := status.Stages[0].Tasks.Done; got != doneBefore {
			t.Errorf("the second stage started after %d tasks of the first, want %d", got, doneBefore)
		}
		h.finish(id, api.Done)
	}
}

func TestARetryRunsAFailedTaskAndWhatDependedOnIt(t *testing.T) {
	for name, c := range map[string]struct {
		second          api.NamedStage
		done, dependent int
	}{
		"after":                {api.NamedStage{After: []string{"first"}}, 3, 0},
		"after, allowing them": {api.NamedStage{After: []string{"first"}, AllowFailed: true}, 7, 4},
		"each":                 {api.NamedStage{Each: "first"}, 6, 0},
		"each, allowing them":  {api.NamedStage{Each: "first", AllowFailed: true}, 7, 1},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, newSite("a", 2, 1))
			h.failWhen(func(stage string, task wire.Task) bool {
				return stage == "first" && task.Index == 2 && task.Attempt == 1
			})
			id := h.submit(pipeline(c.second))
			if done := h.finish(id, api.Failed).Tasks.Done; done != c.done {
				t.Errorf("%d tasks are done, want %d", done, c.done)
			}
			h.resume(Resumption{ID: id, Retry: true})
			h.finish(id, api.Done)
			h.wantAttempts(Succeeded, 8+c.dependent)
		})
	}
}

func TestALostResultRunsAgainWithTheTaskThatReadIt(t *testing.T) {
	h := newHarness(t, newSite("a", 2, 1))
	id := h.submit(pipeline(api.NamedStage{Each: "first"}))
	h.finish(id, api.Done)
	lost := h.store.attempts[0]
	h.resume(Resumption{ID: id, Retry: true, Lost: []LostResult{{lost.Task, lost.Lease}}})
	h.finish(id, api.Done)
	h.wantAttempts(Succeeded, 10)
}

func TestOnlyTheSiteOfALeaseMayFetchItsInputs(t *testing.T) {
	site := newSite("a", 1, 1)
	h := newHarness(t, site, newSite("b", 0, 1))
	id := h.submit(pipeline(api.NamedStage{After: []string{"first"}}))
	h.until(id, func(s api.Status) bool { return s.Stages[1].Tasks.Running > 0 })
	tag := site.jobs[len(site.jobs)-1].Tag
	if source, err := h.FindInput(SiteID{Name: "a"}, tag, "outputs-of-first"); err != nil || !source.Carried || source.Application != id {
		t.Errorf("%+v, %v", source, err)
	}
	_, err := h.FindInput(SiteID{Name: "a"}, tag, "something-else")
	h.wantRefusal(err, api.CodeNotFound)
	_, err = h.FindInput(SiteID{Name: "b"}, tag, "outputs-of-first")
	h.wantRefusal(err, api.CodeNotFound)
}
