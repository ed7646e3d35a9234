package core

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

func TestTheQuotaCountsOnlyApplicationsThatHaveNotEnded(t *testing.T) {
	h, app := newHarness(t, newSite("a", 1, 1)), api.Application{Stage: tasks(4)}
	h.openAccount("lab", 1000)
	first, second := h.submit(app, as("lab")), h.submit(app, as("lab"))
	h.must(h.SetQuota("lab", api.QuotaChange{Applications: new(1)}))
	h.must(h.SetQuota("lab", api.QuotaChange{Storage: new(units.GiB)}))
	h.must(h.Cancel(h.now, second))
	h.step()

	third := h.submission(app)
	third.Account = "lab"
	_, err := h.Submit(third)
	h.wantRefusal(err, api.CodeOverQuota)
	retry := Resumption{ID: second, Retry: true}
	retry.Progress = h.progressFor(retry)
	h.wantRefusal(h.Resume(h.now, retry), api.CodeOverQuota)
	h.submit(app) // The owner has no quota.
	h.resume(Resumption{ID: first})

	h.finish(first, api.Done)
	h.resume(Resumption{ID: second, Retry: true})
	h.finish(second, api.Done)
}

func TestAFullAccountLosesNoTaskAndStartsNoOther(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	h.openAccount("lab", 1000)
	id := h.submit(api.Application{Stage: tasks(40)}, as("lab"))
	started := h.until(id, allRunning(4))
	h.SetStorageFull("lab", "it is full")
	h.wait(time.Hour)
	waiting := h.statusOf(id)
	h.wantCounts(waiting, started.Tasks.Done+4, 0)
	h.wantText(waiting.Reason, "it is full")
	if ids := h.WaitingForStorage("lab"); len(ids) != 1 || ids[0] != waiting.ID || h.WaitingForStorage(Owner) != nil {
		t.Errorf("%q wait for storage", ids)
	}
	if waiting.OpenLeases > 0 {
		t.Errorf("it pays for %d leases while it waits", waiting.OpenLeases)
	}
	h.finish(h.submit(api.Application{Stage: tasks(4)}), api.Done)

	h.SetStorageFull("lab", "")
	h.finish(id, api.Done)
	h.wantAttempts(Succeeded, 44)
}
