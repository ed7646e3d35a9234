package workercore

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/spool/record"
)

const (
	// A worker that is short of tasks looks at its feed more often than one that
	// only expects a recall or a stop. Both slow down while nothing happens.
	shortQueuePoll = 10 * time.Millisecond
	fullQueuePoll  = 20 * time.Millisecond
	slowestPoll    = 500 * time.Millisecond
	// standbyPoll is the longest pause of a worker that has a free slot for a task that may come at any moment.
	standbyPoll = 25 * time.Millisecond
	// quietShare sets the pause between polls to this fraction of the time since the latest work.
	quietShare = 16

	// A dead worker is settled at its last heartbeat, so a new worker writes heartbeats more often.
	firstBeat   = 50 * time.Millisecond
	slowestBeat = time.Second
	// While nothing happens, a worker with a bell lets the pause grow to restingBeat. A batch site's agent needs more: it takes silence for a sign of trouble.
	restingBeat = 4 * time.Second
)

// pace is when a worker looks at its feed and shows that it lives.
type pace struct {
	// lastWork is the latest news in the feed, or end of a task.
	lastWork time.Duration
	// lastRead means nothing until hasAsked.
	lastRead        time.Duration
	hasAsked        bool
	reading         bool
	nextBeat        time.Duration
	pollingDisabled bool
	hasBell         bool
}

// DisablePolling turns off polls and heartbeats. It is for a simulator, which
// delivers each change of the feed itself and can read the worker's clock.
func (w *Worker) DisablePolling() { w.pace.pollingDisabled = true }

func (w *Worker) poll() {
	if w.phase >= phaseEnding || w.pace.reading || w.pace.hasAsked && !w.due(w.nextRead()) {
		return
	}
	w.pace.hasAsked, w.pace.reading = true, true
	w.do(ReadFeed{})
}

func (w *Worker) nextRead() time.Duration {
	switch {
	case w.pace.pollingDisabled && w.idle():
		return w.idleDeadline()
	case w.pace.pollingDisabled:
		return never
	case w.pace.hasBell && w.idle():
		return min(w.nextSpareRead(), w.idleDeadline())
	case w.pace.hasBell:
		return w.nextSpareRead()
	}
	interval := fullQueuePoll
	if len(w.queue) < len(w.slots) {
		interval = shortQueuePoll
	}
	quiet := w.pace.lastRead - w.pace.lastWork
	next := w.pace.lastRead + min(max(interval, quiet/quietShare), slowestPoll)
	if w.contract.Terms.Standby > 0 && len(w.queue) == 0 && slices.ContainsFunc(w.slots, func(s slot) bool { return !s.busy }) {
		next = min(next, w.pace.lastRead+standbyPoll)
	}
	if w.idle() {
		// Idle time is paid for, so the last look is not left for later.
		return min(next, w.idleDeadline())
	}
	return next
}

// nextSpareRead is when to look in case a ring was lost. It goes with a heartbeat if it can, so that the worker wakes once for both.
func (w *Worker) nextSpareRead() time.Duration {
	return min(max(w.pace.nextBeat, w.pace.lastRead+slowestPoll), w.pace.lastRead+restingBeat)
}

func (w *Worker) idleDeadline() time.Duration { return w.pace.lastWork + w.contract.Patience }

// heartbeat writes a heartbeat when nothing else has been written for a while.
func (w *Worker) heartbeat() {
	if !w.pace.pollingDisabled && w.due(w.pace.nextBeat) {
		w.write(record.Entry{})
		w.due(w.pace.nextBeat)
	}
}

func (w *Worker) beatInterval() time.Duration {
	interval := min(max(w.now/2, firstBeat), slowestBeat)
	if w.pace.hasBell {
		return max(interval, min((w.now-w.pace.lastWork)/2, restingBeat))
	}
	return interval
}
