package web

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/gridbroker/gridbroker/units"
)

// bundle keeps the files of a draft, one after the other, in a temporary file that has no name. So the system frees
// its space however the process ends.
type bundle struct {
	List    []bundledFile
	size    units.Bytes
	content *os.File
}

type bundledFile struct {
	Name         string
	offset, Size units.Bytes
}

// listFiles gives the paths of the files in a folder, in order.
func listFiles(folder string) (names []string, err error) {
	err = filepath.WalkDir(folder, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, file[len(folder)+1:])
		}
		return err
	})
	return names, err
}

// bundleOf copies the files of a folder.
func bundleOf(folder string) (b bundle, err error) {
	names, err := listFiles(folder)
	if err != nil {
		return b, err
	}
	if b.content, err = os.CreateTemp("", "gridbroker-draft-"); err != nil {
		return b, err
	}
	err = os.Remove(b.content.Name())
	for i := 0; err == nil && i < len(names); i++ {
		err = b.add(folder, names[i])
	}
	if err != nil {
		b.discard()
	}
	return b, err
}

func (b *bundle) add(folder, name string) error {
	file, err := os.Open(filepath.Join(folder, name))
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := io.Copy(b.content, file)
	b.List = append(b.List, bundledFile{name, b.size, units.Bytes(size)})
	if b.size += units.Bytes(size); b.size > maxUploadSize || len(b.List) > maxUploadedFiles {
		return errUploadTooLarge
	}
	return err
}

func (b bundle) discard() { _ = b.content.Close() }

func (b bundle) unpack(into *os.Root) error {
	for _, file := range b.List {
		err := writeFile(into, file.Name, io.NewSectionReader(b.content, int64(file.offset), int64(file.Size)))
		if errors.Is(err, os.ErrClosed) {
			return invalid("this quote has just expired; choose its files again")
		} else if err != nil {
			return err
		}
	}
	return nil
}

// writeFile makes or replaces a file. Browsers send no modes, so a program is known by how it starts.
func writeFile(root *os.Root, name string, content io.Reader) error {
	buffered, mode := bufio.NewReader(content), fs.FileMode(0o644)
	if head, _ := buffered.Peek(4); bytes.HasPrefix(head, []byte("#!")) || string(head) == "\x7fELF" {
		mode = 0o755
	}
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := root.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, buffered)
	return cmp.Or(err, file.Chmod(mode), file.Close())
}

// inScratch gives work an empty folder, which lasts until it returns.
func inScratch(work func(*os.Root) error) error {
	folder, err := os.MkdirTemp("", "gridbroker-upload-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	return work(root)
}
