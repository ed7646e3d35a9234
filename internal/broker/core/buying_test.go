package core

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

func TestASweepRunsOnceAndPaysItsSiteForWhatItUsed(t *testing.T) {
	h := newHarness(t, newSite("a", 2, 1))
	status := h.finish(h.submit(api.Application{Stage: tasks(40), Budget: budget(100)}), api.Done)
	h.wantAttempts(Succeeded, 40)
	h.wantCredits("the bill", status.Spent, 40, 43)
	if earned := h.store.balances["a-owner"]; earned != status.Spent || status.Held != 0 {
		t.Errorf("the site earned %s of %s, and %s are still held", earned, status.Spent, status.Held)
	}
}

func TestADearSiteIsUsedOnlyForADeadlineThatNeedsIt(t *testing.T) {
	for deadline, wantSites := range map[time.Duration]int{3 * time.Hour: 1, 8 * time.Minute: 2} {
		h := newHarness(t, newSite("cheap", 1, 1), newSite("dear", 4, 3))
		status := h.finish(h.submit(api.Application{Stage: tasks(48), Deadline: within(deadline)}), api.Done)
		if len(status.Sites) != wantSites || !*status.DeadlineMet {
			t.Errorf("within %v it used %+v, and took %v", deadline, status.Sites, status.Ended.Sub(status.Submitted))
		}
	}
}

func TestALongTaskIsToppedUpAndNotCut(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	h.tasksTake(9 * time.Minute)
	id := h.submit(api.Application{Stage: tasks(1), Budget: budget(10)})
	h.wantCredits("the first hold", h.until(id, running).Held, 0.1, 8)
	h.wantCredits("the bill", h.finish(id, api.Done).Spent, 9, 9.2)
	h.wantAttempts(Cut, 0)
}

func TestABudgetThatRunsOutCanBeRaised(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	h.tasksTake(3 * time.Minute)
	id := h.submit(api.Application{Stage: tasks(20), Budget: budget(30)})
	if status := h.finish(id, api.OutOfBudget); status.Tasks.Done < 8 {
		t.Errorf("30 credits finished only %d tasks of 3 credits", status.Tasks.Done)
	}
	h.must(h.Amend(h.now, id, api.Amendment{Budget: budget(70)}))
	h.resume(Resumption{ID: id})
	h.finish(id, api.Done)
	h.wantAttempts(Succeeded, 20)
}

func TestATaskThatOutlivesTheLongestLeaseFails(t *testing.T) {
	site := newSite("a", 1, 1)
	site.offer().MaxPaid = 3 * time.Minute
	h := newHarness(t, site)
	h.tasksTake(time.Hour)
	h.finish(h.submit(api.Application{Stage: tasks(1)}), api.Failed)
	h.wantAttempts(Outlived, 1)
}

func TestAPlanIsNotBoughtAtAPriceThatHasChanged(t *testing.T) {
	site := newSite("a", 1, 1)
	h := newHarness(t, site)
	id := h.submit(api.Application{Stage: tasks(4)})
	request := h.NextPlan(h.now)
	proposal, err := planning.Propose(request.Snapshot)
	h.must(err)
	site.offer().Price *= 2
	h.step()
	h.ApplyPlan(h.now, request, proposal, nil)
	if leases := h.statusOf(id).OpenLeases; leases > 0 {
		t.Errorf("%d leases were bought", leases)
	}
	h.wantCredits("the bill at the new price", h.finish(id, api.Done).Spent, 8, 9)
}

func TestADetachedSiteWorksOnWithoutTheBroker(t *testing.T) {
	site := newSite("a", 1, 1)
	site.catalogue.Detached = true
	h := newHarness(t, site)
	id := h.submit(api.Application{Stage: tasks(12)})
	h.until(id, running)
	site.silent = true
	h.wait(5 * time.Minute)
	site.silent = false
	h.step()
	if done := h.statusOf(id).Tasks.Done; done != 12 {
		t.Errorf("%d of 12 tasks are done", done)
	}
}

func TestACancelChargesOnlyWhatHasRun(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	id := h.submit(api.Application{Stage: tasks(40)})
	h.until(id, running)
	h.wait(30 * time.Second)
	h.must(h.Cancel(h.now, id))
	h.wantCredits("the bill for 4 cores", h.finish(id, api.Cancelled).Spent, 2, 2.4)
	h.wantRefusal(h.Resume(h.now, Resumption{ID: id}), api.CodeConflict)
}

func TestARestartAtAnyMomentLosesAndRepeatsNothing(t *testing.T) {
	for after := time.Second; after < 3*time.Minute; after += 13 * time.Second {
		h := newHarness(t, newSite("a", 1, 1))
		id := h.submit(api.Application{Stage: tasks(12), Budget: budget(20)})
		h.wait(after)
		h.restart()
		h.wantCredits("the bill", h.finish(id, api.Done).Spent, 12, 14)
		h.wantAttempts(Succeeded, 12)
	}
}

func TestAPausedApplicationGoesOnWhenResumed(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	id := h.submit(api.Application{Stage: tasks(8)})
	h.until(id, running)
	h.Pause(id)
	h.wantText(h.until(id, paused).Reason, "interrupted")
	h.resume(Resumption{ID: id})
	h.finish(id, api.Done)
}

func TestAKeyAdmitsOneApplicationOnce(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	keyed := func(s *Submission) { s.Key = "nightly" }
	if first, again := h.submit(api.Application{Stage: tasks(2)}, keyed), h.submit(api.Application{Stage: tasks(2)}, keyed); first != again {
		t.Errorf("it is both %s and %s", first, again)
	}
	_, err := h.Submit(&Submission{Account: Owner, Key: "nightly", Definition: "another"})
	h.wantRefusal(err, api.CodeConflict)
}

func TestAnAmendmentThatCannotHoldIsRefused(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	id := h.submit(api.Application{Stage: tasks(8), Budget: budget(20)})
	h.until(id, running)
	for _, change := range []api.Amendment{{}, {Budget: budget(0)}, {Budget: new(units.MaxCredits + 1)}, {Deadline: within(-time.Hour)}} {
		h.wantRefusal(h.Amend(h.now, id, change), api.CodeInvalid)
	}
	h.wantRefusal(h.Amend(h.now, id+1, api.Amendment{}), api.CodeNotFound)
}

func TestAnAuctionGoesToTheUrgentAndRaisesThePrice(t *testing.T) {
	site := newSite("a", 1, 1)
	site.offer().Auction = 10 * time.Second
	h := newHarness(t, site)
	patient := h.submit(api.Application{Stage: tasks(4), Deadline: within(30 * time.Minute)})
	urgent := h.submit(api.Application{Stage: tasks(4)})
	h.finish(urgent, api.Done)
	h.finish(patient, api.Done)
	leases := h.leases()
	if first, last := leases[0], leases[len(leases)-1]; first.Application != urgent || first.Price <= site.offer().Price || last.Price != site.offer().Price {
		t.Errorf("application %s won first, at %s; the last lease cost %s", first.Application, first.Price, last.Price)
	}
}

func TestItWaitsForTheNightPrice(t *testing.T) {
	site := newSite("a", 1, 2)
	site.offer().Later = []market.Change{{In: 5 * time.Minute, Price: site.offer().Price / 2}}
	h := newHarness(t, site)
	id := h.submit(api.Application{Stage: tasks(4), Deadline: within(3 * time.Hour)})
	h.wantText(h.until(id, func(s api.Status) bool { return s.Reason != "" }).Reason, "when prices fall")
	site.offer().Price, site.offer().Later = site.offer().Price/2, nil
	h.wantCredits("the bill", h.finish(id, api.Done).Spent, 4, 4.5)
}

func TestACoAllocationRunsOneTaskOnTheHostsOfAllItsSites(t *testing.T) {
	a, b := newSite("a", 1, 1), newSite("b", 1, 1)
	a.offer().Reserves, b.offer().Reserves = true, true
	h, ranks := newHarness(t, a, b), 0
	h.script = func(_ string, task wire.Task) (time.Duration, wire.EventKind) {
		ranks += wire.Ranks(task.Hosts)
		return time.Minute, wire.EventSucceeded
	}
	wide := tasks(1)
	wide.Spread.Ranks, wide.CoAllocate = 8, true
	h.wantCredits("the bill", h.finish(h.submit(api.Application{Stage: wide}), api.Done).Spent, 8, 9)
	if ranks != 8 {
		t.Errorf("the task had %d ranks", ranks)
	}
}
