package worker_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

func (l *lease) limit(limits record.Limits) *lease {
	l.contract.Limits = &limits
	l.contract.Terms.Program.Resources = units.Resources{Cores: limits.Cores, Memory: limits.Memory, Disk: limits.Disk}
	return l
}

// besideANeighbour runs a script as the second of two tasks, and checks that it fails and that the first does not.
func besideANeighbour(t *testing.T, root string, limits record.Limits, text, reason string) wire.Event {
	l := newLeaseIn(t, root, script(`if [ $GRIDBROKER_TASK = 1 ]; then until [ -e "$HOME/over" ]; do sleep 0.05; done; echo fine >out; exit; fi; `+text)).limit(limits)
	l.contract.Terms.Slots = 2
	home := l.mailbox()
	l.feedTasks(2)
	l.start()
	event := l.expect(2, wire.EventFailed, reason)
	l.must(os.WriteFile(filepath.Join(home, "over"), nil, 0o600))
	l.expect(1, wire.EventSucceeded, "")
	return event
}

// hold40M fills a buffer, and then waits for a reader that never reads.
const hold40M = "dd if=/dev/zero bs=40M count=1 | sleep 600"

func TestATaskPastItsMemoryFailsAlone(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"one process":     "dd if=/dev/zero bs=80M count=1 | sleep 600",
		"two together":    hold40M + " & " + hold40M,
		"with a daemon":   "setsid -f sh -c '" + hold40M + "'; " + hold40M,
		"after some rest": "sleep 3; dd if=/dev/zero bs=80M count=1 | sleep 600",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			besideANeighbour(t, t.TempDir(), record.Limits{Memory: 64 * units.MiB}, text, "more than the 64 MiB that it asked for; ask for more, as in resources: {memory: 128M}")
		})
	}
}

func TestMemoryThatProcessesShareCountsOnce(t *testing.T) {
	t.Parallel()
	const text = `printf -v big '%10000000s' ''; for i in 1 2 3 4 5 6 7 8 9 10; do (sleep 1.5; :) & done; wait`
	newLease(t, script(text)).limit(record.Limits{Memory: 80 * units.MiB}).runOne(wire.EventSucceeded, "")
}

func TestATaskOnSeveralNodesHasTheMemoryOfAll(t *testing.T) {
	t.Parallel()
	l := newLease(t, script("dd if=/dev/zero bs=40M count=1 | { sleep 1.5; cat >/dev/null; }")).limit(record.Limits{Cores: 1, Memory: 32 * units.MiB})
	l.contract.Terms.Program.Nodes, l.environment = 2, []string{"GRIDBROKER_HOSTS=localhost localhost"}
	l.runOne(wire.EventSucceeded, "")
}

func TestATaskPastItsDiskFailsAlone(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"and stays":         "head -c 2M /dev/urandom >big; sleep 600",
		"and ends":          "head -c 2M /dev/urandom >big",
		"beside its folder": "head -c 2M /dev/urandom >../big; sleep 600",
		"in a removed file": "exec 3>big; rm big; head -c 2M /dev/urandom >&3; sleep 600",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			event := besideANeighbour(t, t.TempDir(), record.Limits{Disk: units.MiB}, text, "more than the 1 MiB of disk that it asked for; ask for more, as in resources: {disk: ")
			if len(event.Files) > 0 {
				t.Errorf("its files came back: %v", event.Files)
			}
		})
	}
}

func TestInputsHolesAndLinksTakeNoneOfATasksDisk(t *testing.T) {
	t.Parallel()
	l := newLease(t, script("mv input moved; head -c 1M /dev/urandom >made; ln made again; truncate -s 20M holes; sleep 0.6", "made")).limit(record.Limits{Disk: units.MiB})
	l.addInput("input", 0o644, strings.Repeat(rand.Text(), 100_000))
	l.runOne(wire.EventSucceeded, "")
}

func TestATaskThatWouldFillTheDiskFailsAlone(t *testing.T) {
	t.Parallel()
	disk := diskOf20M(t)
	if disk == "" {
		return
	}
	// However fast it writes, the disk never fills.
	event := besideANeighbour(t, disk, record.Limits{Disk: units.MiB, Shared: true}, "cat /dev/zero >big", "more than the 1 MiB of disk")
	if event.ExitCode != 128+int(syscall.SIGXFSZ) && event.ExitCode != 128+int(syscall.SIGKILL) {
		t.Errorf("it ended with %d", event.ExitCode)
	}
	const intoTheReserve = "head -c 19M /dev/zero >big; sleep 600"
	besideANeighbour(t, disk, record.Limits{Shared: true}, intoTheReserve, "it was filling the site's disk, and had asked for none; ask for what it needs, as in resources: {disk: 32M}")
	// The owner's task goes to another site, as from any full disk.
	if event := newLeaseIn(t, disk, script(intoTheReserve)).limit(record.Limits{}).runOne(wire.EventInterrupted, "is full"); !event.DiskFull {
		t.Errorf("got %+v", event)
	}
}

func TestNoCopyOfAnOutputOrAnInputTakesTheLastOfTheDisk(t *testing.T) {
	t.Parallel()
	disk := diskOf20M(t)
	if disk == "" {
		return
	}
	// The file and its copy would just fit.
	l := newLeaseIn(t, disk, script("head -c 9950K /dev/zero >big", "big"))
	if err := l.spool.PutInput(checksum.Of(make([]byte, 19900<<10)), 0, iotest.HalfReader(bytes.NewReader(make([]byte, 19900<<10)))); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("an input that would just fit gives %v", err)
	}
	l.runOne(wire.EventInterrupted, "no space left")
}

func diskOf20M(t *testing.T) (folder string) {
	if folder = smallDisk(t); folder != "" {
		if err := syscall.Mount("none", folder, "tmpfs", syscall.MS_REMOUNT, "size=20m"); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}
