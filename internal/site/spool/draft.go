package spool

import (
	"cmp"
	"io"
	"os"
	"path/filepath"

	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/base/room"
)

// Draft is a file of a lease that is still being written. It is hashed as it
// grows, so keeping it takes no second pass and no copy.
type Draft struct {
	file *os.File
	hash *checksum.Hash
	// both writes to the file and to the hash.
	both io.Writer
}

// NewDraft starts a file in a claim's scratch folder.
func NewDraft(scratch string) (*Draft, error) {
	file, err := os.CreateTemp(scratch, "partial-")
	if err != nil {
		return nil, err
	}
	hash := checksum.New()
	return &Draft{file: file, hash: hash, both: io.MultiWriter(&room.Writer{File: file}, hash)}, nil
}

func (d *Draft) Write(content []byte) (int, error) {
	return d.both.Write(content)
}

// ReadAt reads what has been written so far.
func (d *Draft) ReadAt(buffer []byte, offset int64) (int, error) {
	return d.file.ReadAt(buffer, offset)
}

// Discard removes a draft, unless it was kept. What cannot go now goes with the lease.
func (d *Draft) Discard() { _ = cmp.Or(d.file.Close(), os.Remove(d.file.Name())) }

// finish makes a draft durable. NFS may refuse a write as late as the close.
func (d *Draft) finish() error { return cmp.Or(d.file.Sync(), d.file.Close()) }

// writeDraft copies content to a new draft in folder.
func writeDraft(folder string, content io.Reader) (*Draft, error) {
	d, err := NewDraft(folder)
	if err != nil {
		return nil, err
	}
	if _, err := io.Copy(d, content); err != nil {
		d.Discard()
		return nil, err
	}
	return d, nil
}

// Keep durably stores a draft as an output, and gives the checksum that names it.
func (c *Claim) Keep(d *Draft) (checksum string, _ error) {
	if err := d.finish(); err != nil {
		return "", err
	}
	checksum = d.hash.Checksum()
	return checksum, renameSynced(d.file.Name(), filepath.Join(c.folder, filesName, checksum))
}

// OpenFile opens a file that the claim has stored.
func (c *Claim) OpenFile(checksum string) (*os.File, error) {
	return os.Open(filepath.Join(c.folder, filesName, checksum))
}
