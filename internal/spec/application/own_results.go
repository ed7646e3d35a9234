package application

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// OwnResults is where an application's results go. A folder or a pattern among its inputs does not take them in,
// or each run would change the inputs of the next. The zero value is nowhere.
type OwnResults struct {
	Folder string
	// Names are the entries of the folder that hold results. Its other files are the user's.
	Names []string
	// IsEarlier, if set, reports whether a run without --out has made a folder.
	IsEarlier func(folder string) bool
}

// strayedIntoEarlier reports whether a pattern's ** has led to a name in an earlier run's folder.
// A sweep leaves those out, or each run's outputs would be tasks of the next.
func (o OwnResults) strayedIntoEarlier(folder, pattern, name string) bool {
	before, _, recursive := strings.Cut(path.Clean(pattern), "**")
	if !recursive || o.IsEarlier == nil {
		return false
	}
	for ; name != path.Dir(name) && strings.Count(name, "/") >= strings.Count(before, "/"); name = path.Dir(name) {
		if o.IsEarlier(locate(folder, name)) {
			return true
		}
	}
	return false
}

func (o OwnResults) isFolder(info fs.FileInfo) bool {
	own, err := os.Stat(o.Folder)
	return err == nil && os.SameFile(own, info)
}

// includes reports whether the way from a local folder down to name leads into the results.
func (o OwnResults) includes(folder, name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if !slices.Contains(o.Names, path.Base(name)) {
			continue
		}
		if parent, err := os.Stat(filepath.Join(folder, path.Dir(name))); err == nil && o.isFolder(parent) {
			return true
		}
	}
	return false
}
