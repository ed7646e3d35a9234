package workercore

import (
	"cmp"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// termGrace is the time between TERM and KILL for a task that is past its walltime, or cancelled.
	termGrace = 3 * time.Second
	// signalWindow is how long to wait before a task that died of a signal counts as failed.
	// A batch manager signals all of a job, and a task may hear of it first.
	signalWindow = 250 * time.Millisecond
)

// The exit codes of a death by one of the signals that end a job.
const exitHangUp, exitInterrupt, exitKill, exitTerminate = 128 + 1, 128 + 2, 128 + 9, 128 + 15

// slot is the place of one running task.
type slot struct {
	busy bool
	task wire.Task
	// since is when its attempt started.
	since time.Duration
	saving
	// alarm is the moment of the next step: TERM, KILL, or the end of the signalWindow.
	alarm time.Duration
	// overdue says that the task has passed its walltime.
	overdue bool
	// cancelled says that the broker wants it ended. It is then treated as if its walltime had passed.
	cancelled bool
	// signalled is the end of a task that may have died of the job's own end.
	signalled *Ended
}

func (w *Worker) start(i int, task wire.Task) {
	w.writeEvent(wire.Event{Kind: wire.EventStarted, Ticket: task.Ticket})
	w.run(i, task, 0)
}

// run starts an attempt. lastSave is how long the one before took to save, if it ran here.
func (w *Worker) run(i int, task wire.Task, lastSave time.Duration) {
	s := slot{busy: true, task: task, since: w.now, saving: w.planSaves(task, lastSave), alarm: never}
	if walltime := w.walltimeOf(task); walltime > 0 {
		s.alarm = w.now + walltime
	}
	w.slots[i] = s
	w.due(s.alarm)
	w.do(Start{Slot: i, Task: task})
}

// walltimeOf gives the longest that an attempt at a task may run. Zero is no limit.
func (w *Worker) walltimeOf(task wire.Task) time.Duration {
	return cmp.Or(task.Walltime, w.contract.Terms.Program.Walltime)
}

// cancelRunning sets out to end the running tasks that the broker has cancelled.
func (w *Worker) cancelRunning() {
	for i := range w.slots {
		if s := &w.slots[i]; s.busy && w.cancelled.Has(s.task.Ticket) {
			s.cancelled = true
			if !s.overdue && s.signalled == nil {
				s.alarm = w.now
			}
		}
	}
}

// checkSlot takes the step that is due for a slot, if any is.
func (w *Worker) checkSlot(i int) {
	switch s := &w.slots[i]; {
	case !s.busy:
	case s.signalled != nil:
		if w.phase == phaseEnding || w.due(s.alarm) {
			w.finishTask(*s.signalled)
		}
	case w.phase == phaseEnding || !w.due(s.alarm):
	case s.overdue:
		s.alarm = never
		w.do(Kill{Slot: i})
	default:
		s.overdue, s.alarm = true, w.now+termGrace
		w.due(s.alarm)
		w.do(Terminate{Slot: i})
	}
}

func (w *Worker) ended(ended Ended) {
	if ended.Err != nil {
		w.fail(ended.Err)
	} else if !ended.Halted && ended.EnoughMemory == 0 && isJobEndSignal(ended.ExitCode) {
		s := &w.slots[ended.Slot]
		s.signalled, s.alarm = new(ended), w.now+signalWindow
		return
	}
	w.finishTask(ended)
}

func isJobEndSignal(exitCode int) bool {
	return exitCode == exitHangUp || exitCode == exitInterrupt || exitCode == exitKill || exitCode == exitTerminate
}

// finishTask writes a task's outcome, and frees its slot.
func (w *Worker) finishTask(ended Ended) {
	s := &w.slots[ended.Slot]
	event := wire.Event{Kind: w.outcomeKind(s, ended), Ticket: s.task.Ticket, Checkpoint: ended.Checkpoint, ExitCode: ended.ExitCode, Memory: ended.Memory, Files: ended.Files, Result: ended.Result}
	event.MemoryBound, event.CPU = ended.MemoryBound, ended.CPU
	switch event.Kind {
	case wire.EventFailed:
		event.Reason, event.EnoughMemory = ended.Failure, ended.EnoughMemory
	case wire.EventTimedOut:
		event.Reason = "it ran past its walltime of " + units.FormatDuration(w.walltimeOf(s.task))
	case wire.EventInterrupted:
		event.Reason, event.DiskFull = cmp.Or(w.ending.end.Detail, "its lease was stopped"), ended.DiskFull
	}
	if ended.Unsaved != "" && event.Kind == wire.EventTimedOut {
		event.Reason += ", and " + ended.Unsaved
	} else if event.Kind == wire.EventStalled || event.Kind == wire.EventCut {
		event.Reason = ended.Unsaved
	}
	finished := *s
	*s, w.pace.lastWork = slot{}, w.now
	w.writeEvent(event)
	if event.Kind == wire.EventSaved {
		w.goOn(ended.Slot, ended, finished)
	}
}

func (w *Worker) outcomeKind(s *slot, ended Ended) wire.EventKind {
	switch {
	case ended.Err != nil:
		return wire.EventInterrupted
	case !ended.Halted && ended.Failure == "":
		return wire.EventSucceeded
	case !ended.Halted && ended.EnoughMemory == 0 && w.ending.end.Cause == wire.EndDied:
		// The signal that ends the worker may have reached the task too.
		return wire.EventInterrupted
	case !ended.Halted:
		return wire.EventFailed
	case s.cancelled:
		return wire.EventCancelled
	case ended.Checkpoint.Checksum != "" && w.phase == phaseWorking:
		return wire.EventSaved
	case ended.Checkpoint.Checksum == "" && (s.overdue || w.now >= s.leaveAt):
		return wire.EventTimedOut
	case s.asked > 0 && w.phase == phaseWorking:
		return wire.EventStalled
	case w.ending.end.Cause == wire.EndPaidTime:
		return wire.EventCut
	}
	return wire.EventInterrupted
}
