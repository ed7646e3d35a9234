package attempt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/transport/channel"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// runShell runs a user's shell beside the task, until it exits, the user leaves or the task ends.
func (a *Attempt) runShell(ctx context.Context, session wire.Session, user *channel.End) api.SessionEnd {
	x, admitted := &a.access, false
	_ = x.When(ctx, x.settled, func() {
		if admitted = !x.closed; admitted {
			x.running, x.firstShell = x.running+1, cmp.Or(x.firstShell, session.ID)
		}
	})
	if !admitted {
		return taskEnded
	}
	release := sync.OnceFunc(func() { x.Change(func() { x.running-- }) })
	defer release()
	files, err := openShellFiles(session.Shell.Terminal)
	if err != nil {
		return api.SessionEnd{Failure: fmt.Sprintf("the node cannot open a shell: %v", err)}
	}
	defer files.close()
	child, err := a.startShell(session, files)
	if failure, ofCommand := errors.AsType[*taskFailure](err); ofCommand {
		return api.SessionEnd{ExitCode: failure.exitCode, Failure: failure.reason}
	} else if err != nil {
		return api.SessionEnd{Failure: err.Error()}
	}

	running, exited := context.WithCancel(ctx)
	killed := make(chan bool)
	go func() {
		_ = x.When(running, func() bool { return x.closed }, func() {})
		killed <- child.Signal(syscall.SIGKILL)
	}()
	finishOutput := files.connect(ctx, user)
	exit := child.Wait()
	exited()
	cutShort := <-killed
	// The task's end waits for the shell's processes, but not for a user who is slow to read.
	release()
	finishOutput()
	if breach := a.guard.stopped(); breach != nil {
		return api.SessionEnd{ExitCode: exitSignalled + int(syscall.SIGKILL), Failure: breach.Error()}
	}
	if cutShort {
		return taskEnded
	}
	exitCode, _ := describeExit(exit.WaitStatus, "")
	return api.SessionEnd{ExitCode: exitCode}
}

func (a *Attempt) startShell(session wire.Session, files *shellFiles) (_ *process.Child, err error) {
	defer files.closeChildEnds()
	// A history would land in the task's results, or in a home folder that the site's accounts share.
	variables := []string{process.ShellVariable + "=" + string(session.ID), "HISTFILE=", "LESSHISTFILE=-"}
	command := process.Command{Args: session.Shell.Command, Folder: a.workingFolder(), SharesFolder: a.runner.inPlace(), Files: files.descriptors()}
	if terminal := session.Shell.Terminal; terminal != nil {
		command.Terminal = true
		variables = append(variables, "TERM="+cmp.Or(terminal.Type, "dumb"), "PS1="+a.prompt())
	}
	command.Environment = overlay(a.access.environment, variables)
	if c := a.runner.container; c != nil && len(command.Args) == 0 {
		command.Args = c.interactiveShell(a.prompt())
	} else if len(command.Args) > 0 {
		if command.Path, err = a.runner.findProgram(command.Args[0], command.Folder); err != nil {
			return nil, err
		}
	} else if command.Path, err = findBash(); err == nil {
		// The account's start-up files could change the environment that the user has come to see.
		command.Args = []string{filepath.Base(command.Path), "--norc"}
	} else {
		command.Path, command.Args = "/bin/sh", []string{"sh"}
	}
	return a.startProcess(command)
}

func (a *Attempt) prompt() string {
	if a.runner.program.Interactive {
		return `[lease on \h]\$ `
	}
	return fmt.Sprintf(`[task %d on \h]\$ `, a.task.Index)
}
