package core

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

// shellRun has an interactive application with a budget of 10 running, on the cheaper of two sites at a credit a minute.
func shellRun(t *testing.T, walltime time.Duration) (*harness, *scriptedSite, ApplicationID) {
	cheap := newSite("cheap", 1, 1)
	h := newHarness(t, newSite("dear", 1, 2), cheap)
	h.tasksTake(time.Hour)
	id := h.submit(api.Application{Budget: budget(10), Stage: api.Stage{Interactive: true, Walltime: units.Seconds(walltime)}})
	h.until(id, running)
	return h, cheap, id
}

func (h *harness) wantOneLeaseAndNoLesson(s *stage) {
	h.t.Helper()
	if len(h.leases()) != 1 || s.history.Len()+s.own.Len() > 0 {
		h.t.Errorf("it had %d leases, and taught %d runtimes", len(h.leases()), s.own.Len())
	}
}

func TestAnInteractiveApplicationRunsOnceHoweverItEnds(t *testing.T) {
	for name, test := range map[string]struct {
		walltime time.Duration
		happen   func(*harness, *scriptedSite)
		state    api.State
		reason   string
		spent    float64
	}{
		"its user leaves": {happen: func(_ *harness, s *scriptedSite) { s.jobs[0].running[0].At = time.Minute }, state: api.Done, spent: 1},
		"the money ends":  {state: api.OutOfBudget, reason: "money ran out", spent: 10},
		"the time ends":   {walltime: 3 * time.Minute, state: api.Failed, reason: "walltime of 3m", spent: 3},
		"its worker dies": {happen: func(_ *harness, s *scriptedSite) { s.jobs[0].end(wire.EndDied) }, state: api.Failed, reason: "worker died"},
		"the broker restarts, and its site is away for long": {happen: func(h *harness, s *scriptedSite) {
			s.silent = true
			h.wait(5 * time.Minute)
			h.restart()
			h.wait(time.Minute)
			s.silent = false
		}, state: api.OutOfBudget, spent: 10},
	} {
		t.Run(name, func(t *testing.T) {
			h, site, id := shellRun(t, test.walltime)
			stage := h.applications[0].stages[0]
			if test.happen != nil {
				test.happen(h, site)
			}
			status := h.finish(id, test.state)
			h.wantText(status.Reason, test.reason)
			h.wantCredits("the bill", status.Spent, test.spent, min(test.spent+0.2, 10))
			h.wantOneLeaseAndNoLesson(stage)
			h.wantRefusal(h.Resume(h.now, Resumption{ID: id, Retry: true}), api.CodeConflict)
		})
	}
}

func TestALargerBudgetLengthensAShellUpToItsWalltime(t *testing.T) {
	h, _, id := shellRun(t, 20*time.Minute)
	wantTime := func(length time.Duration, byMoney bool) {
		t.Helper()
		if got := h.statusOf(id).Interactive; (got.Used+got.Left).Duration() != length || got.EndsByMoney != byMoney || got.CostPerHour != 60*units.Credit {
			t.Errorf("got %+v, want %v", got, length)
		}
	}
	wantTime(10*time.Minute, true)
	h.must(h.Amend(h.now, id, api.Amendment{Budget: budget(50)}))
	h.step()
	wantTime(20*time.Minute, false)
	h.wantCredits("the bill", h.finish(id, api.Failed).Spent, 20, 20)
}

func TestAQueuedShellIsCancelledOnceNobodyWaitsForIt(t *testing.T) {
	h := newHarness(t, newSite("busy", 1, 1))
	h.tasksTake(time.Hour)
	h.until(h.submit(api.Application{Stage: api.Stage{Resources: units.Resources{Cores: 4}}}), running)
	id := h.submit(api.Application{Stage: api.Stage{Interactive: true}})
	for range 10 {
		h.wait(api.SessionTimeout / 2)
		_, err := h.FindAttempt(h.now, id, 1, true)
		h.wantRefusal(err, api.CodeConflict)
	}
	if status := h.statusOf(id); status.State != api.Waiting || status.OpenLeases != 1 {
		t.Fatalf("got %+v", status)
	}
	h.wantCredits("the bill", h.finish(id, api.Cancelled).Spent, 0, 0)
}

func TestAShellGoesToADearerSiteThatIsFree(t *testing.T) {
	h := newHarness(t, newSite("cheap", 1, 1), newSite("dear", 1, 2))
	h.tasksTake(time.Hour)
	h.until(h.submit(api.Application{Stage: api.Stage{Sites: []string{"cheap"}, Estimate: units.Seconds(time.Hour), Resources: units.Resources{Cores: 4}}}), running)
	if got := h.until(h.submit(api.Application{Stage: api.Stage{Interactive: true}}), running).Interactive; got.Site != "dear" {
		t.Errorf("got %+v", got)
	}
}
