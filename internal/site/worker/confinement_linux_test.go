package worker_test

import (
	"testing"

	"github.com/gridbroker/gridbroker/internal/site/host/confine"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

func TestTasksOfOneConfinedLeaseCannotSignalEachOther(t *testing.T) {
	t.Parallel()
	// Before Linux 6.12 they can, as the manual says.
	signal := "kill -0 $(cat /tmp/pid)"
	if confine.SeparatesRooms() {
		signal = "! " + signal
	}
	l := newLease(t, script(`await() { until [ -s $1 ]; do sleep 0.02; done; }
if [ $GRIDBROKER_TASK = 1 ]; then echo $$ >/tmp/pid; await /tmp/tried; exit; fi
await /tmp/pid; trap 'echo >/tmp/tried' EXIT
test -d /proc/$(cat /tmp/pid); kill -0 $$; `+signal))
	l.contract.Terms.Slots, l.contract.Confinement = 2, &record.Confinement{}
	l.feedTasks(2)
	l.start()
	l.expect(2, wire.EventSucceeded, "")
	l.expect(1, wire.EventSucceeded, "")
}

func TestFilesUnderTheNameOfNoSlotCountAsDisk(t *testing.T) {
	t.Parallel()
	l := newLease(t, script("head -c 8M /dev/urandom >/tmp/slot-9")).limit(record.Limits{Disk: 2 * units.MiB})
	l.contract.Terms.Slots, l.contract.Confinement = 1, &record.Confinement{}
	l.feedTasks(1)
	l.start()
	l.expect(1, wire.EventFailed, "more than the 2 MiB of disk")
}

// The first task is at its limit. It ends once the third has run, in the slot of the second.
func TestAConfinedTaskIsNotBlamedForItsNeighboursTemporaryFiles(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		writes string
		kind   wire.EventKind
		reason string
	}{
		"within its limit, in /tmp":  {"head -c 2M /dev/urandom >/tmp/big", wire.EventSucceeded, ""},
		"past its limit, in $TMPDIR": {"head -c 8M /dev/urandom >$(mktemp)", wire.EventFailed, "more than the 2 MiB of disk"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLease(t, script(`await() { until [ -e $1 ]; do sleep 0.02; done; }
case $GRIDBROKER_TASK in
1) head -c 2M /dev/urandom >own; touch /tmp/begun; await /tmp/over;;
2) await /tmp/begun; touch $TMPDIR/left; `+c.writes+`;;
3) trap 'touch /tmp/over' EXIT; test -d $TMPDIR; test -z "$(ls -A $TMPDIR)";;
esac`)).limit(record.Limits{Disk: 2 * units.MiB})
			l.contract.Terms.Slots, l.contract.Confinement = 2, &record.Confinement{}
			l.feedTasks(3)
			l.start()
			l.expect(2, c.kind, c.reason)
			l.expect(3, wire.EventSucceeded, "")
			l.expect(1, wire.EventSucceeded, "")
		})
	}
}
