package core

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestALeaseAheadOfItsPlanKeepsShortTasksInStock(t *testing.T) {
	for length, wantStock := range map[time.Duration]bool{time.Second: true, 5 * time.Second: false} {
		h := newHarness(t, newSite("a", 2, 1))
		h.tasksTake(length)
		id := h.submit(api.Application{Stage: tasks(5000)})
		h.until(id, func(status api.Status) bool { return status.Tasks.Done > 70 })
		ahead := h.applications[0].leases[0]
		clear(ahead.quotas)
		h.wait(3 * length)
		if held := len(ahead.Assignments); held < ahead.Slots || held > ahead.Slots != wantStock {
			t.Errorf("with tasks of %v, a lease of %d slots has %d", length, ahead.Slots, held)
		}
	}
}
