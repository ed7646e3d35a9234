package worker_test

import (
	"errors"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// startEach gives each program a lease with one task. They mostly sleep, so they all run at once.
func startEach(t *testing.T, programs ...wire.Program) (leases []*lease) {
	for _, program := range programs {
		l := newLease(t, program)
		l.feedTasks(1)
		l.start()
		leases = append(leases, l)
	}
	return leases
}

func TestALateWriterFinishesItsFile(t *testing.T) {
	t.Parallel()
	for _, l := range startEach(t,
		script(`echo whole > >({ sleep 0.4; cat; } | gzip | gunzip > f)`, "f"),
		script(`{ printf who; sleep 0.4; echo le; } > f &`, "f"),
		script(`{ sleep 0.4; echo whole; } | cat > f &`, "f"),
		script(`(sleep 0.4; echo whole > f) >/dev/null 2>&1 &`, "f"),
		script(`env -i setsid sh -c 'sleep 0.4; echo whole' > f &`, "f"),
		script(`{ printf who; sleep 0.4; echo le; } &`),
	) {
		if files := l.files(l.expect(1, wire.EventSucceeded, "")); files["f"]+files["stdout"] != "whole\n" {
			t.Errorf("%q leaves %q", l.contract.Terms.Program.Script, files)
		}
	}
}

func TestAWriterThatDoesNotFinishFailsItsTask(t *testing.T) {
	t.Parallel()
	for _, l := range startEach(t,
		script(`{ echo part; sleep 1000; } > f &`, "f"),
		script(`{ echo part; sleep 1000; } > f &`),
		script(`mkdir out; setsid sleep 1000 > out/run.log &`, "out"),
		script(`while :; do echo more >> f; sleep 0.1; done &`, "f"),
		script(`while :; do echo more; sleep 0.1; done &`),
		script(`sleep 1000 > "$GRIDBROKER_RESULT" &`),
	) {
		l.expect(1, wire.EventFailed, "was still writing")
	}
}

func TestADaemonIsKilledAndItsTaskIsDone(t *testing.T) {
	t.Parallel()
	for _, l := range startEach(t,
		script(`sleep 1000 &`),
		script(`setsid sleep 1000 &`),
		script(`sleep 1000 > server.log 2>&1 &`),
		script(`sleep 1000 > scratch & echo > f`, "f"),
		script(`echo > f; sleep 1000 < f &`, "f"),
	) {
		if got := l.files(l.expect(1, wire.EventSucceeded, ""))["stderr"]; !strings.Contains(got, "killed what the task left running: sleep") {
			t.Errorf("%q has the stderr %q", l.contract.Terms.Program.Script, got)
		}
	}
}

func TestTheWalltimeEndsTheWaitForLeftovers(t *testing.T) {
	t.Parallel()
	program := script(`(sleep 1000; echo > f) &`)
	program.Walltime = 500 * time.Millisecond
	newLease(t, program).runOne(wire.EventTimedOut, "walltime")
}

func TestAStrayWithNoEnvironmentIsFoundWithoutItsWorker(t *testing.T) {
	t.Parallel()
	l := newLease(t, script(`
		(cd /; env -i setsid sh -c 'echo $$ > "$0"; exec sleep 1000' "$HOME/bare" <&- >&- 2>&- &)
		echo $PPID > "$HOME/worker"; exec sleep 1000`))
	home := l.mailbox()
	l.feedTasks(1)
	l.start()
	found := l.pinned(home, "bare", "worker")
	// Stopped first, neither can act on the death of the other.
	l.must(errors.Join(l.job.Process.Signal(syscall.SIGSTOP), found["worker"].Signal(syscall.SIGSTOP)))
	l.must(errors.Join(l.job.Process.Kill(), found["worker"].Kill()))
	l.await("only the stray to be left", func() bool {
		alive, err := process.Alive([]string{l.tag()})
		l.must(err)
		working, left := alive[l.tag()]
		return left && !working
	})
	l.must(process.Kill(l.tag()))
	l.await("the stray to end", func() bool { return gone(found["bare"]) })
}
