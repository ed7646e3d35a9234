package agentcore

import (
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

// sparingWorld has an agent that has just started at the pace for OAR or Slurm.
func sparingWorld(t *testing.T) *world {
	w := newWorld(t, 1, sites.Limits{})
	w.pace, w.arraySize = sparingPace(), 100
	clear(w.asked)
	w.restart()
	return w
}

// commands counts as Slurm would, to which a description is three.
func (w *world) commands() int {
	return 3*asked[Describe](w) + asked[List](w) + asked[Submit](w) + asked[SubmitArray](w) + asked[Cancel](w)
}

func (w *world) wantCommands(during string, most int) {
	w.t.Helper()
	if w.commands() > most {
		w.t.Errorf("%d commands %s, want at most %d: %v", w.commands(), during, most, w.asked)
	}
	clear(w.asked)
}

func TestLongTasksCostAtMostTwoCallsAMinute(t *testing.T) {
	w := sparingWorld(t)
	for range 10 {
		w.buy(0).terms.Paid = 10*time.Minute + 30*time.Second
	}
	w.pass(10 * time.Second)
	w.wantCommands("to start", 7)
	for range 10 {
		w.pass(time.Minute)
		w.wantCommands("in a minute", 1)
	}
	w.pass(25 * time.Second)
	for _, d := range w.deals {
		if d.end == nil {
			t.Errorf("lease %s has not ended 5 s after its worker", d.tag)
		}
	}
	w.wantCommands("to end", 3)
}

func TestAWorkerThatVanishesIsMissedWithinSeconds(t *testing.T) {
	w := sparingWorld(t)
	d := w.running()
	w.pass(5 * time.Minute)
	w.jobs = nil
	w.pass(w.pace.WorkerSilence + 2*time.Second)
	if d.end == nil || d.end.Cause != wire.EndDied {
		t.Errorf("the lease's end is %+v", d.end)
	}
}

func TestALeaseWhoseEndCannotBeListedSaysWhy(t *testing.T) {
	w := sparingWorld(t)
	d := w.running()
	fail[List](w, always, fault{err: errInjected})
	d.stop = true
	w.pass(time.Minute)
	if d.end != nil || !strings.Contains(d.waits, errInjected.Error()) {
		t.Errorf("its end is %+v, and it waits as %q", d.end, d.waits)
	}
	w.heal()
	w.wantEnd(d, wire.EndStopped, "")
}

func TestAQueuedJobIsListedEverLessOftenAndItsStartIsSeenAtOnce(t *testing.T) {
	w := sparingWorld(t)
	w.queueWait = 10 * time.Minute
	d := w.buy(0)
	d.startBy = w.now.Add(time.Hour)
	w.pass(10 * time.Minute)
	w.wantCommands("in the queue", 16)
	w.pass(5 * time.Second)
	if !d.started {
		t.Error("its start waits for a listing")
	}
}

func TestAnIdleAgentDescribesSeldomUnlessAsked(t *testing.T) {
	w := sparingWorld(t)
	var received time.Time
	var catalogue *wire.Catalogue
	for range time.Hour / time.Second {
		w.pass(time.Second)
		if w.catalogue != catalogue {
			catalogue, received = w.catalogue, w.now
		}
		if w.now.Sub(received) > catalogue.Offers[0].Lifetime {
			t.Fatal("the offer has expired")
		}
	}
	w.wantCommands("in an idle hour", 3*5)
	w.pass(time.Minute)
	w.wantsOffers = true
	w.pass(w.pace.IdleReport + time.Second)
	if w.wantsOffers || w.catalogue.Age > time.Second || w.catalogue.Refresh != w.pace.Describe {
		t.Errorf("a broker that asks has %+v", w.catalogue)
	}
	clear(w.asked)
	for range 5 * time.Minute / tick {
		w.wantsOffers = true
		w.step()
	}
	w.wantCommands("for a broker that never stops asking", 3*10)
}

func TestADescriptionThatFailsIsReportedAndTriedEverLessOften(t *testing.T) {
	w := sparingWorld(t)
	w.pass(10 * time.Minute)
	fail[Describe](w, always, fault{err: errInjected})
	w.wantsOffers = true
	w.pass(w.pace.IdleReport + time.Second)
	if !strings.Contains(w.report.Problem, errInjected.Error()) {
		t.Errorf("the problem is %q", w.report.Problem)
	}
	w.wantsOffers = false
	w.pass(time.Hour)
	w.wantCommands("in an hour of failures", 3*14)
	w.heal()
	w.wantsOffers = true
	w.pass(w.pace.Describe + w.pace.IdleReport)
	if w.report.Problem != "" {
		t.Errorf("once it is mended, the problem is %q", w.report.Problem)
	}
}

func TestPollKeepsAllCallsApart(t *testing.T) {
	const poll = 20 * time.Second
	w := sparingWorld(t)
	w.site.Poll, w.arraySize, w.calls = units.Seconds(poll), 0, nil
	w.restart()
	var last time.Time
	w.fault = func(action Action) fault {
		if lane(action) == "manager" {
			if w.now.Sub(last) < poll {
				t.Errorf("%T comes %v after the last call", action, w.now.Sub(last))
			}
			last = w.now
		}
		return fault{}
	}
	for range 5 {
		w.buy(1)
	}
	w.finish()
	for _, d := range w.deals {
		if len(d.events) != 2 {
			t.Errorf("lease %s ends as %+v", d.tag, d.end)
		}
	}
}
