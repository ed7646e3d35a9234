package attempt

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gridbroker/gridbroker/internal/site/host/confine"
	"github.com/gridbroker/gridbroker/internal/site/host/process"
)

// The exit codes are a shell's.
const (
	exitCannotRun = 126
	exitNotFound  = 127
	exitSignalled = 128
)

// command gives the task's command, without its files.
func (a *Attempt) command() (_ process.Command, err error) {
	r := a.runner
	command := process.Command{Folder: a.workingFolder(), SharesFolder: r.inPlace()}
	if command.Environment, err = a.environment(); err != nil {
		return command, err
	}
	command.Args = a.task.Command
	if command.Args == nil {
		command.Args = r.template.Expand(a.task.Index, r.values(a.task.Values))
	}
	if len(command.Args) == 0 {
		command.Path, command.Args, err = a.scriptProgram()
		if err == nil && r.program.Batch != nil {
			command = a.asBatchJob(command)
		}
		return command, err
	}
	command.Path, err = r.findProgram(command.Args[0], command.Folder)
	return command, err
}

func searchPath(environment []string) []string {
	path, _ := process.Lookup(environment, "PATH")
	return filepath.SplitList(path)
}

// findProgram looks for a program as a shell in the task's folder would.
func (r *Runner) findProgram(name, folder string) (string, error) {
	// In a container, its own shell does.
	if strings.Contains(name, "/") || r.container != nil {
		return name, nil
	}
	if path, known := r.programs.Load(name); known {
		return path.(string), nil
	}
	for _, place := range r.searchPath {
		path := within(folder, filepath.Join(place, name))
		if isExecutable(path) {
			if filepath.IsAbs(place) {
				r.programs.Store(name, path)
			}
			return path, nil
		}
	}
	if _, isInput := r.inputs.byPath[name]; isInput {
		return "", cannotStart(exitNotFound, "%q is not found on the site's PATH; to run the input of that name, write ./%s", name, name)
	}
	return "", cannotStart(exitNotFound, "%q is not found on the site's PATH%s", name, r.outOfView())
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	if errors.Is(err, syscall.ELOOP) {
		path = confine.FollowLinks(path)
		info, err = os.Stat(path)
	}
	return err == nil && info.Mode().IsRegular() && unix.Access(path, unix.X_OK) == nil
}

func within(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}

func cannotStart(exitCode int, format string, args ...any) error {
	return &taskFailure{exitCode: exitCode, reason: fmt.Sprintf("exit code %d: ", exitCode) + fmt.Sprintf(format, args...)}
}

// explainStart tells a command that cannot run from a site that cannot run anything.
func (r *Runner) explainStart(command process.Command, err error) error {
	name, path := command.Args[0], within(command.Folder, command.Path)
	info, missing := os.Stat(path)
	switch errno, _ := errors.AsType[syscall.Errno](err); {
	case errno == syscall.E2BIG:
		return cannotStart(exitCannotRun, "the command and its parameters are too long for the system; pass long values in a file")
	case errno == syscall.EINVAL:
		return cannotStart(exitCannotRun, "the command or a parameter holds a NUL character, which no program can be given")
	case errno == syscall.ENOEXEC:
		return cannotStart(exitCannotRun, "%q is neither a program for this machine nor a script that starts with #!", name)
	case errno == syscall.EACCES && missing == nil && info.IsDir():
		return cannotStart(exitCannotRun, "%q is a folder, not a program", name)
	case errno == syscall.EACCES && missing == nil && info.Mode()&0o100 == 0:
		return cannotStart(exitCannotRun, "%q is not executable; run chmod +x on it", name)
	case errno == syscall.ENOENT && missing == nil:
		return r.missingInterpreter(name, path)
	case (errno == syscall.ENOENT || errno == syscall.ENOTDIR) && filepath.IsAbs(name):
		return cannotStart(exitNotFound, "%q is not found on the site%s", name, r.outOfView())
	case (errno == syscall.ENOENT || errno == syscall.ENOTDIR) && command.SharesFolder:
		return cannotStart(exitNotFound, "%q is not found in %s", name, command.Folder)
	case errno == syscall.ENOENT, errno == syscall.ENOTDIR:
		return cannotStart(exitNotFound, "%q is not found in the task's folder; list it under inputs", name)
	case errno == syscall.EACCES, errno == syscall.EPERM, errno == syscall.ELOOP, errno == syscall.ENAMETOOLONG, errno == syscall.ETXTBSY:
		return cannotStart(exitCannotRun, "%.200q cannot be run: %v", name, errno)
	}
	return fmt.Errorf("start %s: %w", name, err)
}

// missingInterpreter explains "no such file" for a program that is there.
func (r *Runner) missingInterpreter(name, path string) error {
	head := make([]byte, 256) // As much as Linux reads.
	if file, err := os.Open(path); err == nil {
		length, _ := file.Read(head)
		head = head[:length]
		file.Close()
	}
	line, _, _ := bytes.Cut(head, []byte("\n"))
	switch interpreter, isScript := bytes.CutPrefix(line, []byte("#!")); {
	case !isScript:
		return cannotStart(exitCannotRun, "%q needs a loader that the site lacks; build it for the site, or statically", name)
	case bytes.HasSuffix(interpreter, []byte("\r")):
		return cannotStart(exitCannotRun, "%q has Windows line ends; save it with Unix ones (LF)", name)
	default:
		return cannotStart(exitCannotRun, "%q asks for the interpreter %q, which the site lacks%s", name, bytes.TrimSpace(interpreter), r.outOfView())
	}
}

// describeExit gives a process's exit code and, unless it succeeded, the reason.
func describeExit(status syscall.WaitStatus, lastErrorLine string) (exitCode int, failure string) {
	if status.Signaled() {
		exitCode = exitSignalled + int(status.Signal())
		failure = fmt.Sprintf("exit code %d (signal: %v)", exitCode, status.Signal())
	} else if status.ExitStatus() != 0 {
		exitCode = status.ExitStatus()
		failure = fmt.Sprintf("exit code %d", exitCode)
	}
	if failure != "" && lastErrorLine != "" {
		failure += ": " + lastErrorLine
	}
	if exitCode == exitSignalled+int(syscall.SIGPIPE) {
		failure += `; a program wrote to a pipe whose reader had ended, as in "sort | head". If that is meant, write "{ sort || true; } | head", or "set +o pipefail"`
	}
	return exitCode, failure
}
