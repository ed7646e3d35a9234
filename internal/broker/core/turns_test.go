package core

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/sites"
)

func newOwnMachine(t *testing.T) (*harness, func(*Submission)) {
	site := newSite("here", 1, 1)
	site.catalogue.Manager = string(sites.Builtin)
	h := newHarness(t, site)
	return h, onOwnGrid(h, site)
}

func TestAShortRunDoesNotWaitForTheEndOfALongOne(t *testing.T) {
	h, here := newOwnMachine(t)
	long := h.submit(api.Application{Stage: tasks(200)}, here)
	h.wait(5 * time.Minute)
	short := h.submit(api.Application{Stage: tasks(4)}, here)
	h.step()
	if foreseen := h.statusOf(short).ExpectedEnd.Sub(h.now); foreseen > 10*time.Minute {
		t.Errorf("the short run is to end in %s", foreseen)
	}
	h.finish(short, api.Done)
	if done := h.statusOf(long).Tasks.Done; done > 32 {
		t.Errorf("the short run waited until %d tasks of the long one were done", done)
	}
	h.finish(long, api.Done)
	h.wantAttempts(Succeeded, 204)
	h.wantAttempts(Lost, 0)
}

func TestLongRunsGetLikeShares(t *testing.T) {
	for _, cores := range []int{1, 4} {
		h, here := newOwnMachine(t)
		app := api.Application{Stage: tasks(400)}
		app.Resources.Cores = cores
		old := h.submit(app, here)
		h.wait(time.Hour)
		before, newer := h.statusOf(old).Tasks.Done, h.submit(app, here)
		h.wait(45 * time.Minute)
		if ofOld, ofNewer := h.statusOf(old).Tasks.Done-before, h.statusOf(newer).Tasks.Done; 2*min(ofOld, ofNewer) < max(ofOld, ofNewer) {
			t.Errorf("with tasks of %d cores, the old run has done %d and the new one %d", cores, ofOld, ofNewer)
		}
	}
}

func TestATurnCostsNoRunItsDeadline(t *testing.T) {
	h, here := newOwnMachine(t)
	urgent := api.Application{Stage: tasks(80)}
	urgent.Deadline.At = h.now.Add(25 * time.Minute)
	id := h.submit(urgent, here)
	h.wait(5 * time.Minute)
	h.submit(api.Application{Stage: tasks(200)}, here)
	if status := h.finish(id, api.Done); !*status.DeadlineMet {
		t.Errorf("%+v", status)
	}
}

func TestAQuoteSeesTheRunsOfAnEditedGrid(t *testing.T) {
	before, edited := newSite("here", 1, 1), newSite("here", 1, 2)
	before.grid, edited.grid = "before", "edited"
	before.catalogue.Manager, edited.catalogue.Manager = string(sites.Builtin), string(sites.Builtin)
	h := newHarness(t, before, edited)
	h.until(h.submit(api.Application{Stage: tasks(40)}, func(s *Submission) { s.Grid = before.grid }), running)
	snapshot := h.Preview(&Submission{Application: api.Application{Stage: tasks(1)}, Grid: edited.grid, Programs: []Program{"p"}, At: h.now})
	if taken := snapshot.Sites[0].Clusters[0].Taken; len(taken) == 0 {
		t.Errorf("it sees %+v", taken)
	}
}

func TestAKilledRunKeepsItsTasksOnlyIfItRanAlone(t *testing.T) {
	h := newHarness(t, newSite("a", 2, 1))
	first, second := h.submit(api.Application{Stage: tasks(4)}), h.submit(api.Application{Stage: tasks(4)})
	h.wait(20 * time.Second)
	h.Abandon(h.now, first)
	h.Abandon(h.now, second)
	h.wait(2 * time.Minute)
	if cut, kept := h.statusOf(first), h.statusOf(second); cut.Tasks.Done > 0 || !cut.AtRest() || kept.State != api.Done {
		t.Errorf("the first is %+v, and the second %+v", cut, kept)
	}
	h.Reattend(first)
	h.finish(first, api.Done)
}
