package checksum

import (
	"encoding/binary"
	"hash/fnv"
	"io/fs"
	"syscall"
	"time"
)

// File systems take their times from a clock that moves in steps, so two writes within one step leave the same stamp.
const (
	// ClockStep is more than the step of a file system that stores fractions of a second.
	ClockStep = 20 * time.Millisecond
	// coarseStep is that of one which does not.
	coarseStep = 2 * time.Second
)

// Stamp changes whenever a file is written or replaced, so an equal stamp shows an equal content without a read.
// It includes the time of the inode's last change, which no program can set back. Zero shows nothing.
type Stamp uint64

// StampOf gives a file's stamp. It misses a write that comes within a ClockStep of the one before.
func StampOf(info fs.FileInfo) Stamp {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return 0
	}
	changed := changeTime(stat)
	if changed.Nanosecond() == 0 && time.Since(changed) < coarseStep {
		return 0
	}
	var facts []byte
	for _, fact := range []int64{info.Size(), int64(stat.Ino), info.ModTime().UnixNano(), changed.UnixNano()} {
		facts = binary.LittleEndian.AppendUint64(facts, uint64(fact))
	}
	hash := fnv.New64a()
	hash.Write(facts)
	return Stamp(hash.Sum64())
}

// Matches reports whether a file is as it was when the stamp was taken.
func (s Stamp) Matches(info fs.FileInfo) bool { return s != 0 && s == StampOf(info) }
