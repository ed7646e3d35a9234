package tree

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
)

// Check refuses entries that leave their folder, or that one folder cannot hold together.
func Check(files []api.File) error {
	isFolder := make(map[string]bool, len(files))
	for _, file := range files {
		_, repeated := isFolder[file.Path]
		switch {
		case !fs.ValidPath(file.Path) || file.Path == "." || strings.ContainsRune(file.Path, 0):
			return fmt.Errorf("the path %q leaves the task's folder", file.Path)
		case file.Link != "" && !IsSafeLink(file.Path, file.Link):
			return fmt.Errorf("the link %q leaves the task's folder", file.Path)
		case repeated:
			return fmt.Errorf("the path %q is there twice", file.Path)
		}
		isFolder[file.Path] = file.Folder && file.Link == ""
	}
	for _, file := range files {
		for parent := path.Dir(file.Path); parent != "."; parent = path.Dir(parent) {
			if folder, listed := isFolder[parent]; listed && !folder {
				return fmt.Errorf("the path %q lies in %q, which is not a folder", file.Path, parent)
			}
		}
	}
	return nil
}

// IsSafeLink reports whether a link stays inside the folder, wherever other safe links lead.
// Its target may go up only at the start: after a name, which may be a link, ".." could lead anywhere.
func IsSafeLink(name, target string) bool {
	parts := strings.Split(target, "/")
	for len(parts) > 0 && (parts[0] == ".." || parts[0] == ".") {
		parts = parts[1:]
	}
	return !path.IsAbs(target) && !slices.Contains(parts, "..") && !strings.ContainsRune(target, 0) &&
		filepath.IsLocal(path.Join(path.Dir(name), target))
}
