package room

import (
	"syscall"

	"github.com/gridbroker/gridbroker/units"
)

// Disk is a file system at one moment.
type Disk struct{ Size, Free units.Bytes }

// At measures the file system of a path.
func At(path string) (Disk, error) {
	var stat syscall.Statfs_t
	err := syscall.Statfs(path, &stat)
	block := units.Bytes(stat.Bsize)
	return Disk{Size: units.Bytes(stat.Blocks) * block, Free: units.Bytes(stat.Bavail) * block}, err
}

// Reserve is the room that tasks must leave for the records of the broker and the spool.
// A fast disk takes about as long to fill it as a worker takes to notice.
func (d Disk) Reserve() units.Bytes { return min(d.Size/10, 512*units.MiB) }

// Spare is what is free beyond the reserve.
func (d Disk) Spare() units.Bytes { return max(d.Free-d.Reserve(), 0) }
