package attempt

import (
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// sharedFiles guards the files of the site's cache that tasks get hard links to.
//
// A file's checksum is verified before its first use, and from then on the kernel tells of every
// write to it from this node. A file that is written to leaves the cache at once. So a worker on
// any node knows that a file is sound as long as it is still in the cache.
type sharedFiles struct {
	watcher writeWatcher
	mu      sync.Mutex
	// verified has the watches whose files had the right checksum once they were watched.
	verified map[watchID]bool
}

// watchID names the watch on one file, until that is written to.
type watchID int32

func newSharedFiles() *sharedFiles { return &sharedFiles{verified: map[watchID]bool{}} }

// guard starts to guard the source of an input, and gives its identity. It gives
// none where writes cannot be watched, and the input is then copied.
func (s *sharedFiles) guard(in input) (fs.FileInfo, error) {
	file, err := os.Lstat(in.source)
	if err != nil {
		return nil, err
	}
	watch, err := s.watcher.watch(in.source, func() { spool.Evict(in.source, file) })
	if err != nil {
		return nil, nil
	}
	s.mu.Lock()
	verified := s.verified[watch]
	s.mu.Unlock()
	if verified {
		return file, nil
	}
	found, err := spool.ChecksumOf(in.source)
	if err == nil {
		err = in.verify(found)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.verified[watch] = err == nil
	return file, err
}

// check ends the lease if one of some shared inputs has been changed, by any task.
func (s *sharedFiles) check(ins inputs) error {
	s.watcher.flush()
	for _, in := range ins.all {
		if in.shared == nil {
			continue
		}
		if now, err := os.Lstat(in.source); err != nil || !os.SameFile(now, in.shared) || !spool.LooksIntact(in.source, in.mode) {
			return &wire.End{Cause: wire.EndInputChanged, Detail: fmt.Sprintf("the input %s was changed", in.path)}
		}
	}
	return nil
}
