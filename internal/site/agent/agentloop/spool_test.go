package agentloop_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/internal/site/agent/agentloop"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
)

func TestEveryPaceIsWhole(t *testing.T) {
	for _, manager := range []sites.Manager{sites.Builtin, sites.OAR, sites.Slurm} {
		must(t, agentloop.PaceFor(manager, false).Check())
		must(t, agentloop.PaceFor(manager, true).Check())
	}
}

func TestASecondAgentIsKeptOutOfASpool(t *testing.T) {
	t.Parallel()
	s := newSite(t).startAgent()
	s.wantSuccess(s.buy(1, "true"))
	second := s.options
	second.Site.Spool, second.Spool = s.options.Spool, t.TempDir()
	host, _ := os.Hostname()
	want := fmt.Sprintf("in use by another agent (process %d on %s)", os.Getpid(), host)
	if err := agentloop.Run(t.Context(), second); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the second agent gives %v, want %q", err, want)
	}
}

// commandSpy passes on the program of each job.
type commandSpy struct {
	agent.Driver
	programs chan string
}

func (d commandSpy) Submit(ctx context.Context, job agent.Job) error {
	d.programs <- job.Command[0]
	return d.Driver.Submit(ctx, job)
}

// It is not parallel: a fork while the copy is being written would make that unrunnable.
func TestBatchNodesRunACopyThatStaysWhileJobsMayNeedIt(t *testing.T) {
	s, programs := newSite(t), make(chan string, 10)
	s.options.Site.Manager = sites.Slurm
	s.wrap = func(d agent.Driver) agent.Driver { return commandSpy{d, programs} }
	s.startAgent()
	inherited := s.buy(1, gated)
	s.awaitEvents(inherited, 1)
	old := <-programs
	if filepath.Dir(old) != filepath.Join(s.options.Spool, "workers") {
		t.Fatalf("the job runs %s", old)
	}
	s.stopAgent()

	upgrade := filepath.Join(t.TempDir(), "gridbroker")
	must(t, os.WriteFile(upgrade, fmt.Appendf(nil, "#!/bin/sh\nexec '%s' \"$@\"\n", s.options.Executable), 0o700))
	s.options.Executable = upgrade
	s.startAgent()
	later := s.buy(1, "true")
	if program := <-programs; program == old {
		t.Error("a new job runs the old program")
	}
	_, err := os.Stat(old)
	must(t, err)
	s.openGate()
	s.wantSuccess(inherited)
	s.wantSuccess(later)
	s.until("the old copy is removed", func() bool {
		_, err := os.Stat(old)
		return err != nil
	})
}
