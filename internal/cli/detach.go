package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gridbroker/gridbroker/broker/api"
)

// `run --detach` starts the same command line again, in a session of its own, and
// passes on what that prints until it has submitted the application, or has ended.

const (
	// backgroundVariable is set in the environment of the background process.
	backgroundVariable = "GRIDBROKER_BACKGROUND"
	// submittedPipe is the descriptor to which the background process writes a byte once it has submitted the
	// application.
	submittedPipe = 3
	// logFolder, in the state folder, has a log for each application that was detached.
	logFolder = "detached"
)

// reportedError carries the exit code of a child process that has already printed its error.
type reportedError struct{ *exitError }

func (e reportedError) Unwrap() error { return e.exitError }

func (c *cli) startInBackground(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	submitted, tell, err := os.Pipe()
	if err != nil {
		return err
	}
	defer submitted.Close()
	child := exec.Command(self, c.args...)
	child.Env = append(os.Environ(), backgroundVariable+"=1")
	child.Stdin, child.ExtraFiles = os.Stdin, []*os.File{tell}
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdout, stdoutErr := child.StdoutPipe()
	stderr, stderrErr := child.StderrPipe()
	if err = errors.Join(stdoutErr, stderrErr); err == nil {
		err = child.Start()
	}
	tell.Close()
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = child.Process.Signal(os.Interrupt) })()
	var relays sync.WaitGroup
	relays.Go(func() { _, _ = io.Copy(c.Stdout, stdout) })
	relays.Go(func() { _, _ = io.Copy(c.Stderr, stderr) })
	relays.Wait()
	if count, _ := submitted.Read(make([]byte, 1)); count == 1 {
		return nil
	}
	err = child.Wait()
	if child.ProcessState.ExitCode() > 0 {
		return reportedError{&exitError{child.ProcessState.ExitCode(), err}}
	}
	return err
}

func (c *cli) runInBackground(ctx context.Context, request *request) error {
	syscall.CloseOnExec(submittedPipe)
	if err := c.keepOpen(ctx, true); err != nil {
		return err
	}
	if c.shared {
		status, err := c.quoteAndSend(ctx, request, c.Stderr)
		if err != nil {
			return err
		}
		return c.answerID(status)
	}
	logs := filepath.Join(c.settings.state, logFolder)
	if err := os.MkdirAll(logs, 0o700); err != nil {
		return err
	}
	status, err := c.quoteAndSend(ctx, request, c.Stderr)
	if err != nil {
		return err
	}
	if err := c.goIntoBackground(status, filepath.Join(logs, status.ID+".log")); err != nil {
		return errors.Join(fmt.Errorf("going into the background: %w", err), c.kept.Pause(context.WithoutCancel(ctx)))
	}
	return c.finish(ctx, status)
}

func (c *cli) goIntoBackground(status api.Status, logPath string) error {
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	c.notef("Process %d goes on in the background, and fetches the results. Its log is %s.", os.Getpid(), logPath)
	return errors.Join(c.answerID(status), leaveTerminal(log))
}

// leaveTerminal closes the pipes to the foreground process, so that it can exit, and sends further output to log.
func leaveTerminal(log *os.File) error {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer null.Close()
	_, _ = unix.Write(submittedPipe, []byte{1}) // The first process may have been killed.
	return errors.Join(unix.Close(submittedPipe),
		unix.Dup2(int(null.Fd()), unix.Stdin), unix.Dup2(int(log.Fd()), unix.Stdout), unix.Dup2(int(log.Fd()), unix.Stderr))
}
