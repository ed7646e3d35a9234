package core

import (
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

const siteWords = "give a project with -A"

func refusingSite() *scriptedSite {
	site := newSite("strict", 1, 1)
	site.rule = func(wire.Terms) string { return siteWords }
	return site
}

// wantOnePlanToBuyAt fails if leases were bought at a site after its first had been refused.
func (h *harness) wantOnePlanToBuyAt(site string) {
	h.t.Helper()
	plans := map[time.Time]bool{}
	for _, l := range h.leases() {
		if l.Site.Name == site {
			plans[l.Bought] = true
		}
	}
	if len(plans) != 1 {
		h.t.Errorf("%d plans have bought at %s, want 1", len(plans), site)
	}
}

func TestARefusalEndsARunThatHasNoOtherCluster(t *testing.T) {
	site := refusingSite()
	h := newHarness(t, site)
	id := h.submit(api.Application{Stage: tasks(4)})
	status := h.finish(id, api.Failed)
	h.wantText(status.Reason, "on strict/main, "+siteWords)
	if len(status.Notes) > 0 || status.Spent != 0 {
		t.Errorf("the notes are %q, and it has cost %s", status.Notes, status.Spent)
	}
	h.wantOnePlanToBuyAt("strict")
	site.rule = nil
	h.resume(Resumption{ID: id})
	h.finish(id, api.Done)
}

func TestARefusalOfPlainTasksEndsTheRunThoughGPUNodesAreLeft(t *testing.T) {
	site := refusingSite()
	withGPUs := *site.offer()
	withGPUs.Cluster, withGPUs.NodeSize.GPUs, withGPUs.KeptForGPUs = "main.gpu", 2, true
	site.catalogue.Offers = append(site.catalogue.Offers, withGPUs)
	h := newHarness(t, site)
	status := h.finish(h.submit(api.Application{Stage: tasks(4)}), api.Failed)
	h.wantText(status.Reason, "on strict/main, "+siteWords)
	h.wantOnePlanToBuyAt("strict")
}

func TestARefusalIsToldOnceWhileOtherSitesDoTheWork(t *testing.T) {
	twin := refusingSite()
	twin.name = "twin"
	h := newHarness(t, refusingSite(), twin, newSite("dear", 1, 2))
	id := h.submit(api.Application{Stage: tasks(100), Optimize: api.OptimizeCost})
	status := h.finish(id, api.Done)
	h.wantOnePlanToBuyAt("strict")
	if strings.Join(status.Notes, "\n") != "on strict/main, twin/main, "+siteWords {
		t.Errorf("the notes are %q", status.Notes)
	}
}

func TestARefusalConcernsOnlyItsOwnApplication(t *testing.T) {
	site := newSite("strict", 1, 1)
	site.rule = func(terms wire.Terms) string { return map[int]string{2: siteWords}[terms.Program.Resources.Cores] }
	h, wide := newHarness(t, site), tasks(2)
	wide.Resources.Cores = 2
	h.finish(h.submit(api.Application{Stage: wide}), api.Failed)
	h.finish(h.submit(api.Application{Stage: tasks(2)}), api.Done)
}

func TestLeasesThatFailTogetherCountAsOneFailure(t *testing.T) {
	site := newSite("a", 8, 1)
	site.refusal = wire.EndRefused
	h := newHarness(t, site)
	id := h.submit(api.Application{Stage: tasks(32)})
	h.until(id, func(api.Status) bool { return len(h.leases()) > 0 && h.leases()[0].Settled() })
	site.refusal = ""
	h.wait(10 * time.Second)
	if status := h.statusOf(id); !running(status) {
		t.Errorf("it still waits: %s", status.Reason)
	}
}

func TestASiteThatCannotDescribeItselfGivesTheCause(t *testing.T) {
	const cause = "scontrol exited with status 1"
	failing, sound := newSite("failing", 1, 1), newSite("sound", 1, 1)
	failing.problem = cause
	h := newHarness(t, failing)
	_, err := planning.Quote(h.Preview(h.submission(api.Application{Stage: tasks(1)})))
	h.wantRefusal(err, api.CodeUnavailable)
	h.wantText(err.Error(), "on failing, "+cause)

	h = newHarness(t, failing, sound)
	id := h.submit(api.Application{Stage: tasks(8)})
	h.until(id, running)
	why, err := h.Explain(h.now, id)
	h.must(err)
	if last := why.Clusters[len(why.Clusters)-1]; last != (api.Verdict{Site: "failing", Reason: cause}) {
		t.Errorf("the verdicts are %+v", why.Clusters)
	}
}

func TestALeaseThatCannotEndGivesTheCause(t *testing.T) {
	const cause = "squeue exited with status 1"
	site := newSite("a", 1, 1)
	h := newHarness(t, site)
	id := h.submit(api.Application{Stage: tasks(1)})
	h.until(id, running)
	site.jobs[0].Waits = cause
	h.step()
	h.wantText(h.statusOf(id).Reason, "a lease on a/main stays open: "+cause)
}
