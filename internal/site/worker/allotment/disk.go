package allotment

import (
	"io/fs"
	"path/filepath"
	"syscall"

	"github.com/gridbroker/gridbroker/units"
)

// block is what a file's size is rounded up to.
const block = 4 * units.KiB

// Rounded gives the room that a file of some size counts for.
func Rounded(size units.Bytes) units.Bytes { return (size + block - 1) / block * block }

// DiskUse adds up the room that the files below a folder take, and some that have no name any more. Each counts once.
func DiskUse(folder string, unnamed []fs.FileInfo) (total units.Bytes) {
	seen := map[uint64]bool{}
	add := func(info fs.FileInfo) {
		stat := info.Sys().(*syscall.Stat_t)
		if seen[stat.Ino] {
			return
		}
		if stat.Nlink != 1 {
			seen[stat.Ino] = true
		}
		taken, size := units.Bytes(stat.Blocks)*512, Rounded(units.Bytes(info.Size()))
		// A file system may set some room aside for a file to grow. Far more than that is the task's own doing.
		if taken <= 2*size+units.MiB {
			taken = min(taken, size)
		}
		total += taken
	}
	for _, info := range unnamed {
		add(info)
	}
	// The task changes the folder meanwhile, so errors are usual.
	_ = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				add(info)
			}
		}
		return nil
	})
	return total
}
