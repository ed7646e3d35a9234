package worker_test

import (
	"archive/tar"
	"fmt"
	"maps"
	"testing"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// A worker checks every input after a slot's first task, and after later ones only what the kernel
// has told of. So the first task of a lease is the reference for the third.
func TestWatchedInputsGiveTheSameOutputsAndTheSameCleanFolder(t *testing.T) {
	t.Parallel()
	const look = `find . -exec ls -ld {} + | awk '{print $1, $9, $11}' | sort | cksum; cat in/*/*/* 2>/dev/null | cksum`
	for _, change := range []string{
		`touch in/a/7/beside; mkdir -p in/a/8/deep/er in/empty/new`,
		`chmod u+w in/a/7/out; echo more >> in/a/7/out`,
		`ln in/a/7/out ../other; chmod u+w ../other; echo more >> ../other; chmod u-w ../other; rm ../other`,
		`ln in/a/7/out linked`,
		`rm in/a/7/out`, `rm -r in/a/7`, `chmod 700 in/a/7`, `chmod 0 in/a`,
		`mv in/a/7 x; mv in/a/8 in/a/7; mv x in/a/8`,
		`mv in x; mkdir -p in/a/7; echo new > in/a/7/out; rm -r x`,
		`rm in/a/7/link; ln -s ../8/out in/a/7/link`,
		// These are more events than the kernel keeps.
		`yes "in/a/1/out in/a/2/out" | head -n 9000 | xargs chmod u-w; touch in/a/7/beside`,
	} {
		for _, outputs := range [][]string{nil, {"**/*"}} {
			t.Run(fmt.Sprint(change, outputs), func(t *testing.T) {
				t.Parallel()
				changedBy := func(changer wire.Ticket) map[string]string {
					l := newLease(t, script(fmt.Sprintf("%s; touch made; if [ $GRIDBROKER_TASK = %d ]; then %s; fi", look, changer, change), outputs...))
					entries := []tar.Header{{Typeflag: tar.TypeSymlink, Name: "in/a/7/link", Linkname: "out"}, {Typeflag: tar.TypeDir, Name: "in/empty/"}}
					for i := range 32 {
						entries = append(entries, plainFile(fmt.Sprintf("in/a/%d/out", i), 0o644))
					}
					l.addArchive(entries...)
					l.feedTasks(int(changer) + 1)
					l.start()
					var files map[string]string
					for ticket := range changer {
						files = l.files(l.outcome(ticket + 1))
					}
					if next := l.files(l.outcome(changer + 1)); len(next) != 2 || next["stdout"] != files["stdout"] {
						t.Errorf("task %d found %q, and the next one left %q", changer, files["stdout"], next)
					}
					return files
				}
				if checked, watched := changedBy(1), changedBy(3); !maps.Equal(checked, watched) {
					t.Errorf("the first task left %q, and the third %q", checked, watched)
				}
			})
		}
	}
}
