package results

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/gridbroker/gridbroker/internal/base/filelock"
)

// Reservation keeps a second run out of a folder, until Release or the end of the process.
type Reservation struct {
	folder string
	lock   *os.File
	// made lists the folders that had to be made for it, the innermost first.
	made []string
}

// Reserve makes a folder if need be, and reserves it. It fails with an *UnusableError if another run has it.
func Reserve(folder string) (*Reservation, error) {
	r := &Reservation{folder: folder}
	for name := filepath.Join(folder, privateFolder); absent(name) && name != filepath.Dir(name); name = filepath.Dir(name) {
		r.made = append(r.made, name)
	}
	var err error
	if r.lock, err = tryLock(folder, runLock); errors.Is(err, filelock.ErrLocked) {
		return nil, &UnusableError{folder, "is in use by another run; wait for its end, or pass another --out"}
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// Release ends the reservation. If no application has claimed the folder, it leaves nothing behind.
func (r *Reservation) Release() {
	if marker, err := readMarker(r.folder); err == nil && marker.ID == "" && len(r.made) > 0 {
		_ = os.RemoveAll(r.made[0])
		for _, name := range r.made[1:] {
			_ = os.Remove(name) // It stays if something else is in it.
		}
	}
	_ = filelock.Release(r.lock)
}
