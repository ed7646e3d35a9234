package engine

import (
	"sync"

	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/store/files"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// leastSentUnchecked is the size from which a check holds up a transfer noticeably.
	leastSentUnchecked = 4 * units.MiB
	// mostSendsRemembered bounds the memory. Forgetting a send puts the check off by one try.
	mostSendsRemembered = 4096
)

// firstSends spares a large input one pass. Every site checks what arrives, so the first try goes unchecked.
// A site that asks again may have found damage, and then the broker checks its own copy.
type firstSends struct {
	mu   sync.Mutex
	sent map[send]bool
}

type send struct {
	site     core.SiteID
	bucket   files.Bucket
	checksum string
}

// open opens a file that is to be sent to a site.
func (f *firstSends) open(s send) (*files.File, error) {
	if size, _ := s.bucket.Size(s.checksum); size >= leastSentUnchecked && f.isFirst(s) {
		return s.bucket.OpenUnchecked(s.checksum)
	}
	return s.bucket.Open(s.checksum)
}

func (f *firstSends) isFirst(s send) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.sent[s] {
		return false
	}
	if f.sent == nil || len(f.sent) >= mostSendsRemembered {
		f.sent = map[send]bool{}
	}
	f.sent[s] = true
	return true
}
