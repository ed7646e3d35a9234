package spool

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/durable"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

const (
	lockName      = "lock"
	probeName     = "probe"
	workersName   = "workers"
	inputsName    = "inputs"
	stagingName   = "staging"
	leasesName    = "leases"
	contractName  = "contract"
	feedName      = "feed"
	attemptedName = "attempted"
	claimName     = "claim"
	journalName   = "journal"
	filesName     = "files"
	endName       = "end"
)

// Spool is the agent's side of a spool. It is safe for concurrent use.
type Spool struct {
	root string
}

// Open opens the spool at root, making it if need be. It clears away what an
// earlier agent left half made, so an agent takes the [Lock] first.
func Open(root string) (*Spool, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, fmt.Errorf("open the spool: %w", err)
	}
	s := &Spool{root: root}
	// NFS keeps a file that some process still has open; a later Open gets it.
	_ = RemoveAll(s.staging())
	for _, name := range []string{leasesName, inputsName, stagingName, workersName} {
		if err := os.MkdirAll(filepath.Join(root, name), folderMode); err != nil {
			return nil, fmt.Errorf("open the spool: %w", err)
		}
	}
	s.Cache().partial().Recover()
	return s, durable.SyncFolder(root)
}

// Tags lists the spool's leases, sorted.
func (s *Spool) Tags() ([]wire.Tag, error) {
	entries, err := os.ReadDir(filepath.Join(s.root, leasesName))
	if err != nil {
		return nil, err
	}
	var tags []wire.Tag
	for _, entry := range entries {
		if tag := wire.Tag(entry.Name()); entry.IsDir() && checkTag(tag) == nil {
			tags = append(tags, tag)
		}
	}
	return tags, nil
}

// Create makes a lease, durably, and whole or not at all. If the tag is in use
// the error wraps [fs.ErrExist].
func (s *Spool) Create(tag wire.Tag, contract record.Contract) (*Lease, error) {
	if err := checkTag(tag); err != nil {
		return nil, err
	}
	if err := s.create(tag, contract); err != nil {
		return nil, fmt.Errorf("create lease %s: %w", tag, err)
	}
	return &Lease{tag: tag, folder: s.folder(tag), contract: contract}, nil
}

func (s *Spool) create(tag wire.Tag, contract record.Contract) error {
	draft, err := os.MkdirTemp(s.staging(), "new-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	// The journal is there from the start because NFS caches a file's absence.
	err = cmp.Or(
		os.WriteFile(filepath.Join(draft, feedName), nil, fileMode),
		os.WriteFile(filepath.Join(draft, journalName), nil, fileMode),
		os.Mkdir(filepath.Join(draft, filesName), folderMode),
		writeSingleRecord(filepath.Join(draft, contractName), contract),
		durable.SyncFolder(draft),
	)
	if err != nil {
		return err
	}
	return renameSynced(draft, s.folder(tag))
}

// Lease opens a lease as an earlier agent left it, with its journal unread.
// If there is none the error wraps [fs.ErrNotExist].
func (s *Spool) Lease(tag wire.Tag) (*Lease, error) {
	if err := checkTag(tag); err != nil {
		return nil, err
	}
	lease := &Lease{tag: tag, folder: s.folder(tag)}
	if err := lease.load(); err != nil {
		return nil, fmt.Errorf("open lease %s: %w", tag, err)
	}
	return lease, nil
}

// Remove takes a lease away in one step: a late worker finds nothing to claim,
// and a running one leaves. A lease that is not there is no error.
func (s *Spool) Remove(tag wire.Tag) error {
	if err := checkTag(tag); err != nil {
		return err
	}
	// Making nothing new, this works on a full disk.
	removed := filepath.Join(s.staging(), "old-"+string(tag))
	_ = RemoveAll(removed)
	if err := os.Rename(s.folder(tag), removed); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("remove lease %s: %w", tag, err)
	}
	err := durable.SyncFolder(filepath.Join(s.root, leasesName))
	// The lease is gone already; the next Open clears what cannot go now.
	_ = RemoveAll(removed)
	return err
}

// Probe tries whether the spool can be written. A full disk may still take an empty file.
func (s *Spool) Probe() error {
	path := filepath.Join(s.root, probeName)
	return cmp.Or(os.WriteFile(path, make([]byte, 64<<10), fileMode), os.Remove(path))
}

func (s *Spool) staging() string { return filepath.Join(s.root, stagingName) }

func (s *Spool) folder(tag wire.Tag) string { return filepath.Join(s.root, leasesName, string(tag)) }

func checkTag(tag wire.Tag) error {
	if tag == "" || strings.Trim(string(tag), "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return fmt.Errorf("%.80q is not a lease's tag, which has only lower-case letters, digits and hyphens", tag)
	}
	return nil
}
