package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/site/spool"
)

// exitTimeout is how long a worker that was told to leave has before it is killed, beyond the grace of its tasks.
const exitTimeout = 10 * time.Second

// runKeeper is the job's first process. It starts the worker as a child, and waits for it to exit.
func runKeeper(ctx context.Context, folder string) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	if folder, err = filepath.Abs(folder); err != nil {
		return err
	}
	worker := exec.CommandContext(ctx, executable, commandName, keptFlag, folder)
	worker.Env = taggedEnvironment(filepath.Base(folder))
	worker.Stdout, worker.Stderr = os.Stdout, os.Stderr
	// In a session of its own it survives a KILL of the keeper's group, and no task has a terminal.
	worker.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	worker.Cancel = func() error { return worker.Process.Signal(syscall.SIGTERM) }
	worker.WaitDelay = exitTimeout + spool.NoticeOf(folder)
	// Nothing is written to this pipe. It closes when the keeper dies, which is how the worker finds out.
	if _, err := worker.StdinPipe(); err != nil {
		return err
	}
	contract, _ := spool.ContractOf(folder) // The worker tells what is wrong with the lease.
	if contract.Confinement != nil {
		// A task that saves its work at the job's end may still need its steps.
		serving, stop := context.WithCancel(context.WithoutCancel(ctx))
		defer stop()
		if err := confineWorker(serving, worker, folder); err != nil {
			return cannotConfine(err)
		}
	}
	process.Mark(filepath.Base(folder))
	pinThread(spool.CPUs(folder))
	nice := spool.NiceOf(folder)
	niceThread(nice.Processes)
	if err = worker.Start(); err == nil {
		if nice.Session > 0 {
			go process.NiceSession(worker.Process.Pid, nice.Session)
		}
		err = worker.Wait()
	} else if contract.Confinement != nil {
		err = cannotConfine(err)
	}
	if err != nil {
		return fmt.Errorf("lease %s: %w", filepath.Base(folder), err)
	}
	return nil
}

// taggedEnvironment lets a worker be found by its tag, and told from a task.
func taggedEnvironment(tag string) []string {
	environment := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, process.TaskVariable+"=")
	})
	return append(environment, process.LeaseVariable+"="+tag)
}

// untilKeeperDies ends the context when the worker's keeper dies.
func untilKeeperDies(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		cancel(errors.New("its job's first process was killed"))
	}()
	return ctx
}
