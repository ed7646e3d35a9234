package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gridbroker/gridbroker/internal/base/checksum"
)

func (s Store) pins() string { return filepath.Join(s.incoming(), "pins") }

// Pin asks the broker, which may be another process, to delete no checkpoint until release is called. [Store.Recover] removes a pin that a crash has left.
func (s Store) Pin() (release func(), _ error) {
	if err := os.MkdirAll(s.pins(), 0o700); err != nil {
		return nil, err
	}
	pin, err := os.MkdirTemp(s.pins(), "")
	return func() { _ = os.Remove(pin) }, err
}

// Pinned reports whether anybody holds a [Store.Pin].
func (s Store) Pinned() bool {
	pins, _ := os.ReadDir(s.pins()) // The folder is made with the first.
	return len(pins) > 0
}

// Delete removes a file, if the bucket has it.
func (s Bucket) Delete(sum string) error {
	if !checksum.Valid(sum) {
		return nil
	}
	if err := os.Remove(filepath.Join(s.path, sum)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
