package core

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

func TestARunThatItsOwnMoneyStopsDoesNotWaitForAnAllocation(t *testing.T) {
	for _, app := range []api.Application{{Budget: budget(8)}, {SiteBudgets: api.SiteBudgets{"a": 8 * units.Credit}}} {
		site := newSite("a", 2, 1)
		site.catalogue.Allocation = budget(10000)
		h := newHarness(t, site)
		h.tasksTake(time.Hour)
		other := h.submit(api.Application{Stage: tasks(1)})
		app.Stage = tasks(2)
		h.finish(h.submit(app), api.OutOfBudget)
		if status := h.statusOf(other); status.State.Ended() {
			t.Errorf("it has waited until the other was %s", status.State)
		}
	}
}

func TestAResumeMayCapASiteOfItsNewGrid(t *testing.T) {
	old, added := newSite("old", 1, 1), newSite("added", 1, 1)
	added.grid = "next"
	h := newHarness(t, old, added)
	h.tasksTake(20 * time.Minute)
	id := h.submit(api.Application{Stage: tasks(2), SiteBudgets: api.SiteBudgets{"old": 8 * units.Credit}}, onOwnGrid(h, old))
	h.finish(id, api.OutOfBudget)
	h.resume(Resumption{ID: id, Grid: added.grid, Amendment: api.Amendment{SiteBudgets: api.SiteBudgets{"added": 100 * units.Credit}}})
	h.finish(id, api.Done)
}

func TestARefusedResumeKeepsTheOldLimits(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	id := h.submit(api.Application{Stage: tasks(2), Budget: budget(8)})
	h.must(h.Cancel(h.now, id))
	h.wantRefusal(h.Resume(h.now, Resumption{ID: id, Amendment: api.Amendment{Budget: budget(80)}}), api.CodeConflict)
	h.wantCredits("the budget", *h.statusOf(id).Budget, 8, 8)
}
