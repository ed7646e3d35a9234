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

func TestAnEagerAgentHurriesOnlyAroundStartsAndEnds(t *testing.T) {
	measure := func(eager time.Duration) (shortLease time.Duration, quietActions int) {
		w := newWorld(t, 1, sites.Limits{})
		w.pace.SpoolPoll, w.pace.ManagerPoll, w.pace.QuietPoll, w.pace.IdleReport = 5*time.Second, 5*time.Second, 5*time.Second, 5*time.Second
		w.pace.Eager = eager
		w.restart()
		w.pass(time.Second)
		began := w.now
		w.running().stop = true
		w.finish()
		shortLease = w.now.Sub(began)
		w.running()
		w.pass(time.Minute)
		actions := func() int { return asked[ReadJournal](w) + asked[List](w) + asked[Exchange](w) }
		before := actions()
		w.pass(time.Minute)
		return shortLease, actions() - before
	}
	usualTime, usualActions := measure(0)
	eagerTime, eagerActions := measure(tick)
	if eagerTime > usualTime/2 {
		t.Errorf("a short lease takes %s, against %s at the usual pace", eagerTime, usualTime)
	}
	if eagerActions > usualActions+3 {
		t.Errorf("%d actions in a quiet minute, against %d at the usual pace", eagerActions, usualActions)
	}
}
