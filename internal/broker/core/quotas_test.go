package core

import (
	"testing"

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
