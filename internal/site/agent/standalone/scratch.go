package standalone

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/gridbroker/gridbroker/internal/site/spool"
)

// scratch is the spool of a check. It lies beside the real one, so that the nodes see both or neither.
type scratch struct {
	path string
	// made lists the folders above it that were not there before, deepest first.
	made []string
}

func (c checker) checkSpool() (scratch, Finding) {
	real := c.spoolOf(c.site)
	made, err := makeScratch(filepath.Dir(real))
	if denied := unix.Access(real, unix.R_OK|unix.W_OK|unix.X_OK); err == nil && denied != nil && !errors.Is(denied, fs.ErrNotExist) {
		err = denied
	}
	if err != nil {
		return made, Finding{"spool", Failed, fmt.Sprintf("%s cannot be written: %v", real, err),
			"set `spool` to a folder that this user can write to, on a file system that the nodes share"}
	}
	return made, Finding{"spool", Passed, real + " can be written", ""}
}

// makeScratch gives what there is to remove, also with an error.
func makeScratch(parent string) (s scratch, err error) {
	for folder := parent; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Lstat(folder); errors.Is(err, fs.ErrNotExist) {
			s.made = append(s.made, folder)
		}
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return s, err
	}
	// No site's name starts with a dot.
	s.path, err = os.MkdirTemp(parent, ".check-")
	return s, err
}

func (s scratch) remove() error {
	err := spool.RemoveAll(s.path)
	for _, folder := range s.made {
		_ = os.Remove(folder) // It stays if an agent has begun to use it.
	}
	return err
}
