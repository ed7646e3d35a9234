package world

import (
	"cmp"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/site/worker/workercore"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

const killedExitCode = 128 + 9

// worker runs the core of one lease's worker, with modelled tasks.
type worker struct {
	site    *Site
	folder  *folder
	core    *workercore.Worker
	claimed time.Time
	// left is when the worker exited, or zero while it runs.
	left time.Time
	// suspended is when the present suspension began, or zero. suspendedFor adds up the earlier suspensions.
	suspended    time.Time
	suspendedFor time.Duration
	// ending says that the worker has abandoned its tasks, and so can no longer be suspended.
	ending bool
	// onResume has the events that came due while the worker was suspended.
	onResume []func()
	wake     *timer
	exit     func()
	// running has the ticket in each slot, or zero.
	running []wire.Ticket
	// progress has that of the latest attempt in each slot.
	progress []*progress
}

// startWorker runs a job's command. It calls exit when the worker exits by itself.
func (s *Site) startWorker(tag wire.Tag, exit func()) *worker {
	f := s.spool[tag]
	if f == nil || f.worker != nil || f.Revoked || s.DiskFull {
		s.world.After(0, exit)
		return nil
	}
	w := &worker{
		site: s, folder: f, core: workercore.New(f.Contract, s.now()), claimed: s.world.now, exit: exit,
		running: make([]wire.Ticket, f.Contract.Terms.Slots), progress: make([]*progress, f.Contract.Terms.Slots),
	}
	f.worker = w
	if s.world.options.Large {
		w.core.DisablePolling()
	}
	w.wake = &timer{clock: &s.world.clock, fire: w.onTimer}
	s.world.fail(s.world.auditor.started(tag, w))
	w.wake.set(0)
	return w
}

func (w *worker) die() {
	if w.left.IsZero() {
		w.left = w.site.world.now
		w.wake.stop()
	}
}

// age reads the worker's clock.
func (w *worker) age() time.Duration {
	return cmp.Or(w.suspended, w.left, w.site.world.now).Sub(w.claimed) - w.suspendedFor
}

// suspend stops or continues the worker's clock, and its tasks with it.
func (w *worker) suspend(ordered bool) {
	switch now := w.site.world.now; {
	case !w.left.IsZero():
	case ordered && !w.ending && w.suspended.IsZero():
		w.suspended = now
	case !ordered && !w.suspended.IsZero():
		w.suspendedFor, w.suspended = w.suspendedFor+now.Sub(w.suspended), time.Time{}
		for _, happen := range w.onResume {
			w.site.world.After(0, happen)
		}
		w.onResume = nil
		w.wake.set(0)
	}
}

// at schedules a function for a moment of the worker's clock.
func (w *worker) at(age time.Duration, happen func()) {
	w.site.world.After(age-w.age(), func() {
		switch {
		case !w.left.IsZero():
		case w.age() >= age:
			happen()
		case w.suspended.IsZero():
			w.at(age, happen)
		default:
			w.onResume = append(w.onResume, func() { w.at(age, happen) })
		}
	})
}

func (w *worker) dismiss() { w.tell(workercore.Dismissed{Reason: "it was told to leave"}) }

func (w *worker) tell(event workercore.Event) { w.site.world.After(0, func() { w.handle(event) }) }

// onTimer wakes the worker. A suspended worker only reads its feed.
func (w *worker) onTimer() {
	w.handle()
	if w.left.IsZero() && !w.suspended.IsZero() {
		w.perform(workercore.ReadFeed{})
	}
}

func (w *worker) handle(events ...workercore.Event) {
	if !w.left.IsZero() {
		return
	}
	age := w.age()
	for _, action := range w.core.Handle(age, events...) {
		w.perform(action)
	}
	if w.suspended.IsZero() {
		w.wake.set(min(w.core.Wake()-age, 24*time.Hour))
	} else {
		w.wake.set(time.Second)
	}
}

func (w *worker) perform(action workercore.Action) {
	switch action := action.(type) {
	case workercore.Prepare:
		w.tell(workercore.Prepared{Hosts: []wire.Host{{Name: w.site.Name, Ranks: w.folder.Contract.Terms.Program.Ranks}}})
	case workercore.ReadFeed:
		if w.site.spool[w.folder.Tag] != w.folder {
			w.tell(workercore.Vanished{})
			return
		}
		w.readFeed()
	case workercore.Write:
		if !w.site.DiskFull {
			w.folder.write(action.Entries)
			return
		}
		// A journal with a gap is worse than none, so the worker exits and writes nothing more.
		w.die()
		w.site.world.After(0, w.exit)
	case workercore.Start:
		w.start(action.Slot, action.Task)
	case workercore.Save:
		w.save(action.Slot)
	case workercore.Terminate:
		w.halt(action.Slot)
	case workercore.Kill:
		w.halt(action.Slot)
	case workercore.Abandon:
		w.ending = true
		w.suspend(false)
		for slot := range w.running {
			w.halt(slot)
		}
	case workercore.Leave:
		w.die()
		w.site.world.After(0, w.exit)
	}
}

func (w *worker) readFeed() {
	w.tell(workercore.FeedRead{Feed: w.folder.unread})
	w.folder.unread = record.Feed{}
}

func (w *worker) start(slot int, task wire.Task) {
	terms := w.folder.Contract.Terms
	cluster := w.site.cluster(terms.Cluster)
	model := w.site.world.models[terms.Program.Command[0]]
	speed := cluster.Speed * cmp.Or(model.Affinity[ClusterID{w.site.Name, cluster.Name}], 1)
	runtime, exitCode := model.Program(task.Index, task.Attempt, cmp.Or(wire.Ranks(task.Hosts), terms.Program.Ranks))
	ended := workercore.Ended{Slot: slot, ExitCode: exitCode}
	if exitCode != 0 {
		ended.Failure = fmt.Sprint("exit code ", exitCode)
	}
	if slices.Contains(w.site.NoRoomFor, task.Index) {
		ended = workercore.Ended{Slot: slot, Err: syscall.ENOSPC, DiskFull: true}
	}
	w.running[slot] = task.Ticket
	// The model assumes that every slot of the lease is busy, and that no other job is on its node.
	runtime = cluster.MemBandwidth.Penalty(terms.Program.Resources.Times(terms.Slots).Bandwidth).Of(runtime)
	p := w.resume(task, model.Saves, time.Duration(float64(runtime)*cmp.Or(w.site.Slowdown, 1)/speed))
	w.progress[slot] = p
	w.at(p.end(), func() {
		if w.running[slot] == task.Ticket && w.progress[slot] == p && !p.saving {
			w.running[slot] = 0
			w.handle(ended)
		}
	})
}

func (w *worker) halt(slot int) {
	if w.running[slot] != 0 {
		w.running[slot] = 0
		w.tell(workercore.Ended{Slot: slot, ExitCode: killedExitCode, Failure: "killed", Halted: true})
	}
}
