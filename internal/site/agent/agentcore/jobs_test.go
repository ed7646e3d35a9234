package agentcore

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
)

func TestAFailedSubmissionIsUnknown(t *testing.T) {
	for queuedAnyway, submits := range map[bool]int{true: 1, false: 2} {
		w := newWorld(t, 1, sites.Limits{})
		w.queueWait = time.Minute
		fail[Submit](w, 1, fault{err: errInjected, anyway: queuedAnyway})
		d := w.buy(5)
		w.wantEnd(d, wire.EndStopped, "")
		if asked[Submit](w) != submits || len(d.events) != 10 {
			t.Errorf("queued anyway %v: %d submissions and %d events, want %d and 10", queuedAnyway, asked[Submit](w), len(d.events), submits)
		}
	}
}

func TestLeasesAreSubmittedInTheBrokersOrder(t *testing.T) {
	for seed := range uint64(20) {
		w := newWorld(t, seed, sites.Limits{})
		w.queueWait = time.Hour
		w.delay = func(Action) time.Duration { return time.Duration(w.random.IntN(10)) * tick }
		for range 5 {
			w.buy(1).terms.Program.Inputs = []api.Input{{Checksum: "a"}}[:seed%2]
		}
		w.until("all are queued", func() bool { return len(w.jobs) == 5 })
		for i, job := range w.jobs {
			if job.Tag != w.deals[i].tag {
				t.Fatalf("seed %d: job %d is %s", seed, i, job.Tag)
			}
		}
	}
}

func TestNothingIsResubmittedWhileListingsFail(t *testing.T) {
	w := newWorld(t, 1, sites.Limits{Cores: 2})
	w.queueWait = time.Hour
	fail[List](w, always, fault{err: errInjected})
	w.buy(1)
	w.buy(1)
	w.pass(4 * time.Minute)
	if asked[Submit](w) != 1 {
		t.Errorf("%d submissions, want 1", asked[Submit](w))
	}
}

func TestCallsToTheManagerStayFlat(t *testing.T) {
	w := newWorld(t, 1, sites.Limits{})
	w.pass(time.Minute)
	if asked[List](w)+asked[ReadJournal](w) > 0 {
		t.Errorf("an agent with no lease polls: %v", w.asked)
	}
	for range 50 {
		w.buy(0)
	}
	w.pass(time.Minute)
	clear(w.asked)
	w.pass(time.Minute)
	if asked[List](w) > 60 || asked[Describe](w) > 6 || asked[Submit](w) > 0 {
		t.Errorf("a minute with 50 leases takes %v", w.asked)
	}
}

func TestAJobThatIsSlowToGoIsCancelledSeldom(t *testing.T) {
	w := newWorld(t, 1, sites.Limits{})
	d := w.running()
	w.deaf, w.sticky, d.stop = true, true, true
	w.pass(4 * testPace().Linger)
	if got := asked[Cancel](w); got < 2 || got > 3 || d.end != nil {
		t.Errorf("%d cancels and the end %v, want 2 or 3 and none", got, d.end)
	}
}

func TestASlowManagerHoldsUpNoTask(t *testing.T) {
	w := newWorld(t, 1, sites.Limits{})
	d := w.running()
	w.delay = slow[List](time.Hour)
	w.pass(5 * time.Second)
	d.tasks = 100
	w.pass(5 * time.Second)
	if len(d.events) != 200 {
		t.Errorf("%d events, want 200", len(d.events))
	}
}
