package workercore

import (
	"math"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// never is the wake of a worker that waits for nothing but events.
const never = time.Duration(math.MaxInt64)

// Worker is the state of one lease's worker. It is not safe for concurrent use.
type Worker struct {
	contract record.Contract
	phase    phase
	// paid grows with top-ups.
	paid  time.Duration
	slots []slot
	// queue holds the tasks that have not started, in order of ticket.
	queue     []wire.Task
	recall    wire.Ticket
	cancelled record.Tickets
	// untoldHosts go into the journal with the first event. Only a co-allocation needs them sooner.
	untoldHosts []wire.Host
	// last says that no more tasks are expected.
	last bool
	// renewed is when the heartbeat timeout last restarted.
	renewed time.Duration
	ending  ending
	pace    pace

	// These belong to the current call of Handle.
	now, wake time.Duration
	entries   []record.Entry
	actions   []Action
}

type phase int

const (
	phaseClaimed phase = iota
	phasePreparing
	phaseWorking
	// phaseSaving waits for the running tasks to save their work, and starts no others.
	phaseSaving
	phaseEnding
	phaseLeft
)

// New returns the worker that claimed a lease at this moment of the site's clock.
func New(contract record.Contract, claimed time.Time) *Worker {
	w := &Worker{contract: contract, paid: contract.Terms.Paid, slots: make([]slot, contract.Terms.Slots)}
	if claimed.After(contract.StartBy) {
		w.phase, w.ending.end = phaseEnding, wire.End{Cause: wire.EndExpired, Detail: "its job started too late"}
	}
	return w
}

// Handle takes in what has happened, if anything, and gives what to do next.
func (w *Worker) Handle(now time.Duration, events ...Event) []Action {
	if w.phase == phaseLeft {
		return nil
	}
	w.now, w.wake, w.entries, w.actions = now, never, nil, nil
	for _, event := range events {
		w.applyEvent(event)
	}
	if w.phase == phaseSaving && (!w.anyBusy() || w.due(w.ending.by)) {
		w.end(w.ending.end.Cause, w.ending.end.Detail)
	}
	if w.phase < phaseEnding && w.due(w.paid) {
		w.endPaidTime()
	}
	if timeout := w.contract.Terms.HeartbeatTimeout; timeout > 0 && w.phase < phaseEnding && w.due(w.renewed+timeout) {
		w.end(wire.EndHeartbeatTimeout, "")
	}
	for i := range w.slots {
		w.checkSlot(i)
	}
	switch w.phase {
	case phaseClaimed:
		w.phase = phasePreparing
		w.do(Prepare{})
	case phaseWorking:
		w.fillSlots()
		if w.last && w.idle() {
			w.end(wire.EndStopped, "")
		}
	}
	w.requestSaves()
	if w.phase == phaseEnding {
		w.leaveIfDone()
	}
	w.poll()
	w.heartbeat()
	if len(w.entries) == 0 {
		return w.actions
	}
	return append([]Action{Write{w.entries}}, w.actions...)
}

// Wake gives the moment at which Handle must be called if no event comes first.
func (w *Worker) Wake() time.Duration { return w.wake }

func (w *Worker) applyEvent(event Event) {
	switch event := event.(type) {
	case Prepared:
		if w.phase == phasePreparing {
			w.phase, w.pace.lastWork = phaseWorking, w.now
			if w.contract.Terms.Reserved > 0 {
				w.write(record.Entry{Hosts: event.Hosts})
			} else {
				w.untoldHosts = event.Hosts
			}
		}
	case FeedRead:
		w.feedRead(event.Feed)
	case Ended:
		w.ended(event)
	case Dismissed:
		w.endAfterSaves(wire.EndDied, event.Reason, Preempted)
	case Failed:
		w.fail(event.Err)
	case Rung:
		w.pace.hasBell, w.pace.hasAsked = true, false
	case Vanished:
		w.end(wire.EndStopped, "its folder was removed")
	}
}

func (w *Worker) do(action Action) { w.actions = append(w.actions, action) }

func (w *Worker) write(entry record.Entry) {
	entry.At, w.pace.nextBeat = w.now, w.now+w.beatInterval()
	w.entries = append(w.entries, entry)
}

func (w *Worker) writeEvent(event wire.Event) {
	event.At = w.now
	w.write(record.Entry{Event: &event, Hosts: w.untoldHosts})
	w.untoldHosts = nil
}

// due reports whether a moment has come, and if not, sets the next wake for it.
func (w *Worker) due(moment time.Duration) bool {
	if w.now >= moment {
		return true
	}
	w.wake = min(w.wake, moment)
	return false
}
