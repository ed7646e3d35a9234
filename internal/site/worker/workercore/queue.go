package workercore

import (
	"slices"

	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

func (w *Worker) feedRead(feed record.Feed) {
	w.pace.reading, w.pace.lastRead = false, w.now
	if !feed.Quiet() {
		w.pace.lastWork = w.now
	}
	w.paid = min(max(w.paid, feed.Paid), w.contract.Terms.Limit())
	if feed.Renewal > 0 {
		w.renewed = w.now
	}
	w.queue, w.recall = append(w.queue, feed.Tasks...), max(w.recall, feed.Recall)
	w.last, w.cancelled = w.last || feed.Last, w.cancelled.Union(feed.Cancel)
	w.cancelRunning()
	// What can never start goes back now, not when its turn comes.
	w.queue = slices.DeleteFunc(w.queue, w.giveBack)
	switch {
	case feed.Stop:
		w.endAfterSaves(wire.EndStopped, "", Leaving)
	case w.idle() && feed.Quiet() && w.now >= w.idleDeadline():
		w.end(wire.EndIdle, "")
	}
}

// giveBack returns a task to the broker if it must not start, and reports whether it did.
func (w *Worker) giveBack(task wire.Task) bool {
	switch {
	case task.Ticket <= w.recall, w.cancelled.Has(task.Ticket):
		w.writeEvent(wire.Event{Kind: wire.EventRecalled, Ticket: task.Ticket})
	case task.Needs > w.contract.Terms.Limit()-w.now:
		w.writeEvent(wire.Event{Kind: wire.EventNoTime, Ticket: task.Ticket})
	default:
		return false
	}
	return true
}

func (w *Worker) fillSlots() {
	for i := range w.slots {
		for !w.slots[i].busy && len(w.queue) > 0 {
			task := w.queue[0]
			w.queue = w.queue[1:]
			if !w.giveBack(task) {
				w.start(i, task)
			}
		}
	}
}

func (w *Worker) idle() bool { return w.phase == phaseWorking && len(w.queue) == 0 && !w.anyBusy() }

func (w *Worker) anyBusy() bool {
	return slices.ContainsFunc(w.slots, func(s slot) bool { return s.busy })
}
