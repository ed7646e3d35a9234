package world

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gridbroker/gridbroker/internal/site/agent/agentcore"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

var errDiskFull = errors.New("no space left on device")

// spool has a folder for each lease of a site.
type spool map[wire.Tag]*folder

type folder struct {
	agentcore.Found
	// worker is the worker that has claimed the folder, or nil.
	worker *worker
	// unread is what the worker has not read of its feed.
	unread  record.Feed
	journal []record.Entry
	// read counts the entries that the present agent has read.
	read int
	// lastRead is the last of those.
	lastRead record.Entry
	// successes counts the successful attempts in the journal.
	successes int
}

func (f *folder) write(entries []record.Entry) {
	f.journal = append(f.journal, entries...)
	for _, entry := range entries {
		if entry.Event != nil && entry.Event.Kind == wire.EventSucceeded {
			f.successes++
		}
	}
}

func (s spool) found() (found []agentcore.Found) {
	for _, tag := range slices.Sorted(maps.Keys(s)) {
		found = append(found, s[tag].Found)
	}
	return found
}

func (a *agent) useSpool(action agentcore.Action) (agentcore.Event, error) {
	spool := a.site.spool
	switch action := action.(type) {
	case agentcore.ReadJournal:
		return agentcore.JournalRead{Tag: action.Tag, Journal: a.readJournal(spool[action.Tag], action.Limit)}, nil
	case agentcore.Remove:
		if f := spool[action.Tag]; f != nil {
			f.journal = nil
		}
		delete(spool, action.Tag)
		return nil, nil
	}
	if a.site.DiskFull {
		return nil, errDiskFull
	}
	switch action := action.(type) {
	case agentcore.Create:
		spool[action.Tag] = &folder{Found: agentcore.Found{Tag: action.Tag, Contract: action.Contract}}
	case agentcore.MarkAttempted:
		spool[action.Tag].Attempted = true
	case agentcore.Feed:
		f := spool[action.Tag]
		news := f.Fed.News(action.Feed)
		f.Fed.Add(news)
		f.unread.Add(news)
		if f.worker != nil && a.site.world.options.Large {
			f.worker.readFeed()
		}
	case agentcore.Revoke:
		f := spool[action.Tag]
		f.Revoked = f.worker == nil
		return agentcore.Revoked{Tag: action.Tag, Won: f.Revoked}, nil
	case agentcore.SetEnd:
		spool[action.Tag].End = &action.End
	case agentcore.Probe, agentcore.Fetch, agentcore.Upload:
	default:
		return nil, fmt.Errorf("unknown action %T", action)
	}
	return nil, nil
}

func (a *agent) readJournal(f *folder, limit int) record.Journal {
	journal, next := record.Journal{Claimed: f.worker != nil}, f.read
	if next > 0 {
		journal.Elapsed, journal.End = f.lastRead.At, f.lastRead.End
	}
	for ; next < len(f.journal) && len(journal.Events) < limit; next++ {
		f.lastRead = f.journal[next]
		journal.Add(f.lastRead)
	}
	f.read, journal.More = next, next < len(f.journal)
	if a.site.world.options.Large && journal.Claimed && !journal.More {
		journal.Elapsed = f.worker.age()
	}
	return journal
}
