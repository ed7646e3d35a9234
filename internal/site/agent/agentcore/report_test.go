package agentcore

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

func TestOldAnswersAreDropped(t *testing.T) {
	w := newWorld(t, 1, sites.Limits{})
	d := w.running()
	latest := w.report.Stamp
	for _, stamp := range []wire.Stamp{
		{Incarnation: latest.Incarnation, Sequence: latest.Sequence - 1}, latest,
		{Incarnation: latest.Incarnation, Sequence: latest.Sequence + 100}, {Incarnation: "earlier", Sequence: latest.Sequence + 1},
	} {
		w.handle(Answered{Orders: wire.Orders{Answers: stamp}})
	}
	w.wantEnd(d, wire.EndPaidTime, "")
}

func TestTheCatalogueIsRepeatedUntilAnsweredAndRenewed(t *testing.T) {
	w := newWorld(t, 1, sites.Limits{Cores: 4, Walltime: units.Seconds(time.Hour)})
	fail[Exchange](w, 3, fault{err: errInjected})
	w.until("a report arrives", func() bool { return w.report.Stamp.Sequence > 0 })
	catalogue, sent := w.report.Catalogue, w.now
	if catalogue == nil || catalogue.MaxCores != 4 || catalogue.Offers[0].MaxPaid != time.Hour || catalogue.Offers[0].Check() != nil {
		t.Fatalf("the first report to arrive has the catalogue %+v", catalogue)
	}
	w.until("a report goes without it", func() bool { return w.report.Catalogue == nil })
	w.until("it is renewed", func() bool { return w.report.Catalogue != nil })
	if age := w.now.Sub(sent); age > catalogue.Offers[0].Lifetime*2/3 {
		t.Errorf("offers of %v are renewed after %v", catalogue.Offers[0].Lifetime, age)
	}
}

func TestProblemsAreReportedUntilTheyPass(t *testing.T) {
	for problem, start := range map[string]func(*world){
		"the spool failed: injected":        func(w *world) { fail[Create](w, 1, fault{err: errInjected}); w.buy(1) },
		"the local manager does not answer": func(w *world) { fail[Describe](w, always, fault{err: errInjected}) },
	} {
		w := newWorld(t, 1, sites.Limits{})
		start(w)
		w.until(problem, func() bool { return strings.HasPrefix(w.report.Problem, problem) })
		w.heal()
		w.until("the problem passes", func() bool { return w.report.Problem == "" })
	}
}

func TestMemoryAndReportsAreBoundedWhileTheBrokerIsAway(t *testing.T) {
	for tasks, printed := range map[int]int{20_000: 0, 4_000: 16 << 10} {
		w := newWorld(t, 1, sites.Limits{})
		d := w.running()
		d.tasks, d.inline = tasks, make([]byte, printed)
		w.until("the tasks are fed", func() bool { return w.folders[d.tag].fed.Ticket > 0 })
		fail[Exchange](w, always, fault{err: errInjected})
		w.pass(time.Minute)
		if held := w.agent.leases[0].backlog; len(held.events) > maxBacklogEvents+maxEventsPerRead || held.bytes > maxBacklogBytes+maxEventsPerRead*(printed+200) {
			t.Errorf("the agent holds %d events of %d bytes", len(held.events), held.bytes)
		}
		w.heal()
		w.until("events arrive", func() bool { return len(d.events) > 0 })
		if text, err := json.Marshal(w.report); err != nil || len(text) > 8<<20 {
			t.Errorf("a report of %d bytes (%v)", len(text), err)
		}
		w.finish()
		if len(d.events) != 2*tasks {
			t.Errorf("%d events, want %d", len(d.events), 2*tasks)
		}
	}
}

func TestAnInputComesOnceForAllLeases(t *testing.T) {
	w := newWorld(t, 1, sites.Limits{})
	w.delay = slow[Fetch](10 * time.Second)
	for range 3 {
		w.buy(1).terms.Program.Inputs = []api.Input{{Checksum: "a"}, {Checksum: "b"}, {Checksum: "a"}}
	}
	w.pass(5 * time.Second)
	if asked[Fetch](w) != 1 {
		t.Errorf("%d fetches are under way, want 1", asked[Fetch](w))
	}
	w.finish()
	if w.downloads != 2 {
		t.Errorf("%d downloads, want 2", w.downloads)
	}
}

func TestAnOutputThatCannotBeSentFailsItsAttemptOnly(t *testing.T) {
	w := newWorld(t, 1, sites.Limits{})
	w.fault = func(action Action) fault {
		if upload, is := action.(Upload); is && upload.Checksum == "sum1" {
			return fault{err: errInjected}
		}
		return fault{}
	}
	d := w.buy(2)
	d.uploads = true
	w.finish()
	if first, second := d.events[1], d.events[3]; first.Kind != wire.EventFailed || !strings.Contains(first.Reason, "injected") || second.Kind != wire.EventSucceeded {
		t.Errorf("the outcomes are %+v and %+v", first, second)
	}
}
