package core

import (
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestApplicationsOfOneProgramShareItsHistoryUntilTheLastEnds(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	same := func(s *Submission) { s.Programs = []Program{"same"} }
	short, long := h.submit(api.Application{Stage: tasks(1)}, same), h.submit(api.Application{Stage: tasks(8)}, same)
	h.finish(short, api.Done)
	late := h.submit(api.Application{Stage: tasks(1)}, same)
	if app, _ := h.find(late); app.stages[0].past.Len() == 0 {
		t.Error("a new application knows nothing of the runs of the others")
	}
	h.finish(long, api.Done)
	h.finish(late, api.Done)
	if len(h.histories) > 0 {
		t.Errorf("histories stay in memory: %v", h.histories)
	}
}
