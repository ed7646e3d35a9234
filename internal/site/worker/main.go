package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/gridbroker/gridbroker/internal/site/host/cgroup"
	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/site/worker/launch"
)

const (
	commandName = "worker"
	// keptFlag is how a keeper starts the worker proper.
	keptFlag = "--kept"
	// These start the helpers of confinement.
	trialFlag, standInFlag, stepFlag, isolatedStepFlag = "--trial", "--stand-in", "--step", "--isolated-step"
)

// Args gives the words, after the executable, that run the lease in a folder.
func Args(leaseFolder string) []string { return []string{commandName, leaseFolder} }

// Main runs a lease. Its args are those of [Args], without the first. It takes
// over the process: it catches signals, and leaves no child alive.
//
// A lease that is taken, or gone, is no error: its job was queued twice, or came late.
func Main(ctx context.Context, args []string) error {
	if len(args) > 0 && slices.Contains([]string{trialFlag, standInFlag, stepFlag, isolatedStepFlag}, args[0]) {
		exitCode, err := runHelper(ctx, args[0], args[1:])
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			exitCode = 1
		}
		os.Exit(exitCode)
	}
	// Before a confined worker loses sight of it.
	subtree, delegated := cgroup.Delegated()
	kept := len(args) == 2 && args[0] == keptFlag
	if !kept && (len(args) != 1 || strings.HasPrefix(args[0], "-")) {
		return errors.New("the usage is: gridbroker worker LEASE-FOLDER; a site's agent runs it, as the command of a job")
	}
	ctx, stop := catchSignals(ctx)
	defer stop()
	family, err := process.NewFamily()
	if err != nil {
		return err
	}
	if kept {
		err = work(ctx, family, args[1])
	} else {
		err = runKeeper(ctx, args[0])
	}
	err = errors.Join(err, family.KillAll())
	if delegated {
		subtree.Remove(filepath.Base(args[len(args)-1]))
	}
	return err
}

// runHelper gives the exit code of a process that stands for a task's own, or of a trial.
func runHelper(ctx context.Context, flag string, args []string) (exitCode int, _ error) {
	switch {
	case flag == trialFlag:
		return 0, runTrial()
	case flag == standInFlag && len(args) > 0:
		return launch.StandIn(args[0], args[1:]), nil
	case len(args) != 2:
		return 0, fmt.Errorf("only a worker runs %s", flag)
	}
	ctx, stop := catchSignals(ctx)
	defer stop()
	if flag == stepFlag {
		return runStep(ctx, args[0], args[1])
	}
	return runIsolatedStep(ctx, args[0], args[1])
}

// catchSignals ends the context at a signal that ends jobs, with its name as the cause.
func catchSignals(ctx context.Context) (_ context.Context, stop func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		select {
		case received := <-signals:
			cancel(fmt.Errorf("its worker was told to stop (signal: %v)", received))
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		cancel(nil)
	}
}
