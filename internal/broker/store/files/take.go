package files

import (
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"

	"github.com/gridbroker/gridbroker/internal/base/durable"
)

// Take gives a bucket files that another has, and which that one keeps. They share their space, unless the file system has no hard links.
func (s Bucket) Take(from Bucket, checksums []string) error {
	if len(checksums) == 0 {
		return nil
	}
	if err := cmp.Or(os.MkdirAll(s.path, 0o700), os.MkdirAll(s.store.incoming(), 0o700)); err != nil {
		return err
	}
	for _, sum := range checksums {
		if err := s.take(from, sum); err != nil {
			return err
		}
	}
	return cmp.Or(durable.SyncFolder(s.path), durable.SyncFolder(filepath.Dir(s.path)))
}

func (s Bucket) take(from Bucket, sum string) error {
	draft := filepath.Join(s.store.incoming(), rand.Text())
	if _, there := from.Size(sum); there && os.Link(filepath.Join(from.path, sum), draft) == nil {
		// A rename leaves the draft if the bucket has this very file already.
		defer os.Remove(draft)
		return os.Rename(draft, filepath.Join(s.path, sum))
	}
	file, err := from.Open(sum)
	if err != nil {
		return err
	}
	defer file.Close()
	return s.Put(sum, file)
}
