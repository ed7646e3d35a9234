package files

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"

	"github.com/gridbroker/gridbroker/units"
)

// Store is the folder that holds all shelves.
type Store string

// Shelf holds the files of one owner, so that knowing a checksum gives nobody another's file.
type Shelf struct {
	store Store
	path  string
}

// ErrMismatch is content that does not have the checksum that it was sent under.
var ErrMismatch = errors.New("the content does not match its checksum; did the file change while it was sent?")

var checksumForm = regexp.MustCompile(`^[0-9a-f]{64}$`)

// Checksum gives the name that content is kept under.
func Checksum(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// Inputs has what an account has uploaded.
func (s Store) Inputs(account string) Shelf { return s.shelf("inputs", url.PathEscape(account)) }

// Outputs has what an application's tasks have left.
func (s Store) Outputs(application string) Shelf { return s.shelf("outputs", application) }

// Definitions has the applications as they were submitted.
func (s Store) Definitions() Shelf { return s.shelf("definitions") }

func (s Store) shelf(names ...string) Shelf {
	return Shelf{s, filepath.Join(string(s), filepath.Join(names...))}
}

func (s Store) incoming() string { return filepath.Join(string(s), "incoming") }

// Sweep removes the halves of files that a crash left. Only the folder's owner may call it.
func (s Store) Sweep() error { return os.RemoveAll(s.incoming()) }

// Open gives a file, or an error that wraps fs.ErrNotExist.
func (s Shelf) Open(checksum string) (*os.File, error) {
	if !checksumForm.MatchString(checksum) {
		return nil, fs.ErrNotExist
	}
	return os.Open(filepath.Join(s.path, checksum))
}

// Size gives the size of a file, and whether the shelf has it.
func (s Shelf) Size(checksum string) (units.Bytes, bool) {
	if !checksumForm.MatchString(checksum) {
		return 0, false
	}
	info, err := os.Stat(filepath.Join(s.path, checksum))
	if err != nil {
		return 0, false
	}
	return units.Bytes(info.Size()), true
}

// Put streams in a file, which must have the given checksum.
func (s Shelf) Put(checksum string, content io.Reader) error {
	_, err := s.keep(func(found string) bool { return found == checksum }, func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	})
	return err
}

// Make keeps what a function writes, and gives its checksum.
func (s Shelf) Make(write func(io.Writer) error) (checksum string, err error) {
	return s.keep(func(string) bool { return true }, write)
}

func (s Shelf) keep(expected func(checksum string) bool, write func(io.Writer) error) (checksum string, err error) {
	if err := errors.Join(os.MkdirAll(s.path, 0o700), os.MkdirAll(s.store.incoming(), 0o700)); err != nil {
		return "", err
	}
	partial, err := os.CreateTemp(s.store.incoming(), "")
	if err != nil {
		return "", err
	}
	defer os.Remove(partial.Name())
	hash := sha256.New()
	buffered := bufio.NewWriterSize(io.MultiWriter(partial, hash), 64<<10)
	if err = cmp.Or(write(buffered), buffered.Flush(), partial.Sync(), partial.Close()); err != nil {
		return "", fmt.Errorf("storing a file: %w", err)
	}
	if checksum = hex.EncodeToString(hash.Sum(nil)); !expected(checksum) {
		return "", ErrMismatch
	}
	if err := os.Rename(partial.Name(), filepath.Join(s.path, checksum)); err != nil {
		return "", err
	}
	return checksum, errors.Join(syncFolder(s.path), syncFolder(filepath.Dir(s.path)))
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
