package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gridbroker/gridbroker/internal/site/host/confine"
	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/internal/site/worker/launch"
)

// runStep is what srun or oarsh starts on a node for a confined task. It starts itself again, isolated, and gives the exit code.
func runStep(ctx context.Context, leaseFolder, stepFile string) (exitCode int, _ error) {
	executable, err := os.Executable()
	if err != nil {
		return 0, err
	}
	step := exec.CommandContext(ctx, executable, commandName, isolatedStepFlag, leaseFolder, stepFile)
	step.Stdin, step.Stdout, step.Stderr, step.SysProcAttr = os.Stdin, os.Stdout, os.Stderr, &syscall.SysProcAttr{}
	step.Cancel, step.WaitDelay = func() error { return step.Process.Signal(syscall.SIGTERM) }, exitTimeout
	outside, err := isolate(step, leaseFolder)
	if err != nil {
		return 0, err
	}
	defer spool.RemoveAll(outside)
	if err := step.Start(); err != nil {
		return 0, cannotConfine(err)
	}
	_ = step.Wait() // Its state says all.
	return exitCodeOf(step.ProcessState.Sys().(syscall.WaitStatus)), nil
}

// runIsolatedStep runs a step's command in the view of its lease.
func runIsolatedStep(ctx context.Context, leaseFolder, stepFile string) (exitCode int, _ error) {
	contract, unread := spool.ContractOf(leaseFolder)
	step, err := launch.ReadStep(stepFile)
	if err = cmp.Or(unread, err); err != nil {
		return 0, err
	}
	if contract.Confinement == nil {
		return 0, errors.New("the lease is not confined")
	}
	view := viewOf(leaseFolder, contract)
	// The ranks that srun starts on one node are steps of their own, and talk through shared memory.
	host, _ := os.Hostname()
	view.Shm = filepath.Join(leaseFolder, "shm-"+host)
	if err := os.MkdirAll(view.Shm, 0o700); err != nil {
		return 0, err
	}
	enclosure, err := confine.Enter(view)
	if err != nil {
		return 0, cannotConfine(err)
	}
	room, err := enclosure.NewRoom()
	if err != nil {
		return 0, err
	}
	// A rank finds the others through this descriptor.
	if descriptor, err := strconv.Atoi(os.Getenv("PMI_FD")); err == nil {
		_, _ = unix.FcntlInt(uintptr(descriptor), unix.F_SETFD, 0)
	}
	family, err := process.NewFamily()
	if err != nil {
		return 0, err
	}
	child, err := family.Start(process.Command{Path: step.Command[0], Args: step.Command, Folder: step.Folder, Environment: step.Environment, Files: [...]uintptr{0, 1, 2}, Room: room})
	if err != nil {
		return 0, fmt.Errorf("start in %s: %w", step.Folder, err)
	}
	defer context.AfterFunc(ctx, func() { child.Signal(syscall.SIGTERM) })()
	return exitCodeOf(child.Wait().WaitStatus), nil
}

// exitCodeOf gives the code that a shell would.
func exitCodeOf(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}
