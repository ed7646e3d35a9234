package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/units"
)

// CheckTime is how long one request may spend verifying checksums before it answers, as clients give up on a
// silent broker. A file that is too large to check in that time is checked while it is read.
const CheckTime = 20 * time.Second

// damagedSuffix is added to the name of a file that has failed its check. The file is kept for its owner to inspect.
const damagedSuffix = ".damaged"

// ErrDamaged is a file that does not have the content that it was stored with, or that the disk cannot read.
var ErrDamaged = errors.New("damaged")

// Lost reports whether an error means that a file is damaged or missing. Trying again does not help.
func Lost(err error) bool { return errors.Is(err, ErrDamaged) || errors.Is(err, fs.ErrNotExist) }

// File reads a stored file. If the file is damaged, the last Read returns ErrDamaged instead of the last bytes.
type File struct {
	file *os.File
	info fs.FileInfo
	left int64
	// hash covers the bytes read so far. It is nil once the file has been verified, or if that is left to the receiver.
	hash *checksum.Hash
}

// Open opens a file, after verifying it for up to CheckTime.
func (s Bucket) Open(checksum string) (*File, error) {
	return s.open(checksum, time.Now().Add(CheckTime))
}

// OpenUnchecked opens a file for a receiver that verifies it.
func (s Bucket) OpenUnchecked(checksum string) (*File, error) {
	file, err := s.open(checksum, time.Time{})
	if err == nil {
		file.hash = nil
	}
	return file, err
}

// Check verifies a file and returns its size. It stops reading at until, so it may miss damage in a large file.
func (s Bucket) Check(checksum string, until time.Time) (units.Bytes, error) {
	file, err := s.open(checksum, until)
	if err != nil {
		return 0, err
	}
	return file.Size(), file.Close()
}

func (s Bucket) open(sum string, until time.Time) (*File, error) {
	if !checksum.Valid(sum) {
		return nil, fs.ErrNotExist
	}
	path := filepath.Join(s.path, sum)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) && exists(path+damagedSuffix) {
		return nil, ErrDamaged
	}
	if err != nil {
		return nil, err
	}
	f := &File{file: file, hash: checksum.New()}
	if f.info, err = file.Stat(); err == nil {
		err = f.checkAhead(until)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return f, nil
}

// checkAhead reads a file to its end, or until the time is up, and then goes back to its start.
func (f *File) checkAhead(until time.Time) (err error) {
	f.left = f.info.Size()
	buffer := make([]byte, min(f.left, 256<<10))
	// An empty file is checked even when the time is up, because a caller may never read from it.
	for err == nil && (f.left == 0 || time.Now().Before(until)) {
		_, err = f.Read(buffer)
	}
	if err != nil && err != io.EOF {
		return err
	}
	if f.hash != nil {
		f.hash.Reset()
	}
	return f.StartAt(0)
}

// StartAt moves to an offset. Call it before the first Read. The rest of a file cannot be verified
// on its own, so the receiver, who has the earlier bytes, must verify the whole.
func (f *File) StartAt(offset units.Bytes) error {
	if offset > 0 {
		f.hash = nil
	}
	f.left = max(f.info.Size()-int64(offset), 0)
	_, err := f.file.Seek(int64(offset), io.SeekStart)
	return err
}

func (f *File) Read(buffer []byte) (int, error) {
	count, err := io.ReadFull(f.file, buffer[:min(int64(len(buffer)), f.left)])
	if err != nil {
		return 0, fmt.Errorf("%w: %v", ErrDamaged, err)
	}
	f.left -= int64(count)
	if f.hash != nil {
		f.hash.Write(buffer[:count])
	}
	if f.left > 0 {
		return count, nil
	}
	if f.hash != nil && f.hash.Checksum() != f.info.Name() {
		f.markDamaged()
		return 0, ErrDamaged
	}
	f.hash = nil
	return count, io.EOF
}

// markDamaged renames the file, so that later readers know of the damage without another check.
// It does nothing if the file has been stored again since it was opened.
func (f *File) markDamaged() {
	path := f.file.Name()
	if current, err := os.Stat(path); err == nil && os.SameFile(current, f.info) {
		_ = os.Rename(path, path+damagedSuffix) // If it stays, the next check finds it again.
	}
}

// Size gives the size of the whole file, whatever has been skipped.
func (f *File) Size() units.Bytes { return units.Bytes(f.info.Size()) }

// Close releases the file.
func (f *File) Close() error { return f.file.Close() }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
