package files

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/durable"
)

// Find gives the shelf and the checksum that a name of Walk stands for. Any other name is not ok.
func (s Store) Find(name string) (shelf Shelf, checksum string, ok bool) {
	folder, checksum := path.Split(name)
	names := strings.Split(strings.TrimSuffix(folder, "/"), "/")
	owned := len(names) == 2 && (names[0] == "inputs" || names[0] == "outputs")
	if !fs.ValidPath(name) || !checksumForm.MatchString(checksum) || !owned && folder != "definitions/" {
		return Shelf{}, "", false
	}
	return s.shelf(names...), checksum, true
}

// Walk visits the files of all shelves, by names such as inputs/ACCOUNT/CHECKSUM.
// It misses none that was there when it began, and includes those that are known to be damaged.
func (s Store) Walk(visit func(name string) error) error {
	for _, kind := range []string{"definitions", "inputs", "outputs"} {
		err := fs.WalkDir(os.DirFS(string(s)), kind, func(name string, entry fs.DirEntry, err error) error {
			if name == kind && errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			name = strings.TrimSuffix(name, asideSuffix)
			if _, _, ok := s.Find(name); err != nil || !ok || entry.IsDir() {
				return err
			}
			return visit(name)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Scratch makes an empty store on the same file system. The caller removes it; after a crash, Sweep does.
func (s Store) Scratch() (Store, error) {
	if err := os.MkdirAll(s.incoming(), 0o700); err != nil {
		return "", err
	}
	folder, err := os.MkdirTemp(s.incoming(), "")
	return Store(folder), err
}

// Adopt moves in all the files of a scratch store.
func (s Store) Adopt(scratch Store) error {
	changed := map[string]bool{}
	err := scratch.Walk(func(name string) error {
		shelf, checksum, _ := s.Find(name)
		if !changed[shelf.path] {
			if err := os.MkdirAll(shelf.path, 0o700); err != nil {
				return err
			}
			changed[shelf.path], changed[filepath.Dir(shelf.path)], changed[string(s)] = true, true, true
		}
		return os.Rename(filepath.Join(string(scratch), name), filepath.Join(shelf.path, checksum))
	})
	for folder := range changed {
		err = errors.Join(err, durable.SyncFolder(folder))
	}
	return err
}
