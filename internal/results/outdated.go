package results

import (
	"errors"
	"io/fs"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
)

// removeOutdated removes what a task left before a retry had it run again, unless it has left the same since.
// Only an exact copy goes: a file that the user has changed, or put there, is theirs.
func (f fetch) removeOutdated(task api.Task) error {
	if f.root == nil || len(task.Outdated) == 0 || !isInside(taskPath(task)) {
		return nil
	}
	latest := make(map[string]api.File, len(task.Files))
	for _, file := range task.Files {
		latest[file.Path] = file
	}
	contentsFirst := slices.SortedFunc(slices.Values(task.Outdated), func(a, b api.File) int { return strings.Compare(b.Path, a.Path) })
	for _, file := range contentsFirst {
		name := path.Join(taskFolder(task), file.Path)
		if !isInside(file.Path) || reflect.DeepEqual(latest[file.Path], file) || !f.has(name, file) {
			continue
		}
		// A folder that is not empty stays.
		if err := f.removeWithEmptyParents(name); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}
