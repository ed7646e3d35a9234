package core

import (
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
)

func TestASiteThatLacksAScriptsFolderPointsToInputs(t *testing.T) {
	site := newSite("a", 1, 1)
	site.lack = "it has no folder"
	h, app := newHarness(t, site), inPlace(1)
	app.Batch = &api.BatchScript{Manager: api.BatchSlurm}
	h.wantText(h.finish(h.submit(app), api.Failed).Reason, "send what it reads with --inputs")
}

// A bid may be won between a plan's snapshot and its purchases, so the planner's count is not enough.
func TestNoLeaseIsBoughtBeyondTheTasksThatMayRun(t *testing.T) {
	h, app := newHarness(t, newSite("a", 1, 1)), inPlace(16)
	app.MaxRunning = 1
	id := h.submit(app)
	h.until(id, running)
	l := h.Core.active[0].leases[0]
	offer, _ := l.site.offer(l.Cluster)
	if h.Core.buy(h.now, l.group, planning.Purchase{Site: "a", Offer: offer, Shape: l.Shape, Slots: 1, Paid: l.Paid}) != nil {
		t.Error("a second slot was bought")
	}
}
