package worker_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// suspendedLease has a task with a descendant in another session, with no environment and no parent.
func suspendedLease(t *testing.T) (_ *lease, order spool.Suspension, isStopped func() bool) {
	l := newLease(t, script(`(setsid env -i sh -c 'echo $$ >"$0"; exec sleep 600' "$HOME/pid" &); exec sleep 600`))
	mailbox := l.mailbox()
	l.feedTasks(1)
	l.start()
	stat := "/proc/" + l.awaitLine(mailbox, "pid") + "/stat"
	isStopped = func() bool {
		text, _ := os.ReadFile(stat)
		return strings.Contains(string(text), ") T ")
	}
	order = spool.Suspension(l.folder.Folder())
	l.must(order.Order(time.Now().Add(time.Hour)))
	process.SendContinue([]string{l.tag()})
	l.await("the suspension", func() bool { return !order.Pending() && isStopped() })
	return l, order, isStopped
}

func TestTheClockStandsStillUntilAnOrderLapses(t *testing.T) {
	began := time.Now()
	l, order, isStopped := suspendedLease(t)
	const stood = time.Second
	l.must(order.Order(time.Now().Add(stood)))
	l.await("the task to go on", func() bool { return !isStopped() })
	l.must(l.folder.Feed(record.Feed{Stop: true}))
	l.expectEnd(wire.EndStopped, "")
	if all := time.Since(began); l.journal.Elapsed > all-stood {
		t.Errorf("its clock shows %s of %s, though it stood still for %s", l.journal.Elapsed, all, stood)
	}
}

func TestASuspendedLeaseHearsAStop(t *testing.T) {
	l, _, isStopped := suspendedLease(t)
	l.must(l.folder.Feed(record.Feed{Stop: true}))
	l.expect(1, wire.EventInterrupted, "")
	l.expectEnd(wire.EndStopped, "")
	if isStopped() {
		t.Error("a stopped process is left")
	}
}
