package world

import (
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/site/worker/workercore"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

// Saves is how the tasks of a stage with a checkpoint answer its signal.
type Saves struct {
	// Takes is the time to save, and again to load what was saved. A task does no work meanwhile.
	Takes time.Duration
	// Broken lists the tasks that exit at the signal, and save nothing.
	Broken []int
}

// checkpoint is what the file of a checkpoint holds.
type checkpoint struct {
	program string
	task    int
	// done is the part of the task's work that it holds.
	done  float64
	freed bool
}

// progress is the work of one attempt, by its worker's clock.
type progress struct {
	checkpoint
	Saves
	// from is when it has loaded its checkpoint, and whole how long all the task would take here.
	from, whole time.Duration
	saving      bool
}

// end is when the attempt finishes its task.
func (p *progress) end() time.Duration { return p.from + time.Duration((1-p.done)*float64(p.whole)) }

// resume gives the progress of an attempt that starts now.
func (w *worker) resume(task wire.Task, saves Saves, whole time.Duration) *progress {
	program := w.folder.Contract.Terms.Program.Command[0]
	p := &progress{checkpoint: checkpoint{program: program, task: task.Index}, Saves: saves, from: w.age(), whole: whole}
	if sum := task.Checkpoint.Checksum; sum != "" {
		saved := w.site.world.checkpoints[sum]
		if saved == nil || saved.program != program || saved.task != task.Index {
			w.site.world.fail(fmt.Errorf("task %d of %s is given the checkpoint %+v", task.Index, program, saved))
			return p
		}
		p.done, p.from = saved.done, p.from+saves.Takes
	}
	return p
}

// save has a slot's task stop its work, write a checkpoint and exit.
func (w *worker) save(slot int) {
	p, world := w.progress[slot], w.site.world
	if w.running[slot] == 0 || p.saving {
		return
	}
	p.saving = true
	saved, worked := p.checkpoint, w.age()-p.from
	saved.done += float64(worked) / float64(max(p.whole, 1))
	w.at(w.age()+p.Takes, func() {
		if w.running[slot] == 0 || w.progress[slot] != p {
			return
		}
		ended := workercore.Ended{Slot: slot, Halted: true, Unsaved: "its checkpoint files were the same as before"}
		if worked > 0 && !slices.Contains(p.Broken, p.task) {
			ended.Checkpoint, ended.SaveTime, ended.Unsaved = wire.Checkpoint{Checksum: fmt.Sprint("checkpoint-", len(world.checkpoints))}, p.Takes, ""
			world.checkpoints[ended.Checkpoint.Checksum] = &saved
		}
		w.running[slot] = 0
		w.handle(ended)
	})
}

// checkCheckpoints checks that no checkpoint is freed while a lease may still fetch it, and that none takes a task back.
func (a *auditor) checkCheckpoints(changes core.Changes) error {
	all := a.world.checkpoints
	if len(all)+len(changes.Freed) == 0 {
		return nil
	}
	for _, freed := range changes.Freed {
		all[freed.Checksum].freed = true
	}
	for _, lease := range changes.Leases {
		for _, assignment := range lease.Assignments {
			if from := all[assignment.From.Checksum]; from != nil && from.freed && assignment.Since == 0 {
				return fmt.Errorf("lease %d is to fetch a checkpoint of task %d that has been freed", lease.ID, assignment.Task)
			}
		}
	}
	for _, attempt := range changes.Attempts {
		if saved, from := all[attempt.Checkpoint.Checksum], all[attempt.From.Checksum]; saved != nil && from != nil && saved.done <= from.done {
			return fmt.Errorf("task %d has gone back from %v to %v", attempt.Task, from.done, saved.done)
		}
	}
	return nil
}

// CheckpointStorm is a [Storm] whose tasks are long, and save their work.
func CheckpointStorm(seed uint64) (*World, error) {
	w, err := New(randomOptions(seed))
	if err != nil {
		return nil, err
	}
	w.scheduleStorm(1+w.Random.IntN(2), func(s *Submission) {
		const longer = 8
		program, random := s.Program, w.Random
		s.Program = func(task, attempt, ranks int) (time.Duration, int) {
			runtime, exitCode := program(task, attempt, ranks)
			return longer * runtime, exitCode
		}
		s.Tasks, s.Saves = 1+s.Tasks/longer, Saves{Takes: oneOf(random, 0, time.Second, 4*time.Second), Broken: oneOf(random, nil, nil, []int{2})}
		checkpoint := &api.Checkpoint{Grace: units.Seconds(oneOf(random, 0, 2*time.Second, 10*time.Second)), Every: units.Seconds(oneOf(random, 0, 15*time.Second, time.Minute))}
		adapt := func(stage *api.Stage) { stage.Checkpoint, stage.Estimate = checkpoint, longer*stage.Estimate }
		if len(s.Stages) == 0 {
			adapt(&s.Stage)
		}
		for i := range s.Stages {
			adapt(&s.Stages[i].Stage)
		}
	})
	return w, nil
}
