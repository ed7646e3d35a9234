package workercore

import (
	"slices"
	"testing"
	"time"
)

func TestAWorkerWithABellRestsUntilItRings(t *testing.T) {
	w := New(contract(0), time.Unix(0, 0))
	reads := func(now time.Duration, events ...Event) bool {
		asked := slices.ContainsFunc(w.Handle(now, events...), func(action Action) bool { _, is := action.(ReadFeed); return is })
		if asked {
			w.Handle(now, FeedRead{})
		}
		return asked
	}
	reads(0, Rung{})
	w.Handle(0, Prepared{}, tasks(0))
	wakes, spareReads, now := 0, 0, time.Duration(0)
	for ; w.Wake() < time.Minute; wakes++ {
		if now = w.Wake(); reads(now) {
			spareReads++
		}
	}
	if wakes > 30 || spareReads < 15 {
		t.Errorf("in a minute of one task it wakes %d times, and reads its feed %d times", wakes, spareReads)
	}
	if !reads(now+millisecond, Rung{}) {
		t.Error("a ring brings no read")
	}
}
