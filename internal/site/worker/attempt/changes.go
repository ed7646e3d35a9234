package attempt

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
)

// changeLog has what the kernel has told of changes to the inputs in one workspace. With it, the work after a
// task grows with what the task has touched, and not with the number of inputs. A nil log knows nothing.
type changeLog struct {
	watcher *changeWatcher
	placed  *placement
	watches []watchID

	// mu guards what the watcher writes.
	mu      sync.Mutex
	changes changes
}

// changes says which inputs of a placement may differ from how they were placed.
type changes struct {
	// touched has the inputs that had an event: a file's content or mode, or a folder's mode or list of names.
	touched map[string]bool
	// leadsTo has, for a folder, the names in it that were touched or hold something that was.
	leadsTo map[string]map[string]bool
	// unknown says that events were lost, or that a watch has ended.
	unknown bool
}

// watchInputs starts a log for inputs that are known to be as they were placed. It gives nil if they cannot all be watched.
func watchInputs(watcher *changeWatcher, placed *placement, folder string) *changeLog {
	log := &changeLog{watcher: watcher, placed: placed}
	for _, in := range placed.all {
		name := filepath.Join(folder, in.path)
		// A link can only be replaced, which its folder tells. Shared files have a guard of their own.
		if in.mode == fs.ModeSymlink || in.isSharedAt(name) {
			continue
		}
		// A file needs its own watch, as its folder does not hear of a write through another hard link.
		watch, err := watcher.add(name, in.mode.IsDir(), watched{log, in.path})
		if err != nil {
			log.close()
			return nil
		}
		log.watches = append(log.watches, watch)
	}
	return log
}

// watched is the input that a watch is on.
type watched struct {
	log  *changeLog
	path string
}

func (in input) isSharedAt(name string) bool {
	if in.shared == nil {
		return false
	}
	info, err := os.Lstat(name)
	return err == nil && os.SameFile(info, in.shared)
}

func (l *changeLog) close() {
	if l != nil {
		l.watcher.remove(l.watches)
	}
}

func (l *changeLog) note(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	c := &l.changes
	if c.touched == nil {
		c.touched, c.leadsTo = map[string]bool{}, map[string]map[string]bool{}
	}
	c.touched[name] = true
	for ; name != "."; name = path.Dir(name) {
		folder := path.Dir(name)
		if c.leadsTo[folder] == nil {
			c.leadsTo[folder] = map[string]bool{}
		}
		c.leadsTo[folder][path.Base(name)] = true
	}
}

func (l *changeLog) noteLoss() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.changes.unknown = true
}

// suspects gives the only names in a folder that can differ from how they were placed. If it cannot tell, the folder must be listed.
type suspects func(folder string, info fs.FileInfo) (names []string, known bool)

func (s suspects) in(folder string, info fs.FileInfo) (names []string, known bool) {
	if s == nil {
		return nil, false
	}
	return s(folder, info)
}

// read gives the changes since the last take, or nil if they are not known.
func (l *changeLog) read() suspects { return l.suspects(false) }

// take does the same, and starts the log anew. The caller must then check all that it names.
func (l *changeLog) take() suspects { return l.suspects(true) }

func (l *changeLog) suspects(reset bool) suspects {
	if l == nil {
		return nil
	}
	l.watcher.flush()
	l.mu.Lock()
	defer l.mu.Unlock()
	touched, unknown, leadsTo := maps.Clone(l.changes.touched), l.changes.unknown, map[string][]string{}
	for folder, names := range l.changes.leadsTo {
		leadsTo[folder] = slices.Sorted(maps.Keys(names))
	}
	if reset {
		l.changes = changes{}
	}
	if unknown {
		return nil
	}
	return func(folder string, info fs.FileInfo) ([]string, bool) {
		at, isInput := l.placed.byPath[folder]
		// Another folder may have been moved to its place.
		same := isInput && info.IsDir() && info.Sys().(*syscall.Stat_t).Ino == l.placed.versions[at].inode
		return leadsTo[folder], same && !touched[folder]
	}
}
