package agentloop

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/agent/agentcore"
	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

const (
	// outputName is the file, in a lease's folder, that takes what its job prints.
	outputName = "output"
	tailBytes  = 500
)

// folders holds the spool's open leases. The core gives each one action at a
// time, so only the map needs a lock.
type folders struct {
	spool *spool.Spool

	mutex sync.Mutex
	byTag map[wire.Tag]*folder
	// worker is the spool's copy of the program, if there is one. The jobs of
	// inherited leases, which an earlier agent left, may need an older copy.
	worker    string
	inherited []wire.Tag
}

type folder struct {
	*spool.Lease
	// transfers ends when the lease is removed.
	transfers    context.Context
	endTransfers context.CancelFunc
}

// openFolders opens a spool, and tells what an earlier agent left in it.
func openFolders(ctx context.Context, root, cache string) (*folders, []agentcore.Found, error) {
	if cache != "" {
		if err := spool.ShareCache(root, cache); err != nil {
			return nil, nil, err
		}
	}
	opened, err := spool.Open(root)
	if err != nil {
		return nil, nil, err
	}
	tags, err := opened.Tags()
	if err != nil {
		return nil, nil, err
	}
	f := &folders{spool: opened, byTag: map[wire.Tag]*folder{}, inherited: tags}
	found := make([]agentcore.Found, len(tags))
	for i, tag := range tags {
		lease, err := opened.Lease(tag)
		if err != nil {
			found[i] = agentcore.Found{Tag: tag, Err: err}
			continue
		}
		f.add(ctx, lease)
		found[i] = agentcore.Found{
			Tag: tag, Contract: lease.Contract(), Fed: lease.Fed(),
			Attempted: lease.Attempted(), Revoked: lease.Revoked(), End: lease.End(),
		}
	}
	return f, found, nil
}

func (f *folders) close() {
	for _, folder := range f.byTag {
		folder.endTransfers()
	}
}

// of gives a lease's folder, or nil if that is missing or cannot be read.
func (f *folders) of(tag wire.Tag) *folder {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.byTag[tag]
}

func (f *folders) add(ctx context.Context, lease *spool.Lease) {
	transfers, end := context.WithCancel(ctx)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.byTag[lease.Tag()] = &folder{Lease: lease, transfers: transfers, endTransfers: end}
}

func (f *folders) create(ctx context.Context, tag wire.Tag, contract record.Contract) error {
	lease, err := f.spool.Create(tag, contract)
	if err == nil {
		f.add(ctx, lease)
	}
	return err
}

func (f *folders) remove(tag wire.Tag) error {
	if folder := f.of(tag); folder != nil {
		folder.endTransfers()
	}
	if err := f.spool.Remove(tag); err != nil {
		return err
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	delete(f.byTag, tag)
	if i := slices.Index(f.inherited, tag); i >= 0 {
		f.inherited = slices.Delete(f.inherited, i, i+1)
		f.tidyWorkers()
	}
	return nil
}

// pruneDaily removes from the cache what no lease has used within [spool.CacheRetention].
func (f *folders) pruneDaily(ctx context.Context) {
	for days := time.Tick(24 * time.Hour); ; {
		// The inputs of a lease that runs for weeks are in use all the while.
		f.mutex.Lock()
		oldest := time.Now()
		for _, folder := range f.byTag {
			if began := folder.Contract().StartBy.Add(-folder.Contract().Terms.StartWithin); began.Before(oldest) {
				oldest = began
			}
		}
		f.mutex.Unlock()
		f.spool.Cache().Remove(func(_ string, used time.Time) bool { return oldest.Sub(used) > spool.CacheRetention }, false)
		select {
		case <-days:
		case <-ctx.Done():
			return
		}
	}
}

// putWorker gives the path by which the nodes reach the program.
func (f *folders) putWorker(executable string) (path string, err error) {
	f.worker, err = f.spool.PutWorker(executable)
	f.tidyWorkers()
	return f.worker, err
}

func (f *folders) tidyWorkers() {
	if f.worker != "" && len(f.inherited) == 0 {
		f.spool.RemoveOtherWorkers(f.worker)
	}
}

func (f *folder) read(action agentcore.ReadJournal) (agentcore.JournalRead, error) {
	journal, err := f.ReadJournal(action.Limit)
	read := agentcore.JournalRead{Tag: f.Tag(), Journal: journal}
	if action.Last {
		read.Output = f.outputTail()
	}
	return read, err
}

func (f *folder) revoke() (agentcore.Revoked, error) {
	won, err := f.Revoke()
	return agentcore.Revoked{Tag: f.Tag(), Won: won, Output: f.outputTail()}, err
}

// outputTail gives the end of what the lease's job has printed, if it has.
func (f *folder) outputTail() string {
	file, err := os.Open(filepath.Join(f.Folder(), outputName))
	if err != nil {
		return ""
	}
	defer file.Close()
	_, _ = file.Seek(-tailBytes, io.SeekEnd) // A shorter file is read from its start.
	tail, _ := io.ReadAll(io.LimitReader(file, tailBytes))
	return strings.TrimSpace(strings.ToValidUTF8(string(tail), ""))
}
