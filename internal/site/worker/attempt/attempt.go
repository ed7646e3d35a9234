package attempt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

// Attempt is one try at a task.
type Attempt struct {
	runner *Runner
	task   wire.Task
	slot   int
	folder string
	// own are the inputs that only this task has.
	own    placement
	access access
	// guard is set before any process starts, if the lease has limits.
	guard *guard
	// oldOutputs has the files of a workdir that the outputs matched before the task started.
	oldOutputs map[string]checksum.Stamp

	mu    sync.Mutex
	child *process.Child
	// halted says that a signal reached the task, or kept it from starting.
	halted bool
	// request is the latest to save its work, which was made when the clock showed requested.
	request   SaveRequest
	requested time.Duration
	// nudge, if set, is the end of a pipe, and is closed to wake the saver.
	nudge *os.File
}

// Outcome is how an attempt ended.
type Outcome struct {
	ExitCode int
	// Failure says in plain words why it failed. It is empty for a success.
	Failure string
	// Memory is the most that it was seen to use of this node. Zero is unknown.
	Memory units.Bytes
	// MemoryBound is set in place of Memory for one that was too small to measure.
	MemoryBound units.Bytes
	// CPU is the processor time of all its processes on this node.
	CPU time.Duration
	// EnoughMemory is set if it failed for lack of memory. It is the request to try next.
	EnoughMemory units.Bytes
	// Files holds stdout and stderr, unless empty, and then the outputs.
	Files  []api.File
	Result api.Result
	// Halted says that [Attempt.Signal], [Attempt.Save] or the end of its context cut it short.
	Halted bool
	// Checkpoint is set if it has saved new work, which took SaveTime. Files then has only the ends of its streams.
	Checkpoint wire.Checkpoint
	SaveTime   time.Duration
	// Unsaved says why an attempt that was asked to save has no Checkpoint.
	Unsaved string
}

// taskFailure is an error that is the task's own doing, in words for its owner.
type taskFailure struct {
	exitCode     int
	reason       string
	enoughMemory units.Bytes
}

func (f *taskFailure) Error() string { return f.reason }

func failf(format string, args ...any) error {
	return &taskFailure{reason: fmt.Sprintf(format, args...)}
}

// Attempt returns an attempt that has yet to be run.
func (r *Runner) Attempt(task wire.Task, slot int) *Attempt {
	folder := filepath.Join(r.workspaces[slot].parent, "task-"+strconv.Itoa(int(task.Ticket)))
	return &Attempt{runner: r, task: task, slot: slot, folder: folder}
}

// Signal sends a signal to the task's processes, or keeps them from starting.
// It is safe to call during Run.
func (a *Attempt) Signal(signal syscall.Signal) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.child == nil || a.child.Signal(signal) {
		a.halted = true
	}
	a.nudge.Close()
	if a.child == nil {
		a.access.close()
	}
}

// halt kills a task that is not to be taken for finished, even if it has exited.
func (a *Attempt) halt() {
	a.Signal(syscall.SIGKILL)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.halted = true
}

// Run runs the task, and leaves neither a process nor a file behind.
// The end of ctx kills it. An error is never the task's fault.
func (a *Attempt) Run(ctx context.Context) (Outcome, error) {
	defer context.AfterFunc(ctx, func() { a.Signal(syscall.SIGKILL) })()
	var outcome Outcome
	err := a.run(ctx, &outcome)
	a.access.close()
	if _, ofTask := errors.AsType[*taskFailure](err); (ofTask || err == nil && outcome.Failure != "") && a.guard.stopped() == nil {
		err = cmp.Or(a.blameDisk(outcome.Failure), err)
	}
	a.workspace().close()
	a.mu.Lock()
	defer a.mu.Unlock()
	outcome.Halted = a.halted
	if failure, ofTask := errors.AsType[*taskFailure](err); ofTask {
		// The first cause is the one to mend: a task that crashes leaves no outputs.
		outcome.ExitCode, outcome.Failure = cmp.Or(outcome.ExitCode, failure.exitCode), cmp.Or(outcome.Failure, failure.reason)
	} else if err != nil && ctx.Err() != nil {
		outcome.Halted = true
	} else if err != nil {
		return Outcome{}, fmt.Errorf("task %d: %w", a.task.Index, err)
	}
	if outcome.Checkpoint.Checksum != "" || !outcome.Halted && outcome.Failure == "" {
		a.runner.claim.RemoveCheckpoint(a.task.Checkpoint.Checksum)
	}
	return outcome, nil
}

func (a *Attempt) run(ctx context.Context, outcome *Outcome) error {
	r := a.runner
	if err := a.placeInputs(ctx); err != nil {
		// A shared input that is gone from the cache was changed, which is no fault of the site.
		return cmp.Or(r.shared.check(r.inputs), err)
	}
	// Open the folder before the task runs, so that outputs come from it even if the task moves it or puts a link in its place.
	root, err := a.openWorkingFolder()
	if err != nil {
		return err
	}
	defer root.Close()
	a.noteOldOutputs(ctx, root)
	if err := a.execute(ctx, root, outcome); err != nil {
		return err
	}
	// If any task changed a shared input, this attempt may have read the changed file, so its result cannot count.
	if err := cmp.Or(r.shared.check(r.inputs), r.shared.check(a.own.inputs)); err != nil {
		outcome.Checkpoint = wire.Checkpoint{}
		return err
	}
	if outcome.Checkpoint.Checksum != "" {
		return os.RemoveAll(a.resultPath())
	}
	var unreadable error
	// The parent must be listed anyway. To ask for a result that is not there would leave an entry for each task in the kernel's cache of names.
	w := a.workspace()
	w.alone = w.isAlone()
	if !w.alone {
		outcome.Result, unreadable = a.takeResult()
	}
	uncollected := a.collect(ctx, root, outcome, outcome.Failure != "" || unreadable != nil || a.isHalted())
	return cmp.Or(uncollected, unreadable)
}

func (a *Attempt) workspace() *workspace { return &a.runner.workspaces[a.slot] }

// placeInputs makes the task's folder, with the inputs of all tasks and its own.
func (a *Attempt) placeInputs(ctx context.Context) error {
	if err := a.workspace().open(ctx, a.runner.inputs, a.folder); err != nil {
		return err
	}
	// The kernel tells only of the changes that are made on this node.
	if len(a.runner.Hosts) <= 1 && len(a.task.Hosts) <= 1 {
		a.workspace().watch()
	}
	var archives []string
	if a.task.Archive != "" {
		archives = []string{a.task.Archive}
	}
	own, err := a.runner.findInputs(a.task.Inputs, archives, a.task.Folder+"/")
	if err == nil {
		a.own, err = place(ctx, own, a.folder)
	}
	return err
}

// untouched reports whether an entry of the task's folder is an input, as it was placed.
// Of a folder it says nothing about what is inside.
func (a *Attempt) untouched(path string, info fs.FileInfo) bool {
	return a.workspace().common.untouched(a.folder, path, info) || a.own.untouched(a.folder, path, info)
}
