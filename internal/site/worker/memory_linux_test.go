package worker_test

import (
	"testing"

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

func TestSmallTaskIsNotGivenTheWorkersSize(t *testing.T) {
	t.Parallel()
	if peak := newLease(t, words("true")).runOne(wire.EventSucceeded, "").Memory; peak != 0 {
		t.Errorf("true has a peak of %v", peak)
	}
}
