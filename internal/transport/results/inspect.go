package results

import (
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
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
		if info, err := quickLstat(root, name); err == nil && known.Matches(info) {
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

// quickLstat takes one system call, where root takes several. Links may lead it anywhere, but only one file has a given stamp.
func quickLstat(root *os.Root, name string) (fs.FileInfo, error) {
	return os.Lstat(filepath.Join(root.Name(), name))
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

// mayHaveStrays reports whether a result's folder could hold more than its entries. If not, it stamps the folder in
// the record, which spares listing it the next time.
func mayHaveStrays(root *os.Root, r *Record) bool {
	info, err := quickLstat(root, r.folder())
	if isAbsent(err) || err == nil && r.Stamp.Matches(info) {
		return false
	}
	r.Stamp = 0
	if added, listErr := strays(root, r); err != nil || listErr != nil || len(added) > 0 {
		return true
	}
	r.stampFolder(info)
	return false
}

// stampFolder notes a folder that holds nothing but the result. Its stamp would not show a file added further down.
func (r *Record) stampFolder(info fs.FileInfo) {
	if !slices.ContainsFunc(r.Files, func(file RecordedFile) bool { return file.Folder || strings.Contains(file.Path, "/") }) {
		r.Stamp = checksum.StampOf(info)
	}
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
			case !known, isFolder && !isRealFolder(root, path.Join(top, inside)):
				found = append(found, path.Join(top, inside))
			case isFolder:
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
