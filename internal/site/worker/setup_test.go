package worker_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/needs"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

func TestTasksGetWhatTheSetupLeaves(t *testing.T) {
	t.Parallel()
	needs.Program(t, "bash")
	l := newLease(t, words("tool"))
	home := l.mailbox()
	l.must(os.WriteFile(filepath.Join(home, ".bash_profile"), []byte(`echo Welcome; cd /
export GRIDBROKER_TOKEN=secret
module() { PATH="$HOME:$PATH"; }
`), 0o600))
	l.must(os.WriteFile(filepath.Join(home, "tool"), []byte(`#!/bin/sh
echo "$LINES2|$GRIDBROKER_TOKEN|$GRIDBROKER_TASK|$GRIDBROKER_SITE|$(cat "$HOME/runs")"
`), 0o700))
	l.contract.Setup = `module load tool
echo "on $GRIDBROKER_SITE" >> ~/runs
export LINES2='a=1
b' GRIDBROKER_SITE=elsewhere
sleep 600 &`
	l.feedTasks(2)
	l.start()
	if got := l.files(l.expect(2, wire.EventSucceeded, ""))["stdout"]; got != "a=1\nb||2|lyon|on lyon\n" {
		t.Errorf("the second task prints %q", got)
	}
}

func TestAFailedSetupIsTheSitesFault(t *testing.T) {
	t.Parallel()
	for setup, detail := range map[string]string{
		"echo first; echo no gcc >&2; (exit 3)\necho unreached": "the site's setup failed: exit code 3: first\nno gcc",
		"seq 100000; false": "99999\n100000",
		"no-such-command":   "exit code 127: setup: ",
		"exit 0":            "it left its shell",
		"sleep 600":         "the paid time ended before the setup did",
	} {
		l := newLease(t, words("true"))
		l.mailbox()
		l.contract.Setup = setup
		if setup == "sleep 600" {
			l.contract.Terms.Paid = time.Second
		}
		l.feedTasks(1)
		l.start()
		l.expectEnd(wire.EndSiteFault, detail)
		if len(l.journal.Events) > 0 {
			t.Errorf("%q: a task has the events %+v", setup, l.journal.Events)
		}
	}
}

func TestAParallelTaskIsToldItsNodes(t *testing.T) {
	t.Parallel()
	cores := units.Resources{Cores: 2}
	for want, shape := range map[string]wire.Shape{
		"6 2 a a b b c c\n": {Resources: cores, Nodes: 3},
		"5 1 a a b b c\n":   {Resources: cores, Nodes: 3, Ranks: 5, Threads: 1},
		"1 1 a\n":           {Resources: cores, Exclusive: true, Ranks: 1, Threads: 1},
	} {
		l := newLease(t, script(`echo $GRIDBROKER_CORES $OMP_NUM_THREADS $(cat "$GRIDBROKER_NODEFILE")`))
		l.contract.Terms.Program.Shape = shape
		l.environment = []string{agent.HostsVariable + "=a b c"}
		if got := l.files(l.runOne(wire.EventSucceeded, ""))["stdout"]; got != want {
			t.Errorf("%+v gives %q, want %q", shape, got, want)
		}
	}
}

func TestTooFewHostsAreTheSitesFault(t *testing.T) {
	t.Parallel()
	l := newLease(t, words("true"))
	l.contract.Terms.Program.Nodes = 2
	l.environment = []string{agent.HostsVariable + "=a"}
	l.start()
	l.expectEnd(wire.EndSiteFault, `the lease has 2 nodes, and the local manager gave its job the hosts "a"`)
}
