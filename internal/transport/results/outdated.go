package results

import (
	"errors"
	"io/fs"
	"path"

	"github.com/gridbroker/gridbroker/broker/api"
)

// removeCopies removes from a task's folder the files of an attempt that no longer counts. Only exact copies are
// removed: a file that the user has changed or added stays. So does one that a file of latest is to replace.
func (f *fetch) removeCopies(folder string, outdated, latest []api.File) error {
	if len(outdated) == 0 {
		return nil
	}
	replaced := make(map[string]bool, len(latest))
	for _, file := range latest {
		replaced[file.Path] = file.IsRegular()
	}
	for _, file := range outdated {
		name := path.Join(folder, file.Path)
		if !isInside(file.Path) || file.IsRegular() && replaced[file.Path] || !f.isCopy(name, file) {
			continue
		}
		// A folder stays if the user has put something in it.
		if err := unlessAbsent(f.root.Remove(name)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		removeEmptyFolders(f.root, path.Dir(name), ".")
	}
	return nil
}

// isCopy reports whether name is that file, link or folder.
func (f *fetch) isCopy(name string, file api.File) bool {
	condition, _ := inspect(f.root, name, file, 0)
	return condition == Intact
}
