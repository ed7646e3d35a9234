package results

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"
)

const draftPrefix = privateFolder + "/draft-"

// replace writes a file aside and then moves it into place, so that a reader
// finds the old content or the new, and never a part.
func replace(root *os.Root, name string, mode fs.FileMode, write func(io.Writer) error) error {
	draft, err := writeDraft(root, mode, write)
	if err != nil {
		return err
	}
	return root.Rename(draft, name)
}

// writeDraft writes a file that can be renamed into place, and gives its name.
func writeDraft(root *os.Root, mode fs.FileMode, write func(io.Writer) error) (string, error) {
	draft := draftPath()
	file, err := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return "", err
	}
	buffer := bufio.NewWriter(file)
	err = write(buffer)
	if err == nil {
		err = buffer.Flush()
	}
	return draft, errors.Join(err, file.Close())
}

// draftPath gives a new temporary name inside the results folder. A writer removes all such files when it closes.
func draftPath() string { return draftPrefix + rand.Text() }

func replaceJSON[Document any](root *os.Root, name string, document Document) error {
	return replace(root, name, 0o666, func(w io.Writer) error { return json.NewEncoder(w).Encode(document) })
}

func removeDrafts(root *os.Root) {
	drafts, _ := fs.Glob(root.FS(), draftPrefix+"*")
	for _, draft := range drafts {
		_ = root.Remove(draft)
	}
}

// removeEmptyFolders removes a folder if it is empty, then its parent if that is empty, and so on up to top, which stays.
func removeEmptyFolders(root *os.Root, name, top string) {
	for ; name != top && name != "."; name = path.Dir(name) {
		if info, err := root.Lstat(name); err != nil || !info.IsDir() || root.Remove(name) != nil {
			return
		}
	}
}

// isAbsent also counts a path below a file.
func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
