package worker_test

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

func TestAStderrWithoutEndFillsNoDisk(t *testing.T) {
	t.Parallel()
	const limit = 16 << 20
	l := newLease(t, script(`head -c 50000000 /dev/zero >&2; echo > "$HOME/far"; yes >&2`))
	home := l.mailbox()
	l.feedTasks(1)
	l.start()
	l.awaitLine(home, "far")
	var used int64
	l.must(filepath.Walk(l.root, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			used += info.Size()
		}
		return err
	}))
	if used > limit+1<<20 {
		t.Errorf("the spool holds %d bytes", used)
	}
	l.must(l.folder.Feed(record.Feed{Stop: true}))
	l.expectEnd(wire.EndStopped, "")
	l.expect(1, wire.EventInterrupted, "")
}

func TestACutStreamIsMarkedAndStillGivesTheReason(t *testing.T) {
	t.Parallel()
	l := newLease(t, script(`{ yes || true; } | head -c 20971520 >&2; echo it broke >&2; exit 2`))
	kept, mark, _ := strings.Cut(l.files(l.runOne(wire.EventFailed, "exit code 2: it broke"))["stderr"], "\n[")
	if kept != strings.Repeat("y\n", 15<<19) || mark != "gridbroker: stderr is cut here; 4194313 bytes are left out]\n"+(strings.Repeat("y\n", 1<<19) + "it broke\n")[9:] {
		t.Errorf("kept %d bytes, then %.200q", len(kept), mark)
	}
}

func TestARefusedWriteIsNeverTheTasksFailure(t *testing.T) {
	t.Parallel()
	l := newLease(t, script(`yes`))
	l.wrapper = []string{"sh", "-c", `ulimit -f 1000; exec "$@"`, "sh"}
	l.runOne(wire.EventInterrupted, "keep stdout")
	l.expectEnd(wire.EndSiteFault, "file too large")
}
