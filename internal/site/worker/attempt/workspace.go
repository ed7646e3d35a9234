package attempt

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/spool"
)

// workspace is where one slot runs its tasks. No other slot uses the parent of a task's folder, so
// even "../tmp.txt" is the task's own. The inputs that all tasks have stay there from one to the next.
type workspace struct {
	parent string
	// folder is empty until the inputs are in place, and again after a task has changed them.
	folder string
	common placement
	// broken says that the inputs could not be put in place.
	broken bool
}

func newWorkspaces(scratch string, slots int) []workspace {
	workspaces := make([]workspace, slots)
	for i := range workspaces {
		workspaces[i].parent = filepath.Join(scratch, "slot-"+strconv.Itoa(i+1))
	}
	return workspaces
}

// open gives the workspace a folder that holds the inputs and nothing else.
func (w *workspace) open(ctx context.Context, ins inputs, folder string) (err error) {
	if w.folder != "" {
		w.common.clockTicked = time.Since(w.common.ended) > coarsestTick
		// A task that goes on from its checkpoint has the same folder again.
		if w.folder != folder {
			err = os.Rename(w.folder, folder)
		}
	} else if err = cmp.Or(os.MkdirAll(w.parent, folderMode), os.Mkdir(folder, folderMode)); err == nil {
		w.common, err = place(ctx, ins, folder)
	}
	w.folder, w.broken = folder, err != nil
	return err
}

// close takes away what a task has left. If that is not simple, it takes away everything.
func (w *workspace) close() {
	if !w.broken && w.isAlone() {
		if kept, tidied := w.tidy("."); tidied && kept == len(w.common.all) {
			return
		}
	}
	// Moved aside first, as some files cannot go at once on NFS. They go with the lease.
	spent := w.parent + "-" + filepath.Base(w.folder)
	if os.Rename(w.parent, spent) != nil {
		spent = w.parent
	}
	_ = spool.RemoveAll(spent)
	w.folder = ""
}

// tidy removes from a part of the task's folder all but the untouched inputs, and counts those.
func (w *workspace) tidy(part string) (kept int, tidied bool) {
	entries, err := readFolder(filepath.Join(w.folder, part))
	if err != nil {
		return 0, false
	}
	for _, entry := range entries {
		name := path.Join(part, entry.Name())
		if _, isInput := w.common.byPath[name]; !isInput {
			if spool.RemoveAll(filepath.Join(w.folder, name)) != nil {
				return 0, false
			}
			continue
		}
		if info, err := entry.Info(); err != nil || !w.common.untouched(w.folder, name, info) {
			return 0, false
		}
		kept++
		if entry.IsDir() {
			inside, tidied := w.tidy(name)
			if !tidied {
				return 0, false
			}
			kept += inside
		}
	}
	return kept, true
}

// isAlone reports whether the task's folder is all that there is in its parent.
func (w *workspace) isAlone() bool {
	entries, err := readFolder(w.parent)
	return err == nil && len(entries) == 1
}

// readFolder lists a folder that its owner can still use fully. It refuses a link that a task has put in the folder's place.
func readFolder(name string) ([]fs.DirEntry, error) {
	if info, err := os.Lstat(name); err != nil || !info.IsDir() || info.Mode()&0o700 != 0o700 {
		return nil, cmp.Or(err, fs.ErrPermission)
	}
	return os.ReadDir(name)
}
