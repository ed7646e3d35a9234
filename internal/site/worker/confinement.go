package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/gridbroker/gridbroker/internal/base/homedir"
	"github.com/gridbroker/gridbroker/internal/site/host/confine"
	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/site/worker/attempt"
	"github.com/gridbroker/gridbroker/internal/site/worker/launch"
)

// outsideVariable tells a process that was isolated which folder its parent has made for it.
const outsideVariable = "GRIDBROKER_OUTSIDE"

// isolate has a command start in namespaces of its own. It gives a new folder for what that needs from outside them.
func isolate(command *exec.Cmd, leaseFolder string) (outside string, err error) {
	if outside, err = os.MkdirTemp(leaseFolder, "outside-"); err != nil {
		return "", err
	}
	command.Env = append(command.Environ(), outsideVariable+"="+outside)
	return outside, cmp.Or(os.MkdirAll(filepath.Join(outside, "tmp", attempt.HomeName), 0o700), confine.Isolate(command.SysProcAttr))
}

// confineWorker prepares the start of a confined lease's worker, and serves its tasks' srun until ctx ends.
func confineWorker(ctx context.Context, worker *exec.Cmd, leaseFolder string) error {
	outside, err := isolate(worker, leaseFolder)
	if err != nil {
		return err
	}
	server := launch.Server{Folder: outside, Executable: worker.Path, StandIn: []string{commandName, standInFlag}, Step: []string{commandName, stepFlag, leaseFolder}}
	return server.Start(ctx)
}

// viewOf gives what the processes of a confined lease see.
func viewOf(leaseFolder string, contract record.Contract) confine.View {
	c := contract.Confinement
	view := confine.View{
		Readable: expandAll(c.Readable), Writable: expandAll(c.Writable),
		Private: []string{leaseFolder, string(spool.CacheOf(leaseFolder))}, Scratch: spool.ScratchOf(leaseFolder),
		Tmp: filepath.Join(os.Getenv(outsideVariable), "tmp"),
	}
	// A broker whose state folder takes no socket has it here.
	sockets, _ := filepath.Glob("/tmp/gridbroker-[0-9]*")
	view.Hidden = slices.Concat(c.Hidden, sockets, expandAll([]string{"/etc/gridbroker", "~/.config/gridbroker", "~/.local/state/gridbroker", "~/.ssh"}))
	// Some services have their home in /opt.
	home, _ := os.UserHomeDir()
	if strings.HasPrefix(home, "/opt/") && !slices.Contains(slices.Concat(view.Readable, view.Writable), home) {
		view.Hidden = append(view.Hidden, home)
	}
	if program, err := filepath.EvalSymlinks(homedir.Expand(contract.Apptainer)); err == nil && filepath.IsAbs(program) {
		// Its helpers and settings lie beside its bin folder, unless that is a person's own.
		if prefix := filepath.Dir(filepath.Dir(program)); !confine.Within(home, prefix) {
			view.Readable = append(view.Readable, prefix)
		}
		view.Readable = append(view.Readable, homedir.Expand(contract.Apptainer))
	}
	// scontrol needs the first to expand a list of hosts. The worker and oarprint read the second.
	view.Readable = append(view.Readable, os.Getenv("SLURM_CONF"), os.Getenv("OAR_RESOURCE_PROPERTIES_FILE"))
	return view
}

func expandAll(paths []string) (expanded []string) {
	for _, path := range paths {
		expanded = append(expanded, homedir.Expand(path))
	}
	return expanded
}

// enterView confines this worker, if its keeper has isolated it. Otherwise it gives nil.
func enterView(leaseFolder string) (*confine.Enclosure, error) {
	outside := os.Getenv(outsideVariable)
	contract, err := spool.ContractOf(leaseFolder)
	if err != nil || contract.Confinement == nil {
		return nil, nil // The claim will tell what is wrong with the lease.
	}
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	view := viewOf(leaseFolder, contract)
	view.Files = launch.Files(outside, executable)
	enclosure, err := confine.Enter(view)
	if err != nil {
		return nil, cannotConfine(err)
	}
	return enclosure, nil
}

func cannotConfine(err error) error { return fmt.Errorf("the node cannot confine tasks: %w", err) }

// TryConfinement has a program that runs workers confine itself. An error says why this host cannot.
func TryConfinement(ctx context.Context, executable string) error {
	trial := exec.CommandContext(ctx, executable, commandName, trialFlag)
	trial.SysProcAttr = &syscall.SysProcAttr{}
	err := confine.Isolate(trial.SysProcAttr)
	if err == nil {
		var printed []byte
		if printed, err = trial.CombinedOutput(); err != nil && len(printed) > 0 {
			err = errors.New(strings.TrimSpace(string(printed)))
		}
	}
	if err == nil {
		return nil
	}
	if errno, refused := errors.AsType[syscall.Errno](err); refused {
		err = fmt.Errorf("making one fails with %q", errno.Error())
	}
	return fmt.Errorf("that needs Linux 5.12 and user namespaces for ordinary users (%w)", err)
}

// runTrial is the other end of [TryConfinement].
func runTrial() error {
	enclosure, err := confine.Enter(confine.View{})
	if err == nil {
		_, err = enclosure.NewRoom()
	}
	return err
}
