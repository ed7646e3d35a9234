package worker_test

import (
	"testing"

	"github.com/gridbroker/gridbroker/internal/site/host/confine"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

func TestTasksOfOneConfinedLeaseCannotSignalEachOther(t *testing.T) {
	t.Parallel()
	if !confine.SeparatesRooms() {
		t.Skip("this kernel's Landlock does not control signals")
	}
	l := newLease(t, script(`await() { until [ -s $1 ]; do sleep 0.02; done; }
if [ $GRIDBROKER_TASK = 1 ]; then echo $$ >/tmp/pid; await /tmp/tried; exit; fi
await /tmp/pid; trap 'echo >/tmp/tried' EXIT
test -d /proc/$(cat /tmp/pid); kill -0 $$; ! kill -0 $(cat /tmp/pid)`))
	l.contract.Terms.Slots, l.contract.Confinement = 2, &record.Confinement{}
	l.feedTasks(2)
	l.start()
	l.expect(2, wire.EventSucceeded, "")
	l.expect(1, wire.EventSucceeded, "")
}
