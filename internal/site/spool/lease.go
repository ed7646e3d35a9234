package spool

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gridbroker/gridbroker/internal/base/durable"
	"github.com/gridbroker/gridbroker/internal/site/spool/bell"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// Lease is the agent's side of one lease. It keeps no file open. Only Tag,
// Folder, Contract and OpenFile are safe for concurrent use.
type Lease struct {
	tag      wire.Tag
	folder   string
	contract record.Contract

	fed       record.Fed
	feedEnd   cursor[record.Feed]
	attempted bool
	revoked   bool
	end       *wire.End

	journal    record.Journal
	journalEnd cursor[record.Entry]
}

// Tag names the lease.
func (l *Lease) Tag() wire.Tag { return l.tag }

// Folder is the lease's folder, as an absolute path.
func (l *Lease) Folder() string { return l.folder }

// Contract is what the lease was created with.
func (l *Lease) Contract() record.Contract { return l.contract }

// Fed gives the highest ticket, the highest recall and the stop that are in the feed.
func (l *Lease) Fed() record.Fed { return l.fed }

// Attempted reports whether MarkAttempted was ever called.
func (l *Lease) Attempted() bool { return l.attempted }

// Revoked reports whether Revoke ever succeeded.
func (l *Lease) Revoked() bool { return l.revoked }

// End gives what SetEnd recorded, or nil. The worker's own end is in its journal.
func (l *Lease) End() *wire.End { return l.end }

// Feed appends to the lease's feed whatever part of feed is not in it yet, all
// or nothing. After an error it is safe to call again.
//
// It does not sync: closing the file shows it to other hosts, and the broker
// repeats whatever a crash loses.
func (l *Lease) Feed(feed record.Feed) error {
	if l.fed.News(feed).Empty() {
		return nil
	}
	if err := l.appendNews(feed); err != nil {
		return fmt.Errorf("feed lease %s: %w", l.tag, err)
	}
	if l.Contract().Bell != "" {
		bell.For(string(l.tag)).Ring()
	}
	return nil
}

func (l *Lease) appendNews(feed record.Feed) error {
	file, err := os.OpenFile(l.path(feedName), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var line []byte
	if info.Size() > l.feedEnd.offset {
		// An append failed. Only the file knows whether its record is whole.
		if err := l.readFeed(); err != nil {
			return err
		}
		line = []byte(tornLineEnd)
	}
	news := l.fed.News(feed)
	if line, err = appendLine(line, l.feedEnd.records+1, news); err != nil {
		return err
	}
	_, err = file.Write(line)
	if err := cmp.Or(err, file.Close()); err != nil {
		return err
	}
	l.fed.Add(news)
	l.feedEnd = cursor[record.Feed]{records: l.feedEnd.records + 1, offset: info.Size() + int64(len(line))}
	return nil
}

func (l *Lease) readFeed() error {
	return l.feedEnd.read(l.path(feedName), func(news record.Feed) bool {
		l.fed.Add(news)
		return true
	})
}

// ReadJournal gives at most limit events that no earlier call gave, with all
// else that is known of the worker so far. A failed call consumes nothing.
func (l *Lease) ReadJournal(limit int) (record.Journal, error) {
	journal, place := l.journal, l.journalEnd
	err := place.read(l.path(journalName), func(entry record.Entry) bool {
		if entry.Event != nil && len(journal.Events) >= limit {
			journal.More = true
			return false
		}
		journal.Add(entry)
		return true
	})
	if err == nil && !journal.Claimed && !l.revoked {
		journal.Claimed, l.revoked, err = l.claimant()
	}
	if err != nil {
		return l.journal, fmt.Errorf("lease %s: %w", l.tag, err)
	}
	l.journal = record.Journal{Claimed: journal.Claimed, Elapsed: journal.Elapsed, End: journal.End}
	l.journalEnd = place
	return journal, nil
}

// MarkAttempted durably notes that the lease's job is about to be submitted.
func (l *Lease) MarkAttempted() error {
	if err := cmp.Or(writeSynced(l.path(attemptedName), nil), durable.SyncFolder(l.folder)); err != nil {
		return fmt.Errorf("lease %s: %w", l.tag, err)
	}
	l.attempted = true
	return nil
}

// Revoke takes the lease's claim, so that no worker can ever start it. It
// reports false if a worker has the claim already. It may be repeated.
//
// The agent claims with a file where a worker makes a folder, so that one
// atomic step both takes the claim and records who took it.
func (l *Lease) Revoke() (bool, error) {
	file, err := os.OpenFile(l.path(claimName), os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	revoked := err == nil
	if revoked {
		err = file.Close()
	} else if errors.Is(err, fs.ErrExist) {
		_, revoked, err = l.claimant()
	}
	if err == nil && revoked {
		err = durable.SyncFolder(l.folder)
	}
	if err != nil {
		return false, fmt.Errorf("revoke lease %s: %w", l.tag, err)
	}
	l.revoked = revoked
	return revoked, nil
}

// SetEnd durably records the end of a lease whose worker recorded no end.
// The first end stands.
func (l *Lease) SetEnd(end wire.End) error {
	if l.end != nil {
		return nil
	}
	draft := l.path(endName + ".partial")
	err := writeSingleRecord(draft, end)
	if err == nil {
		err = renameSynced(draft, l.path(endName))
	}
	if err != nil {
		return fmt.Errorf("end lease %s: %w", l.tag, err)
	}
	l.end = &end
	return nil
}

// OpenFile opens the output that an event names by this checksum.
func (l *Lease) OpenFile(checksum string) (*os.File, error) {
	if err := checkChecksum(checksum); err != nil {
		return nil, err
	}
	// A task may have put a link or a named pipe in the place of the output's draft.
	return os.OpenFile(filepath.Join(l.folder, filesName, checksum), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
}

// load learns what an earlier agent did.
func (l *Lease) load() (err error) {
	if l.contract, err = readSingleRecord[record.Contract](l.path(contractName)); err != nil {
		return err
	}
	if _, l.revoked, err = l.claimant(); err != nil {
		return err
	}
	if _, err := os.Lstat(l.path(attemptedName)); err == nil {
		l.attempted = true
	} else if !gone(err) {
		return err
	}
	if end, err := readSingleRecord[wire.End](l.path(endName)); err == nil {
		l.end = &end
	} else if !gone(err) {
		return err
	}
	return l.readFeed()
}

// claimant tells who has the claim, if anyone does.
func (l *Lease) claimant() (worker, agent bool, err error) {
	info, err := os.Lstat(l.path(claimName))
	if gone(err) {
		return false, false, nil
	} else if err != nil {
		return false, false, err
	}
	return info.IsDir(), !info.IsDir(), nil
}

func (l *Lease) path(name string) string { return filepath.Join(l.folder, name) }
