package attempt

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"syscall"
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
	// alone says that the task has ended, and was seen to have left nothing beside its folder.
	alone bool
	// tasks counts those that have started since the inputs were placed, or since a log lost track of them.
	tasks int
	// log, if set, tells which inputs a task has touched.
	log     *changeLog
	watcher *changeWatcher
}

// manyInputs is how many make a watch cheaper than a check of each after every task.
const manyInputs = 64

func newWorkspaces(scratch string, slots int) []workspace {
	workspaces, watcher := make([]workspace, slots), &changeWatcher{}
	for i := range workspaces {
		workspaces[i].parent, workspaces[i].watcher = filepath.Join(scratch, "slot-"+strconv.Itoa(i+1)), watcher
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
	w.folder, w.broken, w.alone = folder, err != nil, false
	return err
}

// watch starts to log the changes to the inputs, if the workspace has many and is used a second time.
func (w *workspace) watch() {
	w.tasks++
	if w.tasks == 2 && len(w.common.all) >= manyInputs {
		w.log = watchInputs(w.watcher, &w.common, w.folder)
	}
}

func (w *workspace) unwatch() {
	w.log.close()
	w.log, w.tasks = nil, 0
}

// close takes away what a task has left. If that is not simple, it takes away everything.
func (w *workspace) close() {
	if !w.broken && (w.alone || w.isAlone()) {
		changed := w.log.take()
		if w.tidy(".", changed) {
			if changed == nil && w.log != nil {
				w.unwatch()
			}
			return
		}
	}
	w.unwatch()
	// Moved aside first, as some files cannot go at once on NFS. They go with the lease.
	spent := w.parent + "-" + filepath.Base(w.folder)
	if os.Rename(w.parent, spent) != nil {
		spent = w.parent
	}
	_ = spool.RemoveAll(spent)
	w.folder = ""
}

// tidy removes from a part of the task's folder all but the untouched inputs, and reports whether those are all there.
func (w *workspace) tidy(part string, changed suspects) bool {
	folder := filepath.Join(w.folder, part)
	info, err := lstatFolder(folder)
	if err != nil {
		return false
	}
	names, known := changed.in(part, info)
	if !known {
		if names, err = namesIn(folder); err != nil {
			return false
		}
	}
	kept := 0
	for _, child := range names {
		name := path.Join(part, child)
		if _, isInput := w.common.byPath[name]; !isInput {
			if spool.RemoveAll(filepath.Join(w.folder, name)) != nil {
				return false
			}
			continue
		}
		info, err := os.Lstat(filepath.Join(w.folder, name))
		if err != nil || !w.common.untouched(w.folder, name, info) || info.IsDir() && !w.tidy(name, changed) {
			return false
		}
		kept++
	}
	return known || kept == w.common.entries[part]
}

// isAlone reports whether the task's folder is all that there is in its parent.
func (w *workspace) isAlone() bool {
	if _, err := lstatFolder(w.parent); err != nil {
		return false
	}
	names, err := namesIn(w.parent)
	return err == nil && len(names) == 1 && names[0] == filepath.Base(w.folder)
}

// lstatFolder describes a folder that its owner can still use fully. It refuses a link that a task has put in the folder's place.
func lstatFolder(name string) (fs.FileInfo, error) {
	info, err := os.Lstat(name)
	if err != nil || !info.IsDir() || info.Mode()&0o700 != 0o700 {
		return nil, cmp.Or(err, fs.ErrPermission)
	}
	return info, nil
}

func namesIn(name string) ([]string, error) {
	// Without O_NONBLOCK, Go spends four more calls on finding out that it cannot poll a folder.
	folder, err := os.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.Readdirnames(0)
}
