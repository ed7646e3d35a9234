package agentcore

import (
	"fmt"
	"io/fs"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

type fakeFolder struct {
	contract  record.Contract
	fed       record.Fed
	attempted bool
	claim     claim
	end       *wire.End
	entries   []record.Entry
	// read counts the entries that this life of the agent has read, and seen sums them up.
	read int
	seen record.Journal
}

func (f *fakeFolder) reopen(tag wire.Tag) Found {
	f.read, f.seen = 0, record.Journal{}
	return Found{Tag: tag, Contract: f.contract, Fed: f.fed, Attempted: f.attempted, Revoked: f.claim == claimedByAgent, End: f.end}
}

func (w *world) useFolder(tag wire.Tag, action Action) (Event, error) {
	f := w.folders[tag]
	switch action := action.(type) {
	case Create:
		if f != nil {
			return nil, fs.ErrExist
		}
		w.folders[tag] = &fakeFolder{contract: action.Contract}
		return Done{Action: action}, nil
	case Remove:
		if w.deal(tag).end == nil {
			w.t.Fatalf("lease %s is removed before it is settled", tag)
		}
		delete(w.folders, tag)
		return Done{Action: action}, nil
	}
	if f == nil {
		return nil, fmt.Errorf("lease %s: %w", tag, fs.ErrNotExist)
	}
	switch action := action.(type) {
	case MarkAttempted:
		f.attempted = true
	case Feed:
		f.fed.Add(f.fed.News(action.Feed))
	case SetEnd:
		f.end = &action.End
	case Revoke:
		if f.claim == claimOpen {
			f.claim = claimedByAgent
		}
		return Revoked{Tag: tag, Won: f.claim == claimedByAgent, Output: "last line"}, nil
	case ReadJournal:
		read := JournalRead{Tag: tag, Journal: f.readOn(action.Limit)}
		if action.Last {
			read.Output = "last line"
		}
		return read, nil
	}
	return Done{Action: action}, nil
}

func (f *fakeFolder) readOn(limit int) record.Journal {
	journal := record.Journal{Claimed: f.claim == claimedByWorker, Elapsed: f.seen.Elapsed, End: f.seen.End}
	for ; f.read < len(f.entries) && len(journal.Events) < limit; f.read++ {
		journal.Add(f.entries[f.read])
	}
	journal.More = f.read < len(f.entries)
	f.seen = journal
	return journal
}

// written gives the worker's events, and its clock at its last entry.
func (f *fakeFolder) written() ([]wire.Event, time.Duration) {
	var journal record.Journal
	for _, entry := range f.entries {
		journal.Add(entry)
	}
	return journal.Events, journal.Elapsed
}
