package core

import (
	"fmt"
	"time"

	"github.com/gridbroker/gridbroker/market"
)

const (
	// maxFullDisks is how often a task may find a disk full before it is taken for the cause.
	// A worker starts no task on a disk that is full already.
	maxFullDisks = 5
	// fullDiskBackoff keeps the next attempt away from that site, if there is another.
	fullDiskBackoff = time.Minute
)

// noteFullDisk handles an attempt that a full disk interrupted. The attempt uses
// no retry, but the task fails after maxFullDisks of them.
func (c *Core) noteFullDisk(now time.Time, l *lease, attempt *Attempt) {
	s, name := l.stage, l.site.id.Name
	t := s.tried[attempt.Task]
	t.fullDisks++
	attempt.Reason = fmt.Sprintf("the disk at %s was full", name)
	if t.fullDisks == maxFullDisks {
		t.fullDisks, attempt.Final = 0, true
		attempt.Reason = fmt.Sprintf("the disk filled up %d times while it ran, last at %s; it needs more room than the spool there has", maxFullDisks, name)
	}
	s.tried[attempt.Task] = t
	l.app.note(fmt.Sprintf("the disk at %s was full; the attempts that this ended used no retry", name))
	c.saveApplication(l.app)
	elsewhere := func(at *site, offer market.Offer) bool { return at != l.site && at.whyUnavailable(now, offer) == "" }
	if c.someOfferFits(l.group, elsewhere) {
		l.site.backoffs[l.Cluster] = backoff{length: fullDiskBackoff, until: now.Add(fullDiskBackoff), reason: "its disk was full"}
	}
}
