package attempt

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"

	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/site/host/confine"
	"github.com/gridbroker/gridbroker/internal/spec/workdir"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// A task that runs in place still has a folder of its own, in the spool. Whatever gridbroker writes for it goes there.

// findWorkdir gives the folder in which the lease's tasks run in place, or nothing if they do not.
func (r *Runner) findWorkdir() (string, error) {
	wanted := r.program.Workdir
	if wanted.Path == "" {
		return "", nil
	}
	path, err := workdir.Find(wanted.Path, wanted.Here, r.claim.Contract().Workdirs)
	// The worker looks there for outputs and checkpoints, and would find files that the task cannot see.
	if err == nil && r.confined() && r.enclosure.HoldsPrivate(confine.FollowLinks(path)) {
		err = fmt.Errorf("%s holds the site's spool; choose a folder below it, or beside it", path)
	}
	if err != nil {
		return "", &wire.End{Cause: wire.EndNoWorkdir, Detail: "on the node " + r.Hosts[0].Name + ", " + err.Error()}
	}
	return path, nil
}

func (r *Runner) inPlace() bool { return r.workdir != "" }

// workingFolder is where the task's processes start.
func (a *Attempt) workingFolder() string { return cmp.Or(a.runner.workdir, a.folder) }

// openWorkingFolder ends the lease if the workdir has gone.
func (a *Attempt) openWorkingFolder() (*os.Root, error) {
	root, err := os.OpenRoot(a.workingFolder())
	if err != nil {
		_, gone := a.runner.findWorkdir()
		err = cmp.Or(gone, err)
	}
	return root, err
}

// noteOldOutputs remembers what the outputs match before the task starts, so that no such file is taken for its work.
// A task that goes on from a checkpoint may have written them itself.
func (a *Attempt) noteOldOutputs(ctx context.Context, root *os.Root) {
	if !a.runner.inPlace() || len(a.runner.program.Outputs) == 0 || a.task.Checkpoint.Checksum != "" {
		return
	}
	a.oldOutputs = map[string]checksum.Stamp{}
	s := a.newSearch(ctx, root, func(name string, info fs.FileInfo) bool {
		a.oldOutputs[name] = checksum.StampOf(info)
		return true
	})
	s.onlyChanged = true
	s.findMatches(a.patterns())
}

// collectInPlace adds to an outcome copies of the outputs that the task has written. It looks at nothing else in the folder.
func (a *Attempt) collectInPlace(ctx context.Context, root *os.Root, outcome *Outcome) error {
	s := a.newSearch(ctx, root, func(name string, info fs.FileInfo) bool { return a.oldOutputs[name].Matches(info) })
	s.onlyChanged = true
	if unmatched := s.findMatches(a.patterns()); unmatched != "" {
		s.fail(failf("it wrote no output that matches %q in %s; a file that was there before does not count", unmatched, a.runner.workdir))
	}
	s.fail(checkOutputLimits(s.found))
	return a.keepOutputs(s, s.found, outcome)
}
