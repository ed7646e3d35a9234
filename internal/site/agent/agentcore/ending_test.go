package agentcore

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
)

func (w *world) wantEnd(d *deal, cause wire.Cause, detail string) {
	w.t.Helper()
	w.finish()
	if d.end.Cause != cause || !strings.Contains(d.end.Detail, detail) {
		w.t.Errorf("the lease ends as %+v, want %s with %q", *d.end, cause, detail)
	}
}

func TestEndsOfStartedLeases(t *testing.T) {
	for _, c := range []struct {
		name   string
		upset  func(*world, *deal)
		cause  wire.Cause
		detail string
	}{
		{"left alone", func(*world, *deal) {}, wire.EndPaidTime, ""},
		{"stopped", func(_ *world, d *deal) { d.stop = true }, wire.EndStopped, ""},
		{"deaf to a stop", func(w *world, d *deal) { w.deaf, d.stop = true, true }, wire.EndStopped, "was cancelled"},
		{"killed", func(w *world, _ *deal) { w.jobs = nil }, wire.EndDied, "output ends with: last line"},
		{"killed while the agent is away", func(w *world, _ *deal) { w.jobs = nil; w.restart() }, wire.EndDied, "disappeared"},
		{"node lost", func(w *world, _ *deal) { w.jobs[0].state = agent.JobLost }, wire.EndSiteFault, "lost its job"},
		{"preempted, with time for a last word", func(w *world, d *deal) {
			f := w.folders[d.tag]
			f.entries = append(f.entries, record.Entry{At: w.now.Sub(w.jobs[0].start), End: &wire.End{Cause: wire.EndDied}})
			w.jobs[0].state = agent.JobLost
		}, wire.EndSiteFault, "lost its job"},
		{"requeued for a day", func(w *world, _ *deal) {
			w.jobs[0].state, w.jobs[0].start = agent.JobQueued, w.now.Add(24*time.Hour)
		}, wire.EndDied, "disappeared"},
		{"in an unknown state", func(w *world, _ *deal) { w.jobs[0].state = agent.JobUnknown }, wire.EndPaidTime, ""},
		{"spool wiped", func(w *world, _ *deal) { clear(w.folders); w.restart() }, wire.EndDied, "no record"},
		{"journal unreadable", func(w *world, _ *deal) { fail[ReadJournal](w, always, fault{err: errInjected}) }, wire.EndSiteFault, "injected"},
		{"journal unreadable after a recorded end", func(w *world, d *deal) {
			w.jobs, w.folders[d.tag].end = nil, &wire.End{Cause: wire.EndDied}
			fail[ReadJournal](w, always, fault{err: errInjected})
			w.restart()
		}, wire.EndSiteFault, "injected"},
		{"feed unwritable", func(w *world, d *deal) { d.tasks = 1; fail[Feed](w, always, fault{err: errInjected}) }, wire.EndSiteFault, "injected"},
		{"settled by the broker", func(_ *world, d *deal) { d.end = &wire.End{Cause: wire.EndDied} }, wire.EndDied, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, 1, sites.Limits{})
			d := w.running()
			c.upset(w, d)
			w.wantEnd(d, c.cause, c.detail)
			if got := asked[Submit](w); got != 1 {
				t.Errorf("%d submissions, want 1", got)
			}
		})
	}
}

func TestEndsOfUnstartedLeases(t *testing.T) {
	queued := func(w *world) {
		w.until("it is queued", func() bool { return len(w.jobs) > 0 })
		w.pass(2 * time.Second)
	}
	for _, c := range []struct {
		name    string
		upset   func(*world, *deal)
		cause   wire.Cause
		detail  string
		submits int
	}{
		{"expired", func(*world, *deal) {}, wire.EndExpired, "local manager's queue", 1},
		{"expired on arrival", func(w *world, d *deal) { d.startBy = w.now }, wire.EndExpired, "", 0},
		{"stopped on arrival", func(_ *world, d *deal) { d.stop = true }, wire.EndStopped, "", 0},
		{"stopped in the queue", func(w *world, d *deal) { queued(w); d.stop = true }, wire.EndStopped, "", 1},
		{"stopped while the agent is away", func(w *world, d *deal) { queued(w); d.stop = true; w.restart() }, wire.EndStopped, "", 1},
		{"stopped during its submission", func(w *world, d *deal) {
			w.delay = slow[Submit](time.Minute)
			w.until("it is submitted", func() bool { return asked[Submit](w) > 0 })
			d.stop = true
		}, wire.EndStopped, "", 1},
		{"deleted from the queue", func(w *world, _ *deal) { queued(w); w.jobs = nil }, wire.EndRefused, "last line", 1},
		{"refused by the manager", func(w *world, _ *deal) {
			fail[Submit](w, 1, fault{err: fmt.Errorf("%w: no such account", agent.ErrRefused)})
		}, wire.EndRefused, "no such account", 1},
		{"never queued", func(w *world, _ *deal) { fail[Submit](w, always, fault{err: errInjected}) }, wire.EndRefused, "injected", maxSubmissions},
		{"no room in the spool", func(w *world, _ *deal) { fail[Create](w, 1, fault{err: errInjected}) }, wire.EndRefused, "injected", 0},
		{"inputs out of reach", func(w *world, d *deal) {
			d.terms.Program.Inputs = []api.Input{{Checksum: "a"}}
			fail[Fetch](w, always, fault{err: errInjected})
		}, wire.EndRefused, "inputs could not be fetched", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, 1, sites.Limits{})
			w.queueWait = 24 * time.Hour
			d := w.buy(1)
			c.upset(w, d)
			w.wantEnd(d, c.cause, c.detail)
			if got := asked[Submit](w); got != c.submits || d.elapsed != 0 {
				t.Errorf("%d submissions and %v to pay, want %d and nothing", got, d.elapsed, c.submits)
			}
		})
	}
}

// slow delays the actions of one type.
func slow[A Action](by time.Duration) func(Action) time.Duration {
	return func(action Action) time.Duration {
		if _, is := action.(A); is {
			return by
		}
		return 0
	}
}

func TestQueueTimeAndLateReportsAreNotBilled(t *testing.T) {
	w := newWorld(t, 1, sites.Limits{})
	w.queueWait = time.Hour
	d := w.buy(0)
	d.terms.Paid, d.startBy = time.Minute, w.now.Add(2*time.Hour)
	w.pass(time.Minute)
	fail[Exchange](w, always, fault{err: errInjected})
	w.pass(3 * time.Hour)
	w.heal()
	w.restart()
	w.wantEnd(d, wire.EndPaidTime, "")
	if d.elapsed != time.Minute {
		t.Errorf("%v is billed, want a minute", d.elapsed)
	}
}
