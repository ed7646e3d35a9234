package core

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

func inPlace(count int) api.Application {
	stage := tasks(count)
	stage.Workdir = map[string]string{api.AnySite: "/project"}
	return api.Application{Stage: stage}
}

func (h *harness) wantOnlySiteAcrossRestart(id ApplicationID, site string) {
	h.t.Helper()
	h.until(id, running)
	h.restart()
	h.finish(id, api.Done)
	for _, l := range h.leases() {
		if l.Site.Name != site {
			h.t.Errorf("a lease was bought at %s", l.Site.Name)
		}
	}
}

func TestOnlySitesThatSayTheyHaveTheWorkdirAreBoughtFrom(t *testing.T) {
	bare, deaf, dear := newSite("bare", 1, 1), newSite("deaf", 1, 1), newSite("dear", 1, 5)
	bare.lack, deaf.deaf = "it has no folder", true
	h := newHarness(t, bare, deaf, dear)
	id := h.submit(inPlace(16))
	h.wantOnlySiteAcrossRestart(id, "dear")
}

func TestAnApplicationWhoseWorkdirIsNowhereFailsUntilItIsMended(t *testing.T) {
	site := newSite("a", 1, 1)
	site.lack = "it has no folder"
	h := newHarness(t, site)
	id := h.submit(inPlace(1))
	status := h.finish(id, api.Failed)
	h.wantText(status.Reason, "at a, it has no folder")
	h.wantCredits("the bill", status.Spent, 0, 0)
	site.lack = ""
	h.resume(Resumption{ID: id})
	h.wait(lackLife / 2)
	if len(h.leases()) == 0 {
		t.Error("the site has not been asked again")
	}
	h.finish(id, api.Done)
}

func TestEachQuoteAsksAnew(t *testing.T) {
	site := newSite("a", 1, 1)
	h := newHarness(t, site)
	for _, site.lack = range []string{"", "it has no folder", ""} {
		h.wait(clockStep)
		s := h.submission(inPlace(1))
		for h.AskSites(h.now, s) {
			h.step()
		}
		if got := h.Preview(s).Stages[0].Exclusions["a"]; got != site.lack {
			t.Errorf("the site is left out as %q, want %q", got, site.lack)
		}
	}
}

func TestATaskInPlaceIsNotRunBesideItselfWhileItsSiteIsSilent(t *testing.T) {
	cheap := newSite("cheap", 1, 1)
	h := newHarness(t, cheap, newSite("dear", 1, 5))
	app := inPlace(1)
	app.Optimize = api.OptimizeCost
	id := h.submit(app)
	h.until(id, running)
	cheap.silent = true
	h.wait(3 * time.Minute)
	if leases := h.leases(); len(leases) != 1 {
		t.Errorf("there are %d leases", len(leases))
	}
	h.finish(id, api.Done)
}

func TestStagesInPlaceKeepTheirSiteAfterARestart(t *testing.T) {
	h := newHarness(t, newSite("cheap", 1, 1), newSite("dear", 1, 5))
	stage := inPlace(8).Stage
	app := api.Application{Stages: []api.NamedStage{{Name: "a", Stage: stage}, {Name: "b", After: []string{"a"}, Stage: stage}}}
	id := h.submit(app, func(s *Submission) { s.Placement = Placement{0: {"dear"}, 1: {"dear"}} })
	h.wantOnlySiteAcrossRestart(id, "dear")
}
