package worker_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

func TestAFullDiskIsNotTheFailureOfTheTaskThatMeetsIt(t *testing.T) {
	t.Parallel()
	disk := smallDisk(t)
	if disk == "" {
		return
	}
	for _, text := range []string{
		`head -c 2000000 /dev/zero >big 2>/dev/null`,
		`head -c 2000000 /dev/zero >big || { rm big; exit 1; }`,
	} {
		folder, err := os.MkdirTemp(disk, "")
		if err != nil {
			t.Fatal(err)
		}
		l := newLeaseIn(t, folder, script(text))
		l.feedTasks(1)
		l.start()
		l.expectEnd(wire.EndSiteFault, "no space left")
		if event := l.expect(1, wire.EventInterrupted, "no space left"); !event.DiskFull {
			t.Errorf("%s: got %+v", text, event)
		}
		l.must(os.RemoveAll(folder))
	}
}

func TestNoTaskStartsOnADiskThatIsNearlyFull(t *testing.T) {
	t.Parallel()
	disk := smallDisk(t)
	if disk == "" {
		return
	}
	l := newLeaseIn(t, disk, script("true"))
	l.feedTasks(1)
	l.must(os.WriteFile(filepath.Join(disk, "filler"), make([]byte, 880<<10), 0o600))
	l.start()
	l.expectEnd(wire.EndSiteFault, "the disk of its spool is full")
}
