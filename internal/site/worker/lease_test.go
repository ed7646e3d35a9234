package worker_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

func TestRunsTasksAndLeavesWhenIdle(t *testing.T) {
	t.Parallel()
	l := newLease(t, words("echo", "task {{index}}"))
	l.contract.Terms.Slots, l.contract.Patience = 2, 20*time.Millisecond
	l.feedTasks(5)
	l.start()
	l.expectEnd(wire.EndIdle, "")
	if got := l.files(l.expect(5, wire.EventSucceeded, ""))["stdout"]; got != "task 5\n" {
		t.Errorf("stdout is %q", got)
	}
	if len(l.journal.Events) != 10 || !l.job.ProcessState.Success() {
		t.Errorf("the job ended with %v after %+v", l.job.ProcessState, l.journal.Events)
	}
	if folders, _ := filepath.Glob(filepath.Join(l.folder.Folder(), "claim", "task-*")); folders != nil {
		t.Errorf("left %v", folders)
	}
}

func TestAJobQueuedTwiceRunsOnce(t *testing.T) {
	t.Parallel()
	l := newLease(t, script(`echo ran >> "$HOME/runs"`))
	home := l.mailbox()
	l.runOne(wire.EventSucceeded, "")
	if output, err := l.command().CombinedOutput(); err != nil {
		t.Fatalf("the second job: %v: %s", err, output)
	}
	l.feedTasks(1)
	l.expect(2, wire.EventSucceeded, "")
	if runs := l.awaitLine(home, "runs"); runs != "ran\nran" {
		t.Errorf("two tasks left %q", runs)
	}
}

func TestALateWorkerRunsNothing(t *testing.T) {
	t.Parallel()
	l := newLease(t, words("true"))
	l.contract.StartBy = time.Now().Add(-time.Second)
	l.feedTasks(1)
	l.start()
	l.expectEnd(wire.EndExpired, "")
	if len(l.journal.Events) > 0 {
		t.Errorf("it did %+v", l.journal.Events)
	}
}

// startSleeper starts a lease whose first task has printed a line, and sleeps.
func startSleeper(t *testing.T) *lease {
	l := newLease(t, script(`echo so far; echo > "$HOME/asleep"; exec sleep 1000`))
	home := l.mailbox()
	l.feedTasks(3)
	l.start()
	l.awaitLine(home, "asleep")
	return l
}

func TestRecallAndStop(t *testing.T) {
	t.Parallel()
	l := startSleeper(t)
	l.must(l.folder.Feed(record.Feed{Recall: 2}))
	l.expect(2, wire.EventRecalled, "")
	l.must(l.folder.Feed(record.Feed{Stop: true}))
	l.expectEnd(wire.EndStopped, "")
	if got := l.files(l.expect(1, wire.EventInterrupted, "stopped"))["stdout"]; got != "so far\n" {
		t.Errorf("stdout is %q", got)
	}
}

func TestASignalInterruptsTheTasks(t *testing.T) {
	t.Parallel()
	l := startSleeper(t)
	l.must(l.job.Process.Signal(syscall.SIGTERM))
	l.expectEnd(wire.EndDied, "signal: terminated")
	l.expect(1, wire.EventInterrupted, "")
}

func TestLeavesWhenItsFolderVanishes(t *testing.T) {
	t.Parallel()
	l := startSleeper(t)
	l.must(l.spool.Remove(l.folder.Tag()))
	if err := l.job.Wait(); err != nil || l.hasProcesses() {
		t.Errorf("the job ended with %v (%q); processes are left: %t", err, &l.output, l.hasProcesses())
	}
}

func TestHeartbeatsGoOnDuringALongTask(t *testing.T) {
	t.Parallel()
	l := startSleeper(t)
	l.read()
	first := l.journal.Elapsed
	l.await("a heartbeat", func() bool { l.read(); return l.journal.Elapsed > first })
}

func TestPaidTimeEndsTheLease(t *testing.T) {
	t.Parallel()
	l := newLease(t, script(`trap '' TERM; sleep 1000`))
	l.contract.Terms.Paid = time.Second
	l.feedTasks(1)
	l.start()
	l.expectEnd(wire.EndPaidTime, "")
	if l.journal.Elapsed < time.Second {
		t.Errorf("it left after %v", l.journal.Elapsed)
	}
	// On a very busy machine the paid time may be over before the task can start.
	if len(l.journal.Events) > 0 && l.journal.Events[0].Kind == wire.EventStarted {
		l.expect(1, wire.EventCut, "")
	}
}

func TestWalltime(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"dies of TERM":        `sleep 1000`,
		"exits 0 on TERM":     `trap 'exit 0' TERM; sleep 1000 & wait`,
		"ignores TERM":        `trap '' TERM; sleep 1000`,
		"is stopped":          `kill -STOP $$`,
		"has closed its ends": `exec >&- 2>&-; sleep 1000`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLease(t, wire.Program{Script: text, Walltime: 200 * time.Millisecond})
			l.runOne(wire.EventTimedOut, "past its walltime")
		})
	}
}

func TestHalfALineInTheFeed(t *testing.T) {
	t.Parallel()
	l := newLease(t, words("true"))
	l.feedTasks(1)
	feed, err := os.OpenFile(filepath.Join(l.folder.Folder(), "feed"), os.O_WRONLY|os.O_APPEND, 0)
	l.must(err)
	_, err = feed.WriteString(`0badc0de 2 {"stop":tr`)
	l.must(err)
	l.must(feed.Close())
	l.start()
	l.expect(1, wire.EventSucceeded, "")

	l.folder, err = l.spool.Lease(l.folder.Tag()) // The agent that died in mid-line starts again.
	l.must(err)
	l.feedTasks(1)
	l.expect(2, wire.EventSucceeded, "")
}

func TestUsage(t *testing.T) {
	t.Parallel()
	l := newLease(t, words("true"))
	l.create()
	job := l.command()
	job.Args = job.Args[:2]
	if output, err := job.CombinedOutput(); err == nil || !strings.Contains(string(output), "LEASE-FOLDER") {
		t.Errorf("got %v and %q", err, output)
	}
}
