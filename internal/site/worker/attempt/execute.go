package attempt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/gridbroker/gridbroker/internal/site/host/process"
)

// execute runs the task's process, and keeps what it prints.
func (a *Attempt) execute(ctx context.Context, root *os.Root, outcome *Outcome) error {
	a.makeOwnTmp()
	defer a.emptyOwnTmp()
	a.guard = a.newGuard()
	defer a.guard.close()
	if a.runner.program.Interactive {
		return cmp.Or(a.stayForUser(), a.guard.stopped())
	}
	streams, err := openStreams(a.runner.claim.Scratch())
	if err != nil {
		return err
	}
	defer streams.close()
	defer a.removeScript()
	saver, err := a.newSaver(ctx, root, streams)
	if err != nil {
		return err
	}
	defer saver.close()
	files, err := a.openBatchFiles(streams)
	if err != nil {
		return err
	}
	defer files.close()
	started := a.runner.clock()
	child, err := a.start(streams, files)
	if child == nil {
		return err
	}
	streams.child = child
	interrupted := saver.watch(child)
	files.follow(streams, child.Exited)
	streams.follow(child.Exited)
	if streams.broken() {
		child.Signal(syscall.SIGKILL)
	}
	child.AwaitExit()
	// No shell may change the folder while its outputs are read.
	a.access.closeAndWait()
	leftovers, unfinished := a.awaitLeftovers(child, streams, a.runner.clock()-started)
	exit := child.Wait()
	outcome.Memory, outcome.MemoryBound, outcome.CPU = exit.Memory, exit.MemoryBound, exit.CPU
	remark, breach := a.guard.end(exit)
	streams.drain()
	files.copyNew(streams)
	if err := saver.finish(child, exit.WaitStatus, outcome); err != nil || outcome.Checkpoint.Checksum != "" {
		return err
	}
	lastErrorLine := streams.lastErrorLine()
	if files.mergesStreams() {
		lastErrorLine = streams.stdout.lastLine()
	}
	if leftovers != "" && !interrupted {
		streams.note("killed what the task left running: " + leftovers)
	}
	if remark != "" {
		streams.note(remark)
	}
	if outcome.Files, err = streams.finish(a.runner.claim); err != nil {
		return err
	}
	outcome.ExitCode, outcome.Failure = describeExit(exit.WaitStatus, lastErrorLine)
	if shortage, enough := explainOutOfMemory(exit, lastErrorLine, a.runner.program.Resources.Memory); shortage != "" {
		outcome.Failure, outcome.EnoughMemory = shortage, enough
	}
	if streams.stdout.isCut() {
		// The kill was the worker's own: it is no sign of a lack of memory, or of the job's end.
		outcome.ExitCode, outcome.Failure, outcome.EnoughMemory = 1, streams.stdout.tooLong(), 0
	}
	if failure, ofTask := errors.AsType[*taskFailure](breach); ofTask && failure.enoughMemory > 0 {
		outcome.ExitCode, outcome.Failure, outcome.EnoughMemory = cmp.Or(outcome.ExitCode, 1), failure.reason, failure.enoughMemory
	} else if breach != nil {
		// Its files are not collected: copies would take still more of the disk.
		outcome.ExitCode, outcome.Failure, outcome.EnoughMemory = cmp.Or(outcome.ExitCode, 1), "", 0
		return breach
	}
	if outcome.Failure == "" && unfinished != "" {
		outcome.Failure = fmt.Sprintf("its command ended while a background process (%s) was %s; wait for that process, or kill it, before the end", leftovers, unfinished)
	}
	return nil
}

// start gives neither a child nor an error for an attempt that is halted already.
func (a *Attempt) start(streams *streams, files *batchFiles) (*process.Child, error) {
	defer streams.closeWriteEnds()
	command, err := a.command()
	if err != nil {
		return nil, err
	}
	stdin := a.runner.nullDevice
	if len(a.task.Stdin) > 0 {
		if stdin, err = a.openStdin(); err != nil {
			return nil, err
		}
		defer stdin.Close()
	}
	command.Files = [...]uintptr{stdin.Fd(), uintptr(streams.stdout.writeEnd), uintptr(streams.stderr.writeEnd)}
	files.giveTo(&command)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.halted {
		return nil, nil
	}
	if a.child, err = a.startProcess(command); err == nil {
		a.access.open(streams, command.Environment)
	}
	return a.child, err
}

// startProcess starts one of the user's: a task's command, or a shell in a task.
func (a *Attempt) startProcess(command process.Command) (_ *process.Child, err error) {
	r := a.runner
	if command.Room, err = r.rooms.ofSlot(a.slot); err != nil {
		return nil, err
	}
	if r.container != nil {
		command = a.contain(command)
	}
	child, err := a.guard.start(r.underLimits(command), r.family.Start)
	if err != nil {
		return nil, r.explainStart(command, err)
	}
	return child, nil
}
