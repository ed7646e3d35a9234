package checksum

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// leastRemembered is the size from which reading a file takes much longer than looking it up.
const leastRemembered = 256 << 10

// Memo remembers the checksums of large files by their absolute paths, so that one which has not changed is not read again.
// A nil Memo remembers nothing.
type Memo map[string]Remembered

// Remembered is the checksum that a file had with some stamp.
type Remembered struct {
	Stamp    Stamp  `json:"stamp"`
	Checksum string `json:"checksum"`
}

// File gives the checksum and the size of a file, of which it reads at most limit bytes.
func (m Memo) File(path string, limit int64) (sum string, size int64, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return "", 0, err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", 0, err
	}
	defer file.Close()
	// NFS asks the server when a file is opened, so this is not an old answer from its cache.
	info, err := file.Stat()
	if err != nil {
		return "", 0, err
	}
	if known := m[path]; known.Stamp.Matches(info) && Valid(known.Checksum) {
		return known.Checksum, info.Size(), nil
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	stamp, atRest := StampOf(info), ok && time.Since(changeTime(stat)) > ClockStep
	sum, size, err = Read(io.LimitReader(file, limit))
	if m != nil && err == nil && atRest && size == info.Size() && size >= leastRemembered {
		m[path] = Remembered{stamp, sum}
	}
	return sum, size, err
}
