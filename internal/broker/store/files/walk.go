package files

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/base/durable"
)

// Find splits a name that Walk gave into a bucket and a checksum. For any other name, ok is false.
func (s Store) Find(name string) (bucket Bucket, sum string, ok bool) {
	folder, sum := path.Split(name)
	names := strings.Split(strings.TrimSuffix(folder, "/"), "/")
	owned := len(names) == 2 && (names[0] == "inputs" || names[0] == "outputs")
	if !fs.ValidPath(name) || !checksum.Valid(sum) || !owned && folder != "definitions/" {
		return Bucket{}, "", false
	}
	return s.bucket(names...), sum, true
}

// Walk visits the files of all buckets, by names such as inputs/ACCOUNT/CHECKSUM.
// It visits every file that was there when it began, including those that are known to be damaged.
func (s Store) Walk(visit func(name string) error) error {
	for _, kind := range []string{"definitions", "inputs", "outputs"} {
		err := fs.WalkDir(os.DirFS(string(s)), kind, func(name string, entry fs.DirEntry, err error) error {
			if name == kind && errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			name = strings.TrimSuffix(name, damagedSuffix)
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

// Scratch makes an empty store on the same file system. The caller removes it; after a crash, Recover does.
func (s Store) Scratch() (Store, error) {
	if err := os.MkdirAll(s.incoming(), 0o700); err != nil {
		return "", err
	}
	folder, err := os.MkdirTemp(s.incoming(), "")
	return Store(folder), err
}

// Adopt moves all files of a scratch store into this store.
func (s Store) Adopt(scratch Store) error {
	changed := map[string]bool{}
	err := scratch.Walk(func(name string) error {
		bucket, checksum, _ := s.Find(name)
		if !changed[bucket.path] {
			if err := os.MkdirAll(bucket.path, 0o700); err != nil {
				return err
			}
			changed[bucket.path], changed[filepath.Dir(bucket.path)], changed[string(s)] = true, true, true
		}
		return os.Rename(filepath.Join(string(scratch), name), filepath.Join(bucket.path, checksum))
	})
	for folder := range changed {
		err = errors.Join(err, durable.SyncFolder(folder))
	}
	return err
}
