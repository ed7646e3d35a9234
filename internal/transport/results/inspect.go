package results

import (
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
)

// Condition is what has become of a file since it was written, or of the worst off among a result's files.
type Condition int

const (
	Intact Condition = iota
	Deleted
	Edited
)

// inspect compares name with an entry of a result. It reads the file only if known does not vouch for it, and gives its stamp.
func inspect(root *os.Root, name string, file api.File, known checksum.Stamp) (Condition, checksum.Stamp) {
	if known != 0 {
		// This is one system call, where root takes several. Wherever links lead it, only the file itself has that stamp.
		if info, err := os.Lstat(filepath.Join(root.Name(), name)); err == nil && known.Matches(info) {
			return Intact, known
		}
	}
	info, err := root.Lstat(name)
	switch {
	case isAbsent(err):
		return Deleted, 0
	case err != nil:
	case file.Link != "":
		if target, _ := root.Readlink(name); target == file.Link {
			return Intact, 0
		}
	case file.Folder:
		if info.IsDir() {
			return Intact, 0
		}
	case !info.Mode().IsRegular() || info.Size() != int64(file.Size) || (info.Mode()&0o100 != 0) != file.Executable:
	case copyFrom(io.Discard, root, name, file) == nil:
		return Intact, checksum.StampOf(info)
	}
	return Edited, 0
}

// copyFrom writes name to w. It fails, after writing, if that was not the file's content.
func copyFrom(w io.Writer, root *os.Root, name string, file api.File) error {
	content, err := root.Open(name)
	if err != nil {
		return err
	}
	defer content.Close()
	return copyChecked(w, content, file)
}

// strays lists what a result's folder holds beyond its entries. A folder is listed without its content.
func strays(root *os.Root, r *Record) ([]string, error) {
	// holdsMore is true for the folders of the result, and false for its other entries.
	holdsMore := make(map[string]bool, len(r.Files))
	for _, file := range r.Files {
		if file.Discarded {
			continue
		}
		holdsMore[file.Path] = file.Folder
		for parent := path.Dir(file.Path); parent != "."; parent = path.Dir(parent) {
			holdsMore[parent] = true
		}
	}
	var found []string
	top := r.folder()
	for next := []string{"."}; len(next) > 0; next = next[1:] {
		folder := path.Join(top, next[0])
		names, err := listFolder(root, folder)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			inside := path.Join(next[0], name)
			switch isFolder, known := holdsMore[inside]; {
			case !known:
				found = append(found, path.Join(top, inside))
			case isFolder && isRealFolder(root, path.Join(top, inside)):
				next = append(next, inside)
			}
		}
	}
	return found, nil
}

// listFolder gives the names in a folder, and none if it is no folder.
func listFolder(root *os.Root, name string) ([]string, error) {
	folder, err := root.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if isAbsent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.Readdirnames(0)
}

// isRealFolder is false for a link to a folder.
func isRealFolder(root *os.Root, name string) bool {
	info, err := root.Lstat(name)
	return err == nil && info.Mode().Type() == fs.ModeDir
}
