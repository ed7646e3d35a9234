package agentcore

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/sites"
)

func TestLeasesThatAreAlikeGoAsOneArray(t *testing.T) {
	// Two kinds of six leases each.
	for arraySize, calls := range map[int]int{0: 12, 1: 12, 4: 4, 100: 2} {
		w := newWorld(t, 1, sites.Limits{})
		w.arraySize = arraySize
		w.restart()
		w.delay = func(Action) time.Duration { return time.Duration(w.random.IntN(8)) * tick }
		for i := range 12 {
			w.buy(1).terms.Slots = 1 + i%2
		}
		w.finish()
		if got := asked[Submit](w) + asked[SubmitArray](w); got != calls {
			t.Errorf("with arrays of %d, there are %d submissions, want %d", arraySize, got, calls)
		}
		for _, d := range w.deals {
			if len(d.events) != 2 {
				t.Errorf("with arrays of %d, lease %s ends as %+v", arraySize, d.tag, d.end)
			}
		}
	}
}

func TestAnArrayInDoubtIsLookedFor(t *testing.T) {
	for queued, calls := range map[bool]int{true: 1, false: 2} {
		w := newWorld(t, 1, sites.Limits{})
		w.arraySize = 100
		w.restart()
		fail[SubmitArray](w, 1, fault{err: errInjected, anyway: queued})
		first, second := w.buy(1), w.buy(1)
		w.finish()
		if got := asked[Submit](w) + asked[SubmitArray](w); got != calls || first.claims+second.claims != 2 {
			t.Errorf("queued is %v: %d submissions, and %d leases ran", queued, got, first.claims+second.claims)
		}
	}
}
