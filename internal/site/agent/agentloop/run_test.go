package agentloop_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/agent/agentloop"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites/agent"
)

func TestLeasesRunOneAfterAnother(t *testing.T) {
	t.Parallel()
	s := newSite(t).startAgent()
	first, second := s.buy(4, gated), s.buy(50, "echo $GRIDBROKER_SITE")
	s.until("the second waits for cores", func() bool { return strings.Contains(second.state.Waits, "waits for 2 cores") })
	s.openGate()
	s.wantSuccess(first)
	s.wantSuccess(second)
	if files := second.results[0].Files; len(files) != 1 || string(files[0].Content) != "lyon\n" || second.state.Nodes[0] != "c-1" {
		t.Errorf("a task leaves %+v, on %q", files, second.state.Nodes)
	}
}

func TestTheNextAgentTakesOverRunningAndQueuedLeases(t *testing.T) {
	t.Parallel()
	s := newSite(t).startAgent()
	running, queued := s.buy(6, gated), s.buy(4, gated)
	s.awaitEvents(running, 2)
	s.until("the second is queued", func() bool { return queued.state.Job != "" })
	s.stopAgent()
	s.openGate()
	s.until("tasks go on with no agent", func() bool { return len(s.words("ran")) == 6 })
	s.startAgent()
	s.wantSuccess(running)
	s.wantSuccess(queued)
	if ran := s.words("ran"); len(ran) != 10 {
		t.Errorf("the tasks that ran are %q, want 10", ran)
	}
}

func TestStopEndsRunningAndQueuedLeases(t *testing.T) {
	t.Parallel()
	s := newSite(t).startAgent()
	running, queued := s.buy(5, gated), s.buy(5, gated)
	s.awaitEvents(running, 2)
	s.until("the second is queued", func() bool { queued.stop = queued.state.Job != ""; return queued.stop })
	s.wantEnd(queued, wire.EndStopped, "")
	s.with(func() { running.stop = true })
	s.wantEnd(running, wire.EndStopped, "")
	if queued.state.Started || running.results[0].Kind != wire.EventInterrupted {
		t.Errorf("the queued lease is %+v, and the running one has %+v", queued.state, running.results)
	}
}

func TestLeasesThatDoNotStart(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.options.Site.Limits.Cores = 3
	s.startAgent()
	s.awaitEvents(s.buy(1, gated), 1)
	expired := s.buy(1, "true", func(terms *wire.Terms) { terms.Slots, terms.StartWithin = 1, 300*time.Millisecond })
	large := s.buy(1, "true", func(terms *wire.Terms) { terms.Slots = 4 })
	held := s.buy(1, "true")
	s.wantEnd(expired, wire.EndExpired, "did not start in time")
	s.wantEnd(large, wire.EndRefused, "limit of 3 cores")
	s.until("one waits for the limit", func() bool { return strings.Contains(held.state.Waits, "limit on cores") })
	s.openGate()
	s.wantSuccess(held)
}

// It is not parallel: a fork while the script is being written would make that unrunnable.
func TestAJobThatStartsNoWorkerIsQuoted(t *testing.T) {
	s := newSite(t)
	s.options.Executable = filepath.Join(s.shared, "broken")
	must(t, os.WriteFile(s.options.Executable, []byte("#!/bin/sh\nseq 9999; echo wrong architecture >&2; exit 1\n"), 0o700))
	s.wantEnd(s.startAgent().buy(1, "true"), wire.EndRefused, "9999\nwrong architecture")
}

func TestALeaseThatTheSpoolLostIsNeverRunAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t).startAgent()
	l := s.buy(1, gated)
	s.awaitEvents(l, 1)
	s.stopAgent()
	must(t, os.Rename(s.options.Spool, s.options.Spool+".lost"))
	s.startAgent().wantEnd(l, wire.EndDied, "no record")
}

func TestABrokenSpoolIsAProblem(t *testing.T) {
	t.Parallel()
	s := newSite(t).startAgent()
	s.wantSuccess(s.buy(1, "true"))
	must(t, os.Rename(s.options.Spool, s.options.Spool+".away"))
	s.wantEnd(s.buy(1, "true"), wire.EndRefused, "no such file")
	s.until("the broker is told", func() bool { return strings.Contains(s.problem, "the spool failed") })
	must(t, os.Rename(s.options.Spool+".away", s.options.Spool))
	s.until("the problem passes", func() bool { return s.problem == "" })
	s.wantSuccess(s.buy(1, "true"))
}

// hungListing is a driver whose listings never come back.
type hungListing struct{ agent.Driver }

func (hungListing) List(ctx context.Context, _ []agent.Job) ([]agent.JobStatus, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestAHungDriverHoldsUpNoTask(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.wrap = func(d agent.Driver) agent.Driver { return hungListing{d} }
	l := s.startAgent().buy(20, "true")
	s.awaitEvents(l, 40)
	s.stopAgent()
	if l.state.End != nil {
		t.Error("the lease ends while its job may be left")
	}
}

func TestRunRefusesWhatCannotWork(t *testing.T) {
	noPace, noSpool := newSite(t).options, newSite(t).options
	noPace.Pace, noSpool.Spool = agentloop.Pace{}, filepath.Join(noSpool.Executable, "spool")
	for want, options := range map[string]agentloop.Options{"above zero": noPace, "open the spool": noSpool} {
		if err := agentloop.Run(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
