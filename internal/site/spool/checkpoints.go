package spool

import (
	"os"
	"path/filepath"
	"time"
)

// NoticeOf gives how long the tasks of a lease may take to save their work. It is zero if the lease cannot be read.
func NoticeOf(leaseFolder string) time.Duration {
	contract, _ := ContractOf(leaseFolder)
	return contract.Terms.Program.Checkpoint.Notice()
}

// OpenCheckpoint opens a checkpoint that this lease has made, or else one from the site's cache. Whoever reads it must [Verify] it.
func (c *Claim) OpenCheckpoint(checksum string) (*os.File, error) {
	if err := checkChecksum(checksum); err != nil {
		return nil, err
	}
	if file, err := c.OpenFile(checksum); !gone(err) {
		return file, err
	}
	cached, err := c.Input(checksum)
	if err != nil {
		return nil, err
	}
	return os.Open(cached)
}

// RemoveCheckpoint frees the site's copies of a checkpoint that its task has gone beyond. What cannot go now goes with the lease, or with `clean`.
func (c *Claim) RemoveCheckpoint(checksum string) {
	if checkChecksum(checksum) != nil {
		return
	}
	_ = os.Remove(filepath.Join(c.folder, filesName, checksum))
	if cached, err := c.Input(checksum); err == nil {
		_ = os.Remove(cached)
	}
}
