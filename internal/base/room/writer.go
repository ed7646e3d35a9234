package room

import (
	"io/fs"
	"os"
	"syscall"

	"github.com/gridbroker/gridbroker/units"
)

// checkEvery is how much is written between two looks at the disk. A smaller file is never refused.
const checkEvery = 256 * units.KiB

// Writer writes a file that may be large. It finds the disk full while half of the reserve is still free.
type Writer struct {
	File      *os.File
	unchecked units.Bytes
}

func (w *Writer) Write(content []byte) (int, error) {
	if w.unchecked += units.Bytes(len(content)); w.unchecked > checkEvery {
		w.unchecked = 0
		if disk, err := At(w.File.Name()); err == nil && disk.Free < disk.Reserve()/2 {
			return 0, &fs.PathError{Op: "write", Path: w.File.Name(), Err: syscall.ENOSPC}
		}
	}
	return w.File.Write(content)
}
