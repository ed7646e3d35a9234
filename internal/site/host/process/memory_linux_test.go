package process

import (
	"syscall"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

func TestPeakIsTheSumOverProcesses(t *testing.T) {
	family := newFamily(t)
	// Each dd fills its buffer, and then waits for a reader that never reads. One is an orphan.
	const hold = "dd if=/dev/zero bs=50M count=1 | sleep 600"
	child, _ := start(t, family, "1", "("+hold+" &); "+hold)
	await(t, "both buffers to be counted", func() bool {
		child.nextSample = time.Time{}
		family.Sweep()
		family.sample(time.Now())
		return child.sampled >= 100*units.MiB
	})
	child.Signal(syscall.SIGKILL)
	if peak := child.Wait().Memory; peak < 100*units.MiB || peak > 130*units.MiB {
		t.Errorf("the peak is %v", peak)
	}
}
