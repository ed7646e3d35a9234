package statedir

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/gridbroker/gridbroker/internal/broker/store/files"
)

// Dir is the absolute path of a state folder.
type Dir string

// Prepare makes a state folder, if it is not there.
func Prepare(path string) (Dir, error) {
	absolute, err := filepath.Abs(path)
	if err == nil {
		err = os.MkdirAll(Dir(absolute).owner(), 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("the state folder %s cannot be made: %w", path, err)
	}
	return Dir(absolute), nil
}

// AdminToken is the file that the first admin token is written to.
func (d Dir) AdminToken() string { return filepath.Join(string(d), "admin.token") }

// Files gives the store of the files that are kept by checksum.
func (d Dir) Files() files.Store { return files.Store(filepath.Join(string(d), "files")) }

// Spools is the folder for the spools of sites that name none of their own.
func (d Dir) Spools() string { return filepath.Join(string(d), "spool") }

// CrashLog is the stderr of the broker that commands start in the background.
func (d Dir) CrashLog() string { return filepath.Join(d.owner(), "crash.log") }

func (d Dir) owner() string { return filepath.Join(string(d), "owner") }

func (d Dir) lockFile() string { return filepath.Join(d.owner(), "lock") }
