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
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/durable"
	"github.com/gridbroker/gridbroker/internal/transport/partial"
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

func (s Store) partial() partial.Folder { return partial.Folder(filepath.Join(string(s), "partial")) }

// Sweep tidies up after a crash. Only the folder's owner may call it.
func (s Store) Sweep() error {
	s.partial().Recover()
	return os.RemoveAll(s.incoming())
}

// Size gives the size of a file, and whether the shelf has it. Unlike Check, it reads nothing.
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

// Received tells how much of a file has arrived. One that is damaged has not.
func (s Shelf) Received(checksum string) api.Received {
	if size, err := s.Check(checksum, time.Now().Add(CheckTime)); err == nil {
		return api.Received{Size: size, Whole: true}
	}
	return api.Received{Size: s.store.partial().Size(s.partialName(checksum))}
}

func (s Shelf) partialName(checksum string) string { return Checksum([]byte(s.path + checksum)) }

// Put streams in a file, which must have the given checksum.
func (s Shelf) Put(checksum string, content io.Reader) error { return s.Continue(checksum, 0, content) }

// Continue is Put for the rest of a file, from an offset that Received gave.
func (s Shelf) Continue(checksum string, from units.Bytes, content io.Reader) error {
	draft, found, err := s.store.partial().Receive(s.partialName(checksum), from, content)
	if err != nil {
		return fmt.Errorf("storing a file: %w", err)
	}
	defer os.Remove(draft)
	if found != checksum {
		return ErrMismatch
	}
	return s.take(draft, checksum)
}

// Make keeps what a function writes, and gives its checksum.
func (s Shelf) Make(write func(io.Writer) error) (checksum string, err error) {
	if err := os.MkdirAll(s.store.incoming(), 0o700); err != nil {
		return "", err
	}
	draft, err := os.CreateTemp(s.store.incoming(), "")
	if err != nil {
		return "", err
	}
	defer os.Remove(draft.Name())
	hash := sha256.New()
	buffered := bufio.NewWriterSize(io.MultiWriter(draft, hash), 64<<10)
	if err = cmp.Or(write(buffered), buffered.Flush(), draft.Sync(), draft.Close()); err != nil {
		return "", fmt.Errorf("storing a file: %w", err)
	}
	checksum = hex.EncodeToString(hash.Sum(nil))
	return checksum, s.take(draft.Name(), checksum)
}

func (s Shelf) take(draft, checksum string) error {
	if err := cmp.Or(os.MkdirAll(s.path, 0o700), os.Rename(draft, filepath.Join(s.path, checksum))); err != nil {
		return err
	}
	_ = os.Remove(filepath.Join(s.path, checksum+asideSuffix)) // There seldom is one.
	return errors.Join(durable.SyncFolder(s.path), durable.SyncFolder(filepath.Dir(s.path)))
}

// Remove takes away the files that are picked, or with dryRun only measures them.
func (s Shelf) Remove(picked func(fs.FileInfo) bool, dryRun bool) (freed units.Bytes, err error) {
	entries, _ := os.ReadDir(s.path) // A shelf is made with its first file.
	for _, entry := range entries {
		if info, gone := entry.Info(); gone == nil && picked(info) {
			freed += units.Bytes(info.Size())
			if !dryRun {
				err = cmp.Or(err, os.Remove(filepath.Join(s.path, entry.Name())))
			}
		}
	}
	return freed, err
}
