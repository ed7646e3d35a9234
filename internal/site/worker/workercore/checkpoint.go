package workercore

import (
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// A failure gives no notice, so a task is also asked to save from time to time. Each save costs a restart,
// and a failure half an interval. An eighth of the task's age keeps both small beside the work that is done.
const (
	shortestSaveInterval, longestSaveInterval = 5 * time.Minute, 30 * time.Minute
	saveIntervalsPerAge                       = 8
	// restartShare is the most of a task's time, as one part in so many, that should go on saving.
	restartShare = 30
	// stallFactor lengthens the interval after each request that brought nothing new: the task may only have been asked too soon.
	stallFactor = 4
)

// Urgency says why a task is asked to save its work.
type Urgency int

const (
	// Routine guards against failures. A task that does not save goes on.
	Routine Urgency = iota + 1
	// Leaving is for a task that is killed when its grace is over.
	Leaving
	// Preempted is Leaving on the local manager's signal, which the task may have had too.
	Preempted
)

// saving is when the task in a slot is asked to save, and whether it has been.
type saving struct {
	routineAt, leaveAt time.Duration
	asked              Urgency
}

// planSaves sets the moments at which a task that starts now is asked to save. lastSave is how long its last save took, if known.
func (w *Worker) planSaves(task wire.Task, lastSave time.Duration) saving {
	program, s := w.contract.Terms.Program, saving{routineAt: never, leaveAt: never}
	if program.Checkpoint == nil {
		return s
	}
	interval := program.Checkpoint.Every.Duration()
	if interval == 0 {
		interval = max(min(max(task.Ran/saveIntervalsPerAge, shortestSaveInterval), longestSaveInterval), restartShare*lastSave)
	}
	for i := 0; i < task.Stalls && interval < w.contract.Terms.Limit(); i++ {
		interval *= stallFactor
	}
	s.routineAt = w.now + interval
	if walltime := w.walltimeOf(task); walltime > 0 {
		s.leaveAt = w.now + walltime - program.Checkpoint.NoticeWithin(walltime)
	}
	return s
}

// askToSave asks a slot's task to save, if a reason is due that is more urgent than the last.
func (w *Worker) askToSave(i int) {
	s, program := &w.slots[i], w.contract.Terms.Program
	if !s.busy || s.cancelled || s.signalled != nil || program.Checkpoint == nil {
		return
	}
	save := Save{Slot: i, Grace: program.Checkpoint.Notice()}
	switch {
	case w.phase == phaseSaving:
		save.Urgency, save.Grace = w.ending.urgency, max(min(w.ending.by, s.alarm)-w.now, 1)
	case w.due(s.leaveAt):
		save.Urgency, save.Grace = Leaving, program.Checkpoint.NoticeWithin(w.walltimeOf(s.task))
	case w.due(s.routineAt):
		save.Urgency = Routine
	}
	if save.Urgency > s.asked {
		s.asked = save.Urgency
		w.do(save)
	}
}

// endAfterSaves begins to leave, but first gives the running tasks their grace, within the paid time.
func (w *Worker) endAfterSaves(cause wire.Cause, detail string, urgency Urgency) {
	switch checkpoint := w.contract.Terms.Program.Checkpoint; {
	case w.phase == phaseSaving:
		w.ending.urgency = max(w.ending.urgency, urgency)
	case w.phase == phaseWorking && checkpoint != nil && w.anyBusy():
		w.phase = phaseSaving
		w.ending = ending{end: wire.End{Cause: cause, Detail: detail}, by: min(w.now+checkpoint.Notice(), w.paid), urgency: urgency}
	default:
		w.end(cause, detail)
	}
}

// requestSaves asks for the saves that are due, such as all before the paid time ends.
func (w *Worker) requestSaves() {
	checkpoint := w.contract.Terms.Program.Checkpoint
	if checkpoint == nil || w.phase >= phaseEnding {
		return
	}
	if w.phase == phaseWorking && w.anyBusy() && w.due(w.paid-checkpoint.NoticeWithin(w.paid)) {
		w.endAfterSaves(wire.EndPaidTime, "", Leaving)
		w.due(w.ending.by)
	}
	for i := range w.slots {
		w.askToSave(i)
	}
}

// goOn starts the next attempt of a task that has saved, from its checkpoint. That needs no word from the broker, which may be away.
func (w *Worker) goOn(i int, ended Ended, finished slot) {
	task := finished.task
	task.Attempt, task.Checkpoint, task.Ran, task.Stalls = task.Attempt+1, ended.Checkpoint, task.Ran+w.now-finished.since, 0
	w.run(i, task, ended.SaveTime)
}
