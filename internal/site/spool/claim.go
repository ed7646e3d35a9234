package spool

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gridbroker/gridbroker/internal/base/durable"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

var (
	// ErrTaken means that another worker has claimed the lease, or the agent has revoked it.
	ErrTaken = errors.New("the lease is taken")
	// ErrGone means that the lease has been removed.
	ErrGone = errors.New("the lease is gone")
)

// Claim is the worker's side of the one lease that it runs. ReadFeed and Append
// each allow one call at a time; the rest is safe for concurrent use.
type Claim struct {
	folder   string
	contract record.Contract
	feedEnd  cursor[record.Feed]

	journal   syncedFile
	entries   int64
	unwritten []record.Entry
	// torn says that the journal ends in half a line.
	torn bool
}

// syncedFile is what a journal needs of an [os.File].
type syncedFile interface {
	io.WriteCloser
	Sync() error
}

// Take claims the lease in a folder. Of all who ever try, at most one succeeds;
// the others get [ErrTaken] or [ErrGone].
func Take(leaseFolder string) (*Claim, error) {
	folder, err := filepath.Abs(leaseFolder)
	if err != nil {
		return nil, err
	}
	c := &Claim{folder: folder}
	switch err := c.take(); {
	case errors.Is(err, fs.ErrExist):
		return nil, ErrTaken
	case gone(err):
		return nil, ErrGone
	case err != nil:
		return nil, fmt.Errorf("claim lease %s: %w", c.Tag(), err)
	}
	return c, nil
}

func (c *Claim) take() (err error) {
	// Reading the contract first keeps a claim out of a folder that is no lease.
	if c.contract, err = ContractOf(c.folder); err != nil {
		return err
	}
	// The sync keeps a job that is requeued after a crash from running again.
	if err := cmp.Or(os.Mkdir(c.Scratch(), folderMode), durable.SyncFolder(c.folder)); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(c.folder, journalName), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	c.journal = file
	return nil
}

// Tag names the lease.
func (c *Claim) Tag() wire.Tag { return wire.Tag(filepath.Base(c.folder)) }

// Contract is what the lease was created with.
func (c *Claim) Contract() record.Contract { return c.contract }

// Scratch is a folder for the worker's own use, which goes when the lease does.
// The folder itself is the claim, and must stay.
func (c *Claim) Scratch() string { return ScratchOf(c.folder) }

// ScratchOf gives the [Claim.Scratch] of a lease that need not be claimed yet.
func ScratchOf(leaseFolder string) string { return filepath.Join(leaseFolder, claimName) }

// ContractOf reads the contract of a lease that need not be claimed yet.
func ContractOf(leaseFolder string) (record.Contract, error) {
	return readSingleRecord[record.Contract](filepath.Join(leaseFolder, contractName))
}

// ReadFeed gives what is new in the feed, or [ErrGone].
func (c *Claim) ReadFeed() (record.Feed, error) {
	var feed record.Feed
	err := c.feedEnd.read(filepath.Join(c.folder, feedName), func(later record.Feed) bool {
		feed.Add(later)
		return true
	})
	if gone(err) {
		err = ErrGone
	}
	return feed, err
}

// Append adds entries to the journal in one write, so that they outlive this
// process. Those that an error keeps out go first in the next call, so the
// journal never has a gap.
func (c *Claim) Append(entries ...record.Entry) (err error) {
	entries = append(c.unwritten, entries...)
	var lines []byte
	if c.torn {
		lines = []byte(tornLineEnd)
	}
	ends := make([]int, len(entries))
	for i, entry := range entries {
		if lines, err = appendLine(lines, c.entries+int64(i)+1, entry); err != nil {
			return err
		}
		ends[i] = len(lines)
	}
	written, err := c.journal.Write(lines)
	whole, _ := slices.BinarySearch(ends, written+1)
	c.entries, c.unwritten = c.entries+int64(whole), entries[whole:]
	if written > 0 {
		c.torn = lines[written-1] != '\n'
	}
	return err
}

// Sync makes the journal outlive this host, and shows it to the others.
func (c *Claim) Sync() error { return c.journal.Sync() }

// PutFile durably stores an output, and gives the checksum that names it.
func (c *Claim) PutFile(content io.Reader) (checksum string, err error) {
	draft, err := writeDraft(c.Scratch(), content)
	if err != nil {
		return "", err
	}
	if checksum, err = c.Keep(draft); err != nil {
		draft.Discard()
		return "", err
	}
	return checksum, nil
}

// Close writes what is still unwritten, then syncs and closes the journal.
// The lease stays claimed.
func (c *Claim) Close() error { return cmp.Or(c.Append(), c.journal.Sync(), c.journal.Close()) }
