package results

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"path"

	"github.com/gridbroker/gridbroker/broker/api"
)

// The files of a task that is not done are provisional: another attempt may
// leave others. A note lists them before they are written, so that a later
// fetch can tell them from what the user has put beside them.

func notePath(task api.Task) string { return path.Join(provisionalFolder, taskPath(task)) }

func (f fetch) noteProvisional(task api.Task) error {
	var names []string
	for _, file := range task.Files {
		names = append(names, file.Path)
	}
	if err := f.root.MkdirAll(path.Dir(notePath(task)), 0o777); err != nil {
		return err
	}
	return replace(f.root, notePath(task), 0o666, func(w io.Writer) error { return json.NewEncoder(w).Encode(names) })
}

// removeStale removes the files of an earlier attempt that the latest did not leave.
func (f fetch) removeStale(task api.Task) error {
	note, err := f.root.ReadFile(notePath(task))
	if err != nil {
		return unlessAbsent(err)
	}
	var earlier []string
	_ = json.Unmarshal(note, &earlier) // A damaged note lists nothing.
	isFolder := make(map[string]bool, len(task.Files))
	for _, file := range task.Files {
		isFolder[file.Path] = file.Folder
	}
	for _, name := range earlier {
		if !isInside(name) {
			continue
		}
		// A file or a link replaces another, but neither replaces a folder.
		if folder, stays := isFolder[name]; stays {
			if info, err := f.root.Lstat(path.Join(taskFolder(task), name)); err != nil || info.IsDir() == folder {
				continue
			}
		}
		if err := f.removeWithEmptyParents(path.Join(taskFolder(task), name)); err != nil {
			return err
		}
	}
	if task.State != api.TaskDone && len(task.Files) > 0 {
		return nil // The next note takes its place, with no moment in between.
	}
	return unlessAbsent(f.root.Remove(notePath(task)))
}

func (f fetch) removeWithEmptyParents(name string) error {
	// A folder stays if the user has put something in it.
	if err := unlessAbsent(f.root.Remove(name)); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	parent := path.Dir(name)
	for parent != "." && f.root.Remove(parent) == nil {
		parent = path.Dir(parent)
	}
	return nil
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
