package results

import (
	"path"
	"reflect"

	"github.com/gridbroker/gridbroker/broker/api"
)

// removeOutdated removes the files that a task made before a retry ran it again, unless the new run made the same
// file. Only exact copies are removed: a file that the user has changed or added stays.
func (f fetch) removeOutdated(task api.Task) error {
	if f.root == nil || len(task.Outdated) == 0 || !isInside(taskPath(task)) {
		return nil
	}
	latest := make(map[string]api.File, len(task.Files))
	for _, file := range task.Files {
		latest[file.Path] = file
	}
	for _, file := range task.Outdated {
		name := path.Join(taskFolder(task), file.Path)
		if !isInside(file.Path) || reflect.DeepEqual(latest[file.Path], file) || !f.isCopy(name, file) {
			continue
		}
		if err := f.removeWithEmptyParents(name); err != nil {
			return err
		}
	}
	return nil
}

// isCopy reports whether name is that file, link or folder.
func (f fetch) isCopy(name string, file api.File) bool {
	switch {
	case file.Link != "":
		target, _ := f.root.Readlink(name)
		return target == file.Link
	case file.Folder:
		info, err := f.root.Lstat(name)
		return err == nil && info.IsDir()
	}
	return f.has(name, file)
}
