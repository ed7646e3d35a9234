package spool

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

const (
	cachedMode  fs.FileMode = 0o444
	cachedStamp int64       = 1_000_000_000
)

// InputTime is the modification time of every input, so that it never depends on where a task runs.
func InputTime() time.Time { return time.Unix(cachedStamp, 0) }

// HasInput reports whether the cache seems to hold this input, and notes its use.
func (s *Spool) HasInput(checksum string) bool {
	if checkChecksum(checksum) != nil || !LooksIntact(s.input(checksum), cachedMode) {
		return false
	}
	_ = os.Chtimes(s.input(checksum), time.Now(), time.Time{}) // At worst it is sent again.
	return true
}

// Arrived gives how much of an input an earlier transfer has left.
func (s *Spool) Arrived(checksum string) units.Bytes {
	if checkChecksum(checksum) != nil {
		return 0
	}
	return s.Cache().partial().Size(checksum)
}

// PutInput adds an input to the cache, whole or not at all, in place of any altered copy.
// The content goes on from an offset that Arrived gave. It must make a file with this checksum.
func (s *Spool) PutInput(checksum string, from units.Bytes, content io.Reader) error {
	if err := checkChecksum(checksum); err != nil {
		return err
	}
	draft, found, err := s.Cache().partial().Receive(checksum, from, content)
	if err != nil {
		return fmt.Errorf("cache input %s: %w", checksum, err)
	}
	return moveIntoCache(draft, found, s.input(checksum), cachedMode, checksum)
}

// CacheOutput keeps a file of a lease for the tasks that will read it. Where that fails, it is sent back like any input.
func (s *Spool) CacheOutput(path, checksum string) {
	if draft := path + ".cached"; !s.HasInput(checksum) && os.Link(path, draft) == nil {
		_ = moveIntoCache(draft, checksum, s.input(checksum), cachedMode, checksum)
	}
}

func (s *Spool) input(checksum string) string { return filepath.Join(s.root, inputsName, checksum) }

// Input gives the path of an input in the site's cache. Whoever reads it must [Verify] it.
func (c *Claim) Input(checksum string) (string, error) {
	if err := checkChecksum(checksum); err != nil {
		return "", err
	}
	path := filepath.Join(string(c.Cache()), checksum)
	if !LooksIntact(path, cachedMode) {
		return "", fmt.Errorf("%s is missing from the site's cache, or was altered", path)
	}
	return path, nil
}

// InputWithMode is Input for a file that will be linked to. Links share one
// mode, so the cache gains a copy for each further mode that is asked for.
func (c *Claim) InputWithMode(checksum string, mode fs.FileMode) (string, error) {
	original, err := c.Input(checksum)
	if err != nil || mode == cachedMode {
		return original, err
	}
	path := fmt.Sprintf("%s-%03o", original, mode)
	if LooksIntact(path, mode) {
		return path, nil
	}
	content, err := os.Open(original)
	if err != nil {
		return "", err
	}
	defer content.Close()
	found, err := cache(path, mode, checksum, content, c.Scratch())
	if found != "" {
		err = cmp.Or(Verify(original, checksum, found), err)
	}
	return path, err
}

// Verify compares the checksum that was found in a file of the cache with the right one.
// A damaged file leaves the cache, so that the agent fetches it again.
func Verify(path, checksum, found string) error {
	if found == checksum {
		return nil
	}
	_ = os.Remove(path) // Another worker may have been quicker.
	return fmt.Errorf("%s was damaged in the site's cache, and will be sent again", path)
}

// Evict takes a file out of the cache, unless another has taken its place.
func Evict(path string, file fs.FileInfo) {
	if now, err := os.Lstat(path); err == nil && os.SameFile(now, file) {
		_ = os.Remove(path)
	}
}

// LooksIntact reports whether a file of the cache still has its mode and its time.
// That finds most changes with one call, but proves nothing.
func LooksIntact(path string, mode fs.FileMode) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode() == mode && info.ModTime().Unix() == cachedStamp
}

// cache copies content to a path. It gives the checksum that it found, if it could read it all.
func cache(path string, mode fs.FileMode, checksum string, content io.Reader, staging string) (found string, _ error) {
	draft, err := writeDraft(staging, content)
	if err != nil {
		return "", fmt.Errorf("cache input %s: %w", checksum, err)
	}
	if err := draft.finish(); err != nil {
		draft.Discard()
		return "", fmt.Errorf("cache input %s: %w", checksum, err)
	}
	found = draft.hash.Checksum()
	return found, moveIntoCache(draft.file.Name(), found, path, mode, checksum)
}

// moveIntoCache moves a draft, whose checksum was found, to its place in the cache.
func moveIntoCache(draft, found, path string, mode fs.FileMode, checksum string) error {
	defer os.Remove(draft)
	if found != checksum {
		return fmt.Errorf("input %s arrived damaged: its checksum is %s", checksum, found)
	}
	if LooksIntact(path, mode) {
		return nil // Tasks may share the file that is there, and would take its replacement for a change.
	}
	if err := cmp.Or(os.Chmod(draft, mode), os.Chtimes(draft, time.Time{}, InputTime())); err != nil {
		return err
	}
	return renameSynced(draft, path)
}
