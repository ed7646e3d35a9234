package worker_test

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// forks starts a process that stays in the task's group, one that leaves it, one
// that is also an orphan at once, and one that also drops its environment.
// Each writes its pid in $HOME, and keeps the task's streams open.
const forks = `
	nap='echo $$ > "$0"; exec sleep 1000'
	sh -c "$nap" "$HOME/grouped" &
	setsid sh -c "$nap" "$HOME/apart" &
	(setsid sh -c "$nap" "$HOME/orphan" &)
	(env -i setsid sh -c "$nap" "$HOME/bare" &)
	echo $PPID > "$HOME/worker"; echo $$ > "$HOME/task"
	until [ -e "$HOME/end" ]; do sleep 0.01; done`

// pinned finds the processes whose pids are in these files, by a handle that no other can come to have.
func (l *lease) pinned(folder string, names ...string) map[string]*os.Process {
	found := map[string]*os.Process{}
	for _, name := range names {
		pid, err := strconv.Atoi(l.awaitLine(folder, name))
		l.must(err)
		pinned, err := os.FindProcess(pid)
		l.must(err)
		l.Cleanup(func() { _ = pinned.Kill() })
		found[name] = pinned
	}
	return found
}

func gone(pinned *os.Process) bool {
	return errors.Is(pinned.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

func (l *lease) expectGone(processes map[string]*os.Process) {
	l.Helper()
	for name, pinned := range processes {
		if !gone(pinned) {
			l.Errorf("the process %q is left", name)
		}
	}
}

func startForks(t *testing.T) (l *lease, home string, forked map[string]*os.Process) {
	l = newLease(t, script(`[ $GRIDBROKER_TASK = 1 ] || exit 0`+forks))
	l.contract.Terms.Slots = 2
	home = l.mailbox()
	l.feedTasks(1)
	l.start()
	return l, home, l.pinned(home, "grouped", "apart", "orphan", "bare", "task")
}

func TestForkedChildrenEndWithTheirTaskAndNoSooner(t *testing.T) {
	t.Parallel()
	l, home, forked := startForks(t)
	l.feedTasks(1)
	l.expect(2, wire.EventSucceeded, "")
	for name, pinned := range forked {
		if gone(pinned) {
			t.Errorf("the process %q ended with another task", name)
		}
	}
	l.must(os.WriteFile(home+"/end", nil, 0o600))
	l.expect(1, wire.EventSucceeded, "")
	l.expectGone(forked)
}

func TestAForkedChildThatPrintsDoesNotHoldItsTask(t *testing.T) {
	t.Parallel()
	newLease(t, script(`setsid sh -c "while sleep 0.2; do echo; done" >&2 &`)).runOne(wire.EventSucceeded, "")
}

func TestKillTheKeeper(t *testing.T) {
	t.Parallel()
	l, _, forked := startForks(t)
	l.must(l.job.Process.Kill())
	l.expectEnd(wire.EndDied, "was killed")
	l.expect(1, wire.EventInterrupted, "")
	l.expectGone(forked)
}

func TestKillTheWorker(t *testing.T) {
	t.Parallel()
	l, home, forked := startForks(t)
	l.must(l.pinned(home, "worker")["worker"].Kill())
	if err := l.job.Wait(); err == nil {
		t.Error("the job succeeded")
	}
	l.expectGone(forked)
	l.read()
	if l.journal.End != nil || len(l.journal.Events) != 1 || l.hasProcesses() {
		t.Errorf("the journal is %+v; processes are left: %t", l.journal, l.hasProcesses())
	}
}

func TestKillBoth(t *testing.T) {
	t.Parallel()
	l, home, _ := startForks(t)
	worker := l.pinned(home, "worker")["worker"]
	// Stopped first, neither can act on the death of the other.
	for _, each := range []*os.Process{l.job.Process, worker} {
		l.must(each.Signal(syscall.SIGSTOP))
		l.await("a stop", func() bool {
			status, err := os.ReadFile("/proc/" + strconv.Itoa(each.Pid) + "/status")
			l.must(err)
			return strings.Contains(string(status), "(stopped)")
		})
	}
	l.must(errors.Join(l.job.Process.Kill(), worker.Kill()))
	l.await("only strays to be left", func() bool {
		alive, err := process.Alive([]string{l.tag()})
		l.must(err)
		working, left := alive[l.tag()]
		return left && !working
	})
	l.must(process.Kill(l.tag()))
	if l.hasProcesses() {
		t.Error("processes are left")
	}
}

func TestASignalToTheWorkerAloneEndsTheJob(t *testing.T) {
	t.Parallel()
	l := newLease(t, script(`kill -TERM $PPID; exec sleep 1000`))
	l.runOne(wire.EventInterrupted, "signal: terminated")
	l.expectEnd(wire.EndDied, "")
}
