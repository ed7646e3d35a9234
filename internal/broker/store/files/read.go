package files

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// CheckTime is how long one request may spend on checks before it answers, as clients give up on a
// silent broker. What is too large to check in that time is checked while it is read.
const CheckTime = 20 * time.Second

// asideSuffix is added to the name of a file that has failed its check. Such a file is kept for its owner to look at.
const asideSuffix = ".damaged"

// ErrDamaged is a file that does not have the content that it was stored with, or that the disk cannot read.
var ErrDamaged = errors.New("damaged")

// Lost reports whether an error is that of a file which is damaged or missing. Trying again does not help.
func Lost(err error) bool { return errors.Is(err, ErrDamaged) || errors.Is(err, fs.ErrNotExist) }

// File reads a stored file. If that is damaged, its last bytes are held back, and ErrDamaged comes in their place.
type File struct {
	file *os.File
	info fs.FileInfo
	left int64
	// hash has what has been read. It is nil if there is no need to check, or no way.
	hash hash.Hash
}

// Open gives a file, which it checks first for up to CheckTime.
func (s Shelf) Open(checksum string) (*File, error) {
	return s.open(checksum, time.Now().Add(CheckTime))
}

// Check gives the size of a file, unless it finds it damaged or missing. It reads no further once a moment has passed.
func (s Shelf) Check(checksum string, until time.Time) (units.Bytes, error) {
	file, err := s.open(checksum, until)
	if err != nil {
		return 0, err
	}
	return file.Size(), file.Close()
}

func (s Shelf) open(checksum string, until time.Time) (*File, error) {
	if !checksumForm.MatchString(checksum) {
		return nil, fs.ErrNotExist
	}
	path := filepath.Join(s.path, checksum)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) && exists(path+asideSuffix) {
		return nil, ErrDamaged
	}
	if err != nil {
		return nil, err
	}
	f := &File{file: file, hash: sha256.New()}
	if f.info, err = file.Stat(); err == nil {
		err = f.checkAhead(until)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return f, nil
}

// checkAhead reads a file until its end or a moment, and goes back to its start.
func (f *File) checkAhead(until time.Time) (err error) {
	f.left = f.info.Size()
	buffer := make([]byte, min(f.left, 256<<10))
	// An empty file is checked however late it is: it has no bytes to hold back.
	for err == nil && (f.left == 0 || time.Now().Before(until)) {
		_, err = f.Read(buffer)
	}
	if err != nil && err != io.EOF {
		return err
	}
	if f.hash != nil {
		f.hash.Reset()
	}
	return f.Skip(0)
}

// Skip has a file that has not been read yet start at an offset. A receiver that has the bytes before
// it must check the whole.
func (f *File) Skip(offset units.Bytes) error {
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
	if f.hash != nil && hex.EncodeToString(f.hash.Sum(nil)) != f.info.Name() {
		f.setAside()
		return 0, ErrDamaged
	}
	f.hash = nil
	return count, io.EOF
}

// setAside makes the damage known to later readers without another check, unless the file has been stored again since it was opened.
func (f *File) setAside() {
	path := f.file.Name()
	if current, err := os.Stat(path); err == nil && os.SameFile(current, f.info) {
		_ = os.Rename(path, path+asideSuffix) // If it stays, the next check finds it again.
	}
}

// Size is that of the whole file.
func (f *File) Size() units.Bytes { return units.Bytes(f.info.Size()) }

// Close releases the file.
func (f *File) Close() error { return f.file.Close() }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
