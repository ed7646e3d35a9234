package workercore

import (
	"time"

	"github.com/gridbroker/gridbroker/internal/site/spool/record"
)

const (
	// A worker that is short of tasks looks at its feed more often than one that
	// only expects a recall or a stop. Both slow down while nothing happens.
	hungryPoll  = 10 * time.Millisecond
	stockedPoll = 20 * time.Millisecond
	slowestPoll = 500 * time.Millisecond
	// quietShare keeps the delay of news to this fraction of the quiet before it.
	quietShare = 16

	// A dead worker is settled at its last heartbeat, so a young one beats faster.
	firstBeat   = 50 * time.Millisecond
	slowestBeat = time.Second
)

// pace is when a worker looks at its feed and shows that it lives.
type pace struct {
	// lastWork is the latest news in the feed, or end of a task.
	lastWork time.Duration
	// lastRead means nothing until hasAsked.
	lastRead time.Duration
	hasAsked bool
	reading  bool
	nextBeat time.Duration
	watched  bool
}

// Watched spares the polls and the heartbeats, for a shell that tells each feed unasked and can read the worker's clock.
func (w *Worker) Watched() { w.pace.watched = true }

func (w *Worker) poll() {
	if w.phase >= phaseEnding || w.pace.reading || w.pace.hasAsked && !w.due(w.nextRead()) {
		return
	}
	w.pace.hasAsked, w.pace.reading = true, true
	w.do(ReadFeed{})
}

func (w *Worker) nextRead() time.Duration {
	switch {
	case w.pace.watched && w.idle():
		return w.patienceEnd()
	case w.pace.watched:
		return never
	}
	interval := stockedPoll
	if len(w.stock) < len(w.slots) {
		interval = hungryPoll
	}
	quiet := w.pace.lastRead - w.pace.lastWork
	next := w.pace.lastRead + min(max(interval, quiet/quietShare), slowestPoll)
	if w.idle() {
		// Idle time is paid for, so the last look is not left for later.
		return min(next, w.patienceEnd())
	}
	return next
}

func (w *Worker) patienceEnd() time.Duration { return w.pace.lastWork + w.contract.Patience }

// beat writes a heartbeat when nothing else has been written for a while.
func (w *Worker) beat() {
	if !w.pace.watched && w.due(w.pace.nextBeat) {
		w.write(record.Entry{})
		w.due(w.pace.nextBeat)
	}
}

func beatInterval(age time.Duration) time.Duration { return min(max(age/2, firstBeat), slowestBeat) }
