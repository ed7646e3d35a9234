package spool

import (
	"cmp"
	"io"
	"os"
	"path/filepath"

	"github.com/gridbroker/gridbroker/internal/base/checksum"
)

// Draft is a file of a lease that is still being written. It is hashed as it
// grows, so keeping it takes no second pass and no copy.
type Draft struct {
	file *os.File
	hash *checksum.Hash
}

// NewDraft starts a file in a claim's scratch folder.
func NewDraft(scratch string) (*Draft, error) {
	file, err := os.CreateTemp(scratch, "partial-")
	if err != nil {
		return nil, err
	}
	return &Draft{file: file, hash: checksum.New()}, nil
}

func (d *Draft) Write(content []byte) (int, error) {
	return io.MultiWriter(d.file, d.hash).Write(content)
}

// Discard removes a draft, unless it was kept. What cannot go now goes with the lease.
func (d *Draft) Discard() { _ = cmp.Or(d.file.Close(), os.Remove(d.file.Name())) }

// Keep stores a draft as [Claim.PutFile] would store its content.
func (c *Claim) Keep(d *Draft) (checksum string, _ error) {
	// NFS may refuse a write as late as the close.
	if err := cmp.Or(d.file.Sync(), d.file.Close()); err != nil {
		return "", err
	}
	checksum = d.hash.Checksum()
	return checksum, renameSynced(d.file.Name(), filepath.Join(c.folder, filesName, checksum))
}

// OpenFile opens a file that the claim has stored.
func (c *Claim) OpenFile(checksum string) (*os.File, error) {
	return os.Open(filepath.Join(c.folder, filesName, checksum))
}
