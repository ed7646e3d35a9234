package worker_test

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

func TestPeakMemoryIsReported(t *testing.T) {
	t.Parallel()
	l := newLease(t, script("dd if=/dev/zero of=/dev/null bs=100M count=1"))
	if peak := l.runOne(wire.EventSucceeded, "").Memory; peak < 95*units.MiB || peak > 120*units.MiB {
		t.Errorf("a buffer of 100 MiB gave a peak of %v", peak)
	}
}

func TestSmallTaskIsGivenABoundAndNotTheWorkersSize(t *testing.T) {
	t.Parallel()
	if event := newLease(t, words("true")).runOne(wire.EventSucceeded, ""); event.Memory != 0 || event.MemoryBound == 0 {
		t.Errorf("true has a peak of %v, and a bound of %v", event.Memory, event.MemoryBound)
	}
}

func TestUsageCountsProcessesThatNobodyWaitsFor(t *testing.T) {
	t.Parallel()
	// The limit ends the loop after a second of processor time. It counts by the clock's ticks, so on a busy machine that is only rough.
	const work = `sh -c 'dd if=/dev/zero of=/dev/null bs=100M count=1; (ulimit -t 1; while :; do :; done); : > over'`
	const await = "; until test -e over; do sleep 0.1; done; sleep 0.1"
	for name, text := range map[string]string{"child": work, "orphan": "(" + work + " &)" + await, "daemon": "setsid -f " + work + await} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if event := newLease(t, script(text)).runOne(wire.EventSucceeded, ""); event.CPU < 500*time.Millisecond || event.Memory < 95*units.MiB {
				t.Errorf("it used %v and %v", event.CPU, event.Memory)
			}
		})
	}
}
