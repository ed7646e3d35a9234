package core

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

func TestAFailedTaskUsesItsRetriesAndThenTheRetryCommand(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	h.failWhen(func(_ string, task wire.Task) bool { return task.Index == 3 && task.Attempt <= 3 })
	stage := tasks(6)
	stage.Retries = 2
	id := h.submit(api.Application{Stage: stage})
	h.wantText(h.finish(id, api.Failed).Reason, "1 of 6 tasks failed")
	h.wantAttempts(Failed, 3)
	h.resume(Resumption{ID: id, Retry: true})
	h.finish(id, api.Done)
	h.wantAttempts(Succeeded, 6)
}

func TestFailuresStopARunEarly(t *testing.T) {
	for reason, limit := range map[string]*int{"the first 5 tasks all failed": nil, "max_failures (1)": new(1)} {
		h := newHarness(t, newSite("a", 1, 1))
		h.failWhen(func(string, wire.Task) bool { return true })
		stage := tasks(100)
		stage.MaxFailures = limit
		status := h.finish(h.submit(api.Application{Stage: stage}), api.Failed)
		h.wantText(status.Reason, reason)
		h.wantCredits("the bill", status.Spent, 2, 13)
	}
}

func TestLostWorkIsRefundedOnlyForTheSitesFault(t *testing.T) {
	for cause, bill := range map[wire.Cause]float64{wire.EndSiteFault: 1, wire.EndDied: 1.5} {
		site := newSite("a", 1, 1)
		h := newHarness(t, site)
		id := h.submit(api.Application{Stage: tasks(1)})
		h.until(id, running)
		h.wait(30 * time.Second)
		site.killJobs(cause)
		h.wantCredits("the bill after "+string(cause), h.finish(id, api.Done).Spent, bill, bill+0.1)
		h.wantAttempts(Lost, 1)
	}
}

func TestATaskThatKeepsKillingItsWorkerFails(t *testing.T) {
	site := newSite("a", 1, 1)
	h := newHarness(t, site)
	id := h.submit(api.Application{Stage: tasks(1)})
	for range maxDeaths {
		h.until(id, running)
		site.killJobs(wire.EndDied)
	}
	h.finish(id, api.Failed)
}

func TestATaskThatKeepsFillingTheDiskFails(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	h.script = func(string, wire.Task) (time.Duration, wire.EventKind) { return time.Minute, wire.EventInterrupted }
	status := h.finish(h.submit(api.Application{Stage: tasks(1)}), api.Failed)
	h.wantText(status.Notes[0], "the disk at a was full")
	h.wantAttempts(Lost, maxFullDisks)
}

func TestWorkLeavesASiteThatCannotStartIt(t *testing.T) {
	for _, cause := range []wire.Cause{wire.EndRefused, wire.EndSetupFailed} {
		broken := newSite("broken", 1, 1)
		broken.refusal = cause
		h := newHarness(t, broken, newSite("sound", 1, 2))
		h.wantCredits("the bill after "+string(cause), h.finish(h.submit(api.Application{Stage: tasks(4), Optimize: api.OptimizeCost}), api.Done).Spent, 8, 9)
	}
}

func TestASetupThatFailsEverywhereEndsTheRun(t *testing.T) {
	site := newSite("a", 1, 1)
	site.refusal = wire.EndSetupFailed
	h := newHarness(t, site)
	h.wantText(h.finish(h.submit(api.Application{Stage: tasks(4)}), api.Failed).Reason, "no site is left")
}

func TestAStragglersCopyEndsTheRun(t *testing.T) {
	h, stuck := newHarness(t, newSite("a", 1, 1)), false
	h.script = func(_ string, task wire.Task) (time.Duration, wire.EventKind) {
		if task.Index == 20 && !stuck {
			stuck = true
			return time.Hour, wire.EventSucceeded
		}
		return time.Minute, wire.EventSucceeded
	}
	stage := tasks(20)
	stage.Speculate = true
	h.wantCredits("the bill", h.finish(h.submit(api.Application{Stage: stage}), api.Done).Spent, 22, 32)
	h.wantAttempts(Succeeded, 20)
}

// silentRun has 4 tasks running on the cheaper of two sites, which then stops reporting.
func silentRun(t *testing.T) (*harness, *scriptedSite, ApplicationID) {
	cheap := newSite("cheap", 1, 1)
	h := newHarness(t, cheap, newSite("dear", 1, 2))
	h.tasksTake(10 * time.Minute)
	stage := tasks(4)
	stage.Estimate *= 10
	id := h.submit(api.Application{Stage: stage, Optimize: api.OptimizeCost})
	h.until(id, func(s api.Status) bool { return s.Tasks.Running == 4 })
	cheap.silent = true
	return h, cheap, id
}

func TestAShortSilenceCostsNothing(t *testing.T) {
	h, site, id := silentRun(t)
	h.wait(time.Minute)
	h.wantText(h.statusOf(id).Reason, "the agent of cheap is away")
	site.silent = false
	h.wantCredits("the bill", h.finish(id, api.Done).Spent, 40, 41)
}

func TestCopiesStopWhenASilentSiteIsBack(t *testing.T) {
	h, site, id := silentRun(t)
	h.wait(time.Minute)
	h.until(id, running)
	site.silent = false
	h.wantCredits("the bill", h.finish(id, api.Done).Spent, 40, 44)
	h.wantAttempts(Succeeded, 4)
}

func TestASiteThatStaysSilentIsWrittenOff(t *testing.T) {
	h, _, id := silentRun(t)
	if status := h.until(id, func(s api.Status) bool { return s.State == api.Done }); status.Held == 0 || status.SilentLeases == 0 {
		t.Errorf("the silent leases may still run, but %s credits are held", status.Held)
	}
	h.wantCredits("the bill", h.finish(id, api.Done).Spent, 80, 82)
	if state := h.leases()[0].State; state != LeaseWrittenOff {
		t.Errorf("the first lease is %s", state)
	}
}

func TestResultsThatComeAfterAWriteOffCountAndAreFree(t *testing.T) {
	site := newSite("a", 1, 1)
	h := newHarness(t, site)
	id := h.submit(api.Application{Stage: tasks(1), Budget: budget(10)})
	h.until(id, running)
	site.silent = true
	h.until(id, func(s api.Status) bool { return s.OpenLeases == 0 })
	site.silent = false
	h.wantCredits("the bill", h.finish(id, api.Done).Spent, 0, 0.1)
}

func TestRepeatedAndForeignReportsChangeNothing(t *testing.T) {
	site := newSite("a", 1, 1)
	h := newHarness(t, site)
	id := h.submit(api.Application{Stage: tasks(8)})
	h.until(id, func(s api.Status) bool { return s.Tasks.Done > 0 })
	old := site.report()
	h.wait(10 * time.Second)
	_, err := h.Reconcile(h.now, SiteID{Name: "a"}, old)
	h.must(err)
	old.Catalogue, old.Leases[0].End = nil, &wire.End{Cause: wire.EndDied}
	_, err = h.Reconcile(h.now, SiteID{Name: "other"}, old)
	h.must(err)
	h.finish(id, api.Done)
	h.wantAttempts(Succeeded, 8)
	h.wantAttempts(Lost, 0)
}

func TestASecondAgentOrABadOfferIsRefused(t *testing.T) {
	site := newSite("a", 1, 1)
	h := newHarness(t, site)
	second, bad := site.report(), site.report()
	second.Home, bad.Catalogue.Offers[0].Speed = "elsewhere", 0
	_, err := h.Reconcile(h.now, SiteID{Name: "a"}, second)
	h.wantRefusal(err, api.CodeConflict)
	_, err = h.Reconcile(h.now, SiteID{Name: "a"}, bad)
	h.wantRefusal(err, api.CodeInvalid)
}
