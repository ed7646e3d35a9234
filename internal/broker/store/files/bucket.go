package files

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/base/durable"
	"github.com/gridbroker/gridbroker/internal/transport/partial"
	"github.com/gridbroker/gridbroker/units"
)

// Store is the folder that holds all buckets.
type Store string

// Bucket is a folder with the files of one owner. Owners are kept apart, so knowing a checksum gives nobody another's file.
type Bucket struct {
	store Store
	path  string
}

// ErrMismatch is content that does not have the checksum that it was sent under.
var ErrMismatch = errors.New("the content does not match its checksum; did the file change while it was sent?")

// Verify reads content to its end, and returns ErrMismatch unless it has the given checksum.
func Verify(sum string, content io.Reader) error {
	found, _, err := checksum.Read(content)
	if err != nil {
		return err
	}
	if found != sum {
		return ErrMismatch
	}
	return nil
}

// Inputs gives the bucket of the files that an account has uploaded.
func (s Store) Inputs(account string) Bucket { return s.bucket("inputs", url.PathEscape(account)) }

// Outputs gives the bucket of the files that an application's tasks have left.
func (s Store) Outputs(application string) Bucket { return s.bucket("outputs", application) }

// Definitions gives the bucket of the applications as they were submitted.
func (s Store) Definitions() Bucket { return s.bucket("definitions") }

func (s Store) bucket(names ...string) Bucket {
	return Bucket{s, filepath.Join(string(s), filepath.Join(names...))}
}

func (s Store) incoming() string { return filepath.Join(string(s), "incoming") }

func (s Store) partial() partial.Folder { return partial.Folder(filepath.Join(string(s), "partial")) }

// Recover tidies up the unfinished files that a crash has left. Only the process that owns the state folder may call it.
func (s Store) Recover() error {
	s.partial().Recover()
	return os.RemoveAll(s.incoming())
}

// Size gives the size of a file, and whether the bucket has it. Unlike Check, it reads nothing.
func (s Bucket) Size(sum string) (units.Bytes, bool) {
	if !checksum.Valid(sum) {
		return 0, false
	}
	info, err := os.Stat(filepath.Join(s.path, sum))
	if err != nil {
		return 0, false
	}
	return units.Bytes(info.Size()), true
}

// Received tells how much of a file has arrived. A damaged file counts as missing.
func (s Bucket) Received(checksum string) api.Received {
	if size, err := s.Check(checksum, time.Now().Add(CheckTime)); err == nil {
		return api.Received{Size: size, Whole: true}
	}
	return api.Received{Size: s.store.partial().Size(s.partialName(checksum))}
}

// Put streams in a file, which must have the given checksum.
func (s Bucket) Put(checksum string, content io.Reader) error {
	return s.Continue(checksum, 0, content)
}

// Continue is like Put, for the rest of a file. The offset comes from Received.
func (s Bucket) Continue(checksum string, from units.Bytes, content io.Reader) error {
	draft, found, err := s.store.partial().Receive(s.partialName(checksum), from, content)
	if err != nil {
		return fmt.Errorf("storing a file: %w", err)
	}
	defer os.Remove(draft)
	if found != checksum {
		return ErrMismatch
	}
	return s.moveIn(draft, checksum)
}

// Make stores what a function writes as a file, and returns the file's checksum.
func (s Bucket) Make(write func(io.Writer) error) (sum string, err error) {
	if err := os.MkdirAll(s.store.incoming(), 0o700); err != nil {
		return "", err
	}
	draft, err := os.CreateTemp(s.store.incoming(), "")
	if err != nil {
		return "", err
	}
	defer os.Remove(draft.Name())
	hash := checksum.New()
	buffered := bufio.NewWriterSize(io.MultiWriter(draft, hash), 64<<10)
	if err = cmp.Or(write(buffered), buffered.Flush(), draft.Sync(), draft.Close()); err != nil {
		return "", fmt.Errorf("storing a file: %w", err)
	}
	sum = hash.Checksum()
	return sum, s.moveIn(draft.Name(), sum)
}

func (s Bucket) moveIn(draft, checksum string) error {
	if err := cmp.Or(os.MkdirAll(s.path, 0o700), os.Rename(draft, filepath.Join(s.path, checksum))); err != nil {
		return err
	}
	_ = os.Remove(filepath.Join(s.path, checksum+damagedSuffix)) // Usually there is no damaged copy.
	return errors.Join(durable.SyncFolder(s.path), durable.SyncFolder(filepath.Dir(s.path)))
}

// Remove deletes the files that picked selects, and returns the space that this frees. With dryRun it deletes nothing.
// The start of a file is offered too, under a name that is no checksum, unless more of it is arriving.
func (s Bucket) Remove(picked func(fs.FileInfo) bool, dryRun bool) (freed units.Bytes, err error) {
	remove := func(path string, info fs.FileInfo) {
		if !picked(info) {
			return
		}
		// A file that another bucket has taken still needs its space.
		if stat, ok := info.Sys().(*syscall.Stat_t); !ok || stat.Nlink == 1 {
			freed += units.Bytes(info.Size())
		}
		if dryRun {
			return
		}
		if failure := os.Remove(path); !errors.Is(failure, fs.ErrNotExist) {
			err = cmp.Or(err, failure)
		}
	}
	eachFile(s.path, "", remove)
	eachFile(string(s.store.partial()), s.partialPrefix(), func(path string, info fs.FileInfo) {
		if !strings.Contains(info.Name(), ".") {
			remove(path, info)
		}
	})
	return freed, err
}
