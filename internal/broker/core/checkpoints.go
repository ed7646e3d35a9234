package core

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/units"
)

// A task that saves its work runs in several attempts. Each is stored with the saved work that it started from, and with
// the checkpoint that it left, if that holds more work than any before. So the last such attempt names the task's checkpoint.

// maxStalls is how many attempts in a row may be asked to save and save nothing new, before their task fails.
const maxStalls = 3

// checkpoint is what a task would go on from.
type checkpoint struct {
	SavedWork
	// run is a lower bound on the task's time.
	run predict.Run
}

// FreedCheckpoint is a file among an application's outputs that nothing needs any more.
type FreedCheckpoint struct {
	Application ApplicationID
	Checksum    string
}

// total gives an attempt's work together with that which it started from.
func (a Attempt) total(lease *Lease) SavedWork {
	usage, earlier := a.Usage, a.From.Usage
	if earlier.PeakMemory > usage.PeakMemory {
		usage.PeakMemory, usage.PeakIsBound = earlier.PeakMemory, earlier.PeakIsBound
	}
	usage.CPUTime += earlier.CPUTime
	return SavedWork{Checkpoint: cmp.Or(a.Checkpoint, a.From.Checkpoint), Runtime: a.From.Runtime + a.Runtime, Worked: a.worked(lease), Usage: usage}
}

// timeOn gives how long the work would have taken in a lease.
func (w SavedWork) timeOn(lease *Lease) time.Duration {
	if w.Worked == 0 {
		return 0
	}
	return time.Duration(w.Worked / lease.Speed * float64(time.Second))
}

// judgeSave decides what an attempt that was not left to finish has done for a task that can save.
func (c *Core) judgeSave(l *lease, assignment Assignment, event wire.Event, attempt *Attempt) {
	s := l.stage
	// An attempt that had only the rest of a lease, or too little money for its grace, shows nothing.
	hadWholeLease := event.Kind == wire.EventCut && l.isFirstInSlot(assignment.Ticket) && l.Paid >= min(l.limit(), 2*s.spec.Checkpoint.Notice())
	switch {
	case event.Kind == wire.EventSaved || event.Checkpoint.Checksum != "":
		attempt.Outcome, attempt.Final, attempt.ExitCode, attempt.Reason = Saved, false, 0, ""
		attempt.goesOn = event.Kind == wire.EventSaved
		// A late report, from a site that was given up for lost, may be behind what another has saved since.
		if attempt.worked(&l.Lease) > s.saved[attempt.Task].Worked && !s.Outdated(attempt.Task, l.ID) {
			attempt.Checkpoint = event.Checkpoint
		}
	case event.Kind != wire.EventStalled && !hadWholeLease:
	case s.tried[attempt.Task].stalls < maxStalls-1:
		attempt.Outcome, attempt.Final, attempt.Reason = Stalled, false, "it was asked to save its work, and "+whyUnsaved(event)
	case attempt.Outcome != Outlived || attempt.Final:
		// Where a longer lease is on sale it first gets that, as it may save less often than this site allows.
		attempt.Outcome, attempt.Final = Stalled, true
		attempt.Reason = fmt.Sprintf("it makes no progress: %d attempts in a row left no new checkpoint. In the last, %s", maxStalls, whyUnsaved(event))
	}
}

func whyUnsaved(event wire.Event) string {
	return cmp.Or(truncate(event.Reason), "no checkpoint of it reached the broker")
}

// applyCheckpoint takes in the checkpoint of an attempt, new or stored.
func (s *stage) applyCheckpoint(attempt Attempt, lease *Lease) {
	// After a retry with other inputs, the state may no longer fit them.
	if s.Outdated(attempt.Task, lease.ID) || lease.InputsVersion != s.app.inputsVersion() {
		s.superseded = append(s.superseded, attempt.Checkpoint.Checksum)
		return
	}
	s.dropCheckpoint(attempt.Task)
	work := attempt.total(lease)
	run := s.run(attempt.Task, lease, work.timeOn(lease))
	run.Cut = true
	s.saved[attempt.Task] = checkpoint{work, run}
}

// dropCheckpoint has a task start anew, if it runs again.
func (q *taskQueue) dropCheckpoint(task int) {
	if old, has := q.saved[task]; has {
		q.superseded = append(q.superseded, old.Checksum)
		delete(q.saved, task)
	}
}

// freeCheckpoints gives up the files of superseded checkpoints, but for those that a site may yet fetch.
func (c *Core) freeCheckpoints(s *stage) {
	if len(s.superseded) == 0 {
		return
	}
	awaited := map[string]bool{}
	for _, l := range s.leases() {
		for _, assignment := range l.Assignments {
			awaited[assignment.From.Checksum] = awaited[assignment.From.Checksum] || !assignment.running()
		}
	}
	s.superseded = slices.DeleteFunc(s.superseded, func(checksum string) bool {
		if !awaited[checksum] {
			c.unsaved.freed = append(c.unsaved.freed, FreedCheckpoint{s.app.ID, checksum})
		}
		return !awaited[checksum]
	})
}

// LoseCheckpoint has a task start anew, as the file of its checkpoint is damaged or missing.
func (c *Core) LoseCheckpoint(id ApplicationID, checksum string) {
	app, err := c.find(id)
	if err != nil {
		return
	}
	for _, s := range app.stages {
		maps.DeleteFunc(s.saved, func(_ int, saved checkpoint) bool { return saved.Checksum == checksum })
	}
	for _, l := range app.leases {
		if slices.ContainsFunc(l.Assignments, func(a Assignment) bool { return a.From.Checksum == checksum && !a.running() }) {
			c.stop(l)
		}
	}
	app.note("a checkpoint was damaged or missing in the broker's state folder, so its task starts anew")
	c.saveApplication(app)
}

// savedRuns gives lower bounds on the times of the tasks that wait with a checkpoint, in order.
func (q *taskQueue) savedRuns() (runs []predict.Run) {
	for _, task := range slices.Sorted(maps.Keys(q.saved)) {
		if q.waiting.Has(task) {
			runs = append(runs, q.saved[task].run)
		}
	}
	return runs
}

// checkpointed counts the unfinished tasks of one of an application's stages that have a checkpoint.
func (a *application) checkpointed(stage int) (count int) {
	switch {
	case a.Cleaned:
		return 0
	case a.stages == nil:
		return a.Stages[stage].Checkpointed
	}
	for task := range a.stages[stage].saved {
		if a.stages[stage].unfinished.Has(task) {
			count++
		}
	}
	return count
}

// grace is the longest that an application's leases may take to stop.
func (a *application) grace() (longest time.Duration) {
	for _, l := range a.leases {
		longest = max(longest, l.stage.spec.Checkpoint.Notice())
	}
	return longest
}

// describeCheckpoint gives what a task would go on from after an attempt, if it had that much before.
func (a *Application) describeCheckpoint(before *api.SavedWork, attempt Attempt, lease *Lease) *api.SavedWork {
	switch {
	case a.Cleaned || attempt.Outcome == Succeeded || lease.InputsVersion != a.inputsVersion():
		return nil
	case attempt.Checkpoint.Checksum == "":
		return before
	}
	return &api.SavedWork{Runtime: units.Seconds(attempt.total(lease).Runtime), Size: attempt.Checkpoint.Size}
}
