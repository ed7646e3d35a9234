package agentcore

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/sites"
)

func TestAQuietManagerIsLeftAloneUntilALeaseEnds(t *testing.T) {
	w := newWorld(t, 1, sites.Limits{})
	w.pace.QuietPoll = 30 * time.Second
	w.restart()
	for range 20 {
		w.buy(0)
	}
	last := w.running()
	w.pass(3 * time.Minute)
	before := asked[List](w)
	w.pass(5 * time.Minute)
	if asked[List](w)-before < 9 || asked[List](w)-before > 10 {
		t.Errorf("%d listings in five quiet minutes, want one every 30 s", asked[List](w)-before)
	}
	before = asked[List](w)
	w.until("a listing has just been made", func() bool { return asked[List](w) > before })
	last.stop = true
	w.pass(5 * time.Second)
	if last.end == nil {
		t.Error("a lease that has ended waits for the next slow listing")
	}
}
