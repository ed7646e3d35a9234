package attempt

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// setupTimeout keeps a setup that hangs from using up a long lease.
	setupTimeout = 10 * time.Minute
	// setupTailSize is how much of a failed setup's output the lease's end quotes.
	setupTailSize = 1500

	leftSuffix                       = ".left"
	oldLimitsSuffix, newLimitsSuffix = ".old-limits", ".new-limits"
	// reachedSuffix marks that the site's setup has passed, and the application's begun.
	reachedSuffix = ".reached"
	// setupWrapper runs the file $0, and writes down the limits and the environment that it leaves.
	setupWrapper = `set -e; . "$0"; unset IFS; ` + printLimits + ` >"$0` + newLimitsSuffix + `"; /usr/bin/env -0 >"$0` + leftSuffix + `"`
)

// setUp runs the site's setup, sets the application's variables and runs its setup, all
// in one shell, so that each builds on the one before.
func (r *Runner) setUp() error {
	ofSite, variables := r.claim.Contract().Setup, r.commonVariables()
	if ofSite+r.program.Setup == "" {
		r.environment = overlay(r.environment, variables)
		return nil
	}
	path := filepath.Join(r.claim.Scratch(), "setup")
	script := `. "$0.site"` + "\n"
	for _, variable := range variables {
		script += "export " + shellescape.Quote(variable) + "\n"
	}
	if r.program.Setup != "" {
		script += `: >"$0` + reachedSuffix + `"; . "$0.application"` + "\n"
	}
	for name, text := range map[string]string{path: script, path + ".site": ofSite, path + ".application": r.program.Setup} {
		if err := os.WriteFile(name, []byte(text+"\n"), 0o600); err != nil {
			return err
		}
	}
	err := r.adoptSetup(path)
	if _, unreached := os.Lstat(path + reachedSuffix); err != nil && unreached == nil {
		return &wire.End{Cause: wire.EndSetupFailed, Detail: err.Error()}
	} else if err != nil {
		return fmt.Errorf("the site's setup failed: %w", err)
	}
	return nil
}

// adoptSetup runs a script, and gives the tasks the environment and the limits that it leaves.
func (r *Runner) adoptSetup(path string) error {
	if err := r.runSetup(path); err != nil {
		return err
	}
	left, err := os.ReadFile(path + leftSuffix)
	if os.IsNotExist(err) {
		return errors.New("it left its shell, by exit or exec, so its environment is lost")
	} else if err != nil {
		return err
	}
	oldLimits, oldErr := os.ReadFile(path + oldLimitsSuffix)
	newLimits, newErr := os.ReadFile(path + newLimitsSuffix)
	if err := cmp.Or(oldErr, newErr); err != nil {
		return err
	}
	r.limits = limitCommands(string(oldLimits), string(newLimits))
	own := slices.DeleteFunc(r.environment, func(variable string) bool { return !strings.HasPrefix(variable, ownPrefix) })
	r.environment = append(slices.DeleteFunc(strings.Split(string(left), "\x00"), notPassedOn), own...)
	return nil
}

// notPassedOn reports whether a variable is the shell's own, or one that only
// the worker may set. A login profile may well export the site's token.
func notPassedOn(variable string) bool {
	switch name, _, _ := strings.Cut(variable, "="); name {
	case "", "_", "PWD", "OLDPWD", "SHLVL", slurmToken:
		return true
	default:
		return strings.HasPrefix(name, ownPrefix) || strings.HasPrefix(name, "PARAM_")
	}
}

func (r *Runner) runSetup(path string) error {
	command := setupShell(path)
	command.Environment = r.environment
	if _, err := r.runAside(command, setupTimeout); err != nil {
		return errors.New(strings.NewReplacer(path+".site", "setup", path+".application", "setup").Replace(err.Error()))
	}
	return nil
}

// runAside runs a command that prepares for the tasks. It gives the end of what that printed, which an error quotes too.
func (r *Runner) runAside(command process.Command, timeout time.Duration) (printed string, err error) {
	if command.Room, err = r.rooms.ofSetup(); err != nil {
		return "", err
	}
	streams, err := openStreams(r.claim.Scratch())
	if err != nil {
		return "", err
	}
	defer streams.close()
	// It counts as a task, so that nothing takes what it forks for a worker.
	command.Environment = append(slices.Clone(command.Environment), process.TaskVariable+"=setup")
	output := uintptr(streams.stderr.writeEnd)
	command.Files = [...]uintptr{r.nullDevice.Fd(), output, output}
	child, err := r.family.Start(command)
	streams.closeWriteEnds()
	if err != nil {
		return "", fmt.Errorf("start %s: %w", command.Path, err)
	}
	ended, deadline := make(chan struct{}), r.clock()+timeout
	go r.killAt(deadline, child, ended)
	streams.follow(child.Exited)
	if streams.broken() {
		child.Signal(syscall.SIGKILL)
	}
	status := child.Wait().WaitStatus
	close(ended)
	inTime := r.clock() < deadline
	streams.drain()
	if _, err := streams.finish(r.claim); err != nil {
		return "", err
	}
	tail := strings.TrimSpace(strings.ToValidUTF8(string(lastBytes(streams.stderr.tail, setupTailSize)), ""))
	if !inTime {
		return "", fmt.Errorf("it still ran after %s, having printed: %s", units.FormatDuration(timeout), cmp.Or(tail, "nothing"))
	}
	if _, failure := describeExit(status, tail); failure != "" {
		return "", errors.New(failure)
	}
	return tail, nil
}

// killAt kills a child at a moment of the worker's clock, which may stand still meanwhile.
func (r *Runner) killAt(deadline time.Duration, child *process.Child, ended <-chan struct{}) {
	for r.clock() < deadline {
		select {
		case <-ended:
			return
		case <-time.After(max(deadline-r.clock(), time.Second)):
		}
	}
	child.Signal(syscall.SIGKILL)
}

// setupShell runs the setup in a login shell, since that is where sites define "module".
// The limits are noted before that, so that those of the profile reach the tasks too.
func setupShell(path string) process.Command {
	login := "/bin/sh"
	if bash, err := findBash(); err == nil {
		login = shellescape.Quote(bash) + " -l"
	}
	command := shellCommand(printLimits+` >"$0`+oldLimitsSuffix+`"; exec `+login+` -c "$1" "$0"`, path, setupWrapper)
	command.Folder = filepath.Dir(path)
	return command
}
