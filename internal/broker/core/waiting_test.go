package core

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

func (h *harness) submitMany(count int) (last ApplicationID) {
	for range count {
		last = h.submit(api.Application{Stage: tasks(1)})
	}
	return last
}

func TestALongLineIsNeitherPlannedNorLookedAt(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	h.tasksTake(time.Hour)
	last := h.submitMany(100)
	h.wait(time.Minute)
	before := h.stagesPlanned
	h.wait(time.Minute)
	// Four run, four are queued at the site, and one is first in line.
	if planned := h.stagesPlanned - before; len(h.awake) > 9 || planned > 100 {
		t.Errorf("%d applications are looked at after each event, and %d plans were made in a minute", len(h.awake), planned)
	}
	h.must(h.Amend(h.now, last, api.Amendment{Budget: budget(50)}))
	if request := h.NextPlan(h.now); request == nil || request.app.ID != last {
		t.Error("an amendment waits for the next tick")
	}
}

func TestApplicationsWithNoSiteTryAgainInTurn(t *testing.T) {
	plansWhileAway := func(applications int) int {
		site := newSite("a", 1, 1)
		h := newHarness(t, site)
		last := h.submitMany(applications)
		site.silent = true
		h.wait(5 * time.Minute)
		before := h.stagesPlanned
		h.wait(5 * time.Minute)
		planned := h.stagesPlanned - before
		site.silent = false
		h.tasksTake(time.Second)
		h.finish(last, api.Done)
		return planned
	}
	if few, many := plansWhileAway(10), plansWhileAway(100); many > 4*few {
		t.Errorf("%d plans for 10 applications that can buy nothing, and %d for 100", few, many)
	}
}
