package agentcore

import (
	"time"

	"github.com/gridbroker/gridbroker/sites/agent"
)

// The journal of a queued lease tells only that it has started, so most of a long queue is seldom read.

const (
	// frontOfQueue is how many of the oldest queued leases are read at every poll.
	frontOfQueue = 8
	// backOfQueuePoll is the time between reads of the others, where listings are too rare to show a start.
	backOfQueuePoll = 2 * time.Second
)

// markStale has the journals read that a poll is for.
func (a *Agent) markStale() {
	// Jobs often start together, or as others end.
	startsLikely := a.now.Sub(a.manager.activityAt) < backOfQueuePoll
	readsAll := a.pace.WorkerSilence > 0 && (startsLikely || a.now.Sub(a.spool.allReadAt) >= backOfQueuePoll)
	if readsAll {
		a.spool.allReadAt = a.now
	}
	queued := 0
	for _, l := range a.leases {
		if l.onlyWaits() {
			queued++
			if queued > frontOfQueue && !readsAll {
				continue
			}
		}
		l.folder.stale, l.steady = true, false
	}
}

// onlyWaits reports whether a lease's job is in the manager's queue, and no recall waits for a read to confirm it.
func (l *lease) onlyWaits() bool {
	return l.wanted() && len(l.job.live) > 0 && l.job.status.State == agent.JobQueued && l.withheld >= min(l.folder.fed.Recall, l.folder.fed.Ticket)
}
