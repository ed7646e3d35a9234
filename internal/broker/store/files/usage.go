package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/base/room"
	"github.com/gridbroker/gridbroker/units"
)

// LeastFileSize is what a small file counts for, as it takes a block and an inode whatever it holds.
const LeastFileSize = 4 * units.KiB

// partialPrefix starts the names of a bucket's unfinished files, so that they can be counted and removed with it.
func (s Bucket) partialPrefix() string { return checksum.Of([]byte(s.path))[:16] + "-" }

func (s Bucket) partialName(sum string) string { return s.partialPrefix() + checksum.Of([]byte(sum)) }

// eachFile visits the files of a folder whose names have a prefix.
func eachFile(folder, prefix string, visit func(path string, info fs.FileInfo)) {
	entries, _ := os.ReadDir(folder) // A folder is made with its first file.
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			visit(filepath.Join(folder, entry.Name()), info)
		}
	}
}

// Tally adds up the space of buckets. A file that several of them share counts once.
type Tally struct {
	store Store
	// partial has the space of the unfinished files, by partialPrefix.
	partial map[string]units.Bytes
	shared  map[uint64]bool
}

// Tally starts to add up some of a store's buckets.
func (s Store) Tally() *Tally {
	t := &Tally{store: s, partial: map[string]units.Bytes{}, shared: map[uint64]bool{}}
	eachFile(string(s.partial()), "", func(_ string, info fs.FileInfo) {
		bucket, _, _ := strings.Cut(info.Name(), "-")
		t.partial[bucket+"-"] += t.space(info)
	})
	return t
}

// Bucket gives the space of a bucket's files, whole or not.
func (t *Tally) Bucket(bucket Bucket) units.Bytes {
	space := t.partial[bucket.partialPrefix()]
	eachFile(bucket.path, "", func(_ string, info fs.FileInfo) { space += t.space(info) })
	return space
}

// Definition gives the space of one file among the definitions.
func (t *Tally) Definition(sum string) units.Bytes {
	info, err := os.Stat(filepath.Join(t.store.Definitions().path, sum))
	if err != nil {
		return 0
	}
	return t.space(info)
}

func (t *Tally) space(info fs.FileInfo) units.Bytes {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Nlink > 1 {
		if t.shared[stat.Ino] {
			return 0
		}
		t.shared[stat.Ino] = true
	}
	return max(units.Bytes(info.Size()), LeastFileSize)
}

// DropPartial removes what has arrived of a file.
func (s Bucket) DropPartial(sum string) {
	_ = os.Remove(filepath.Join(string(s.store.partial()), s.partialName(sum))) // There may be none.
}

// Capacity gives the size of the store's file system, and how much of it is free.
func (s Store) Capacity() (size, free units.Bytes, err error) {
	disk, err := room.At(string(s))
	if errors.Is(err, fs.ErrNotExist) {
		disk, err = room.At(filepath.Dir(string(s)))
	}
	return disk.Size, disk.Free, err
}

// Temporary makes a file with no name, which is gone once it is closed.
func (s Store) Temporary() (*os.File, error) {
	if err := os.MkdirAll(s.incoming(), 0o700); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(s.incoming(), "")
	if err == nil {
		_ = os.Remove(file.Name()) // Otherwise Recover does.
	}
	return file, err
}
