package worker

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
)

// reserveSize is room for the final records of a lease with hundreds of slots.
const reserveSize = 64 << 10

// ringGap is the least time between two rings for events. After a ring, the agent polls for several times as long.
const ringGap = 100 * time.Millisecond

// journal writes a claim's journal, and holds back disk space with which to say that the disk is full.
type journal struct {
	claim *spool.Claim
	// unsynced has a value while something is written that is not synced.
	unsynced chan struct{}
	// rung is when the agent was last told of an entry.
	rung time.Time
}

func (j *journal) reservePath() string { return filepath.Join(j.claim.Scratch(), "reserve") }

func (j *journal) reserve() error {
	filler := make([]byte, reserveSize)
	rand.Read(filler) // Zeros take no room on a file system that compresses.
	return os.WriteFile(j.reservePath(), filler, 0o600)
}

func (j *journal) append(entries []record.Entry) error {
	err := j.claim.Append(entries...)
	j.noteUnsynced()
	isNews := func(e record.Entry) bool { return e.Event != nil || e.Hosts != nil }
	isEnd := func(e record.Entry) bool { return e.End != nil }
	if j.rung.IsZero() || slices.ContainsFunc(entries, isEnd) || slices.ContainsFunc(entries, isNews) && time.Since(j.rung) >= ringGap {
		j.rung = time.Now()
		j.claim.Contract().Bell.Ring()
	}
	return j.check(err)
}

func (j *journal) noteUnsynced() {
	select {
	case j.unsynced <- struct{}{}:
	default:
	}
}

// sync may run during an append.
func (j *journal) sync() error { return j.check(j.claim.Sync()) }

func (j *journal) close() error { return j.check(j.claim.Close()) }

// check gives up the reserve at an error, so that what was refused can be written next time.
func (j *journal) check(err error) error {
	if err == nil {
		return nil
	}
	_ = os.Remove(j.reservePath()) // It may be gone already.
	return fmt.Errorf("write the journal: %w", err)
}
