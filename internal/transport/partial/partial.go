package partial

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/base/room"
	"github.com/gridbroker/gridbroker/units"
)

// Folder holds the starts of files, under names with no dot. A transfer takes its
// file by renaming it, so two of the same file never write to one.
type Folder string

// ErrGap is a transfer that goes on from more than has arrived.
var ErrGap = errors.New("the start of the file is no longer here; send it again")

// Size gives how much of a file has arrived.
func (f Folder) Size(name string) units.Bytes {
	info, err := os.Stat(filepath.Join(string(f), name))
	if err != nil {
		return 0
	}
	return units.Bytes(info.Size())
}

// Receive continues a file from an offset to the end of content. It gives the
// path of the whole, synced, which the caller must move or remove, and its SHA-256.
func (f Folder) Receive(name string, from units.Bytes, content io.Reader) (path, checksum string, err error) {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return "", "", err
	}
	resting := filepath.Join(string(f), name)
	path = resting + "." + rand.Text()
	_ = os.Rename(resting, path) // With none there, it starts empty.
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return "", "", err
	}
	source := &source{Reader: content}
	checksum, err = continueFile(file, int64(from), source)
	switch err = cmp.Or(err, file.Close()); {
	case err == nil:
		return path, checksum, nil
	case source.broken:
		_ = os.Rename(path, resting)
	default:
		_ = os.Remove(path) // The disk may be full of it.
	}
	return "", "", err
}

func continueFile(file *os.File, from int64, content io.Reader) (sum string, err error) {
	hash := checksum.New()
	if size, err := hash.Tee(io.Discard, io.LimitReader(file, from)); err != nil || size < from {
		return "", ErrGap
	}
	if err := file.Truncate(from); err != nil {
		return "", err
	}
	writer := &flusher{Writer: &room.Writer{File: file}, sync: file.Sync}
	if _, err := hash.Tee(writer, content); err != nil {
		return "", cmp.Or(writer.wait(), err)
	}
	return hash.Checksum(), writer.finish()
}

// source remembers whether reading failed, to tell a broken transfer from a disk error.
type source struct {
	io.Reader
	broken bool
}

func (s *source) Read(buffer []byte) (int, error) {
	count, err := s.Reader.Read(buffer)
	s.broken = err != nil && err != io.EOF
	return count, err
}

// Retention is how long the start of a file waits for the rest.
const Retention = 7 * 24 * time.Hour

// Recover frees the files that a killed process had taken, and removes those older than [Retention].
func (f Folder) Recover() {
	entries, _ := os.ReadDir(string(f))
	for _, entry := range entries {
		path := filepath.Join(string(f), entry.Name())
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > Retention {
			_ = os.Remove(path)
		} else if name, _, taken := strings.Cut(entry.Name(), "."); taken {
			_ = os.Rename(path, filepath.Join(string(f), name))
		}
	}
}
