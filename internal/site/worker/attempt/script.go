package attempt

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/spec/command"
)

// scriptName is the file from which an interpreter reads a script that starts with #!. It is in
// the task's folder, since Python and others look for modules beside the script, where the inputs are.
const scriptName = ".gridbroker-script"

// findBash gives the site's bash. It does not depend on the PATH that an application sets.
var findBash = sync.OnceValues(func() (string, error) {
	if bash, err := exec.LookPath("bash"); err == nil {
		return bash, nil
	}
	return exec.LookPath("/bin/bash")
})

// scriptProgram gives the program that runs the task's script, and its arguments.
func (a *Attempt) scriptProgram() (path string, args []string, err error) {
	script := a.runner.program.Script
	interpreter := command.Interpreter(script)
	if c := a.runner.container; c != nil && len(interpreter) == 0 {
		return c.shell[0], slices.Concat(c.shell, []string{"-c", script}), nil
	}
	if len(interpreter) == 0 {
		if path, err = findBash(); err != nil {
			return "", nil, cannotStart(exitNotFound, "the site has no bash; to run the script with sh, start it with #!/bin/sh -e")
		}
		return path, []string{"bash", "-e", "-o", "pipefail", "-c", script}, nil
	}
	if path, err = a.runner.findProgram(interpreter[0], a.workingFolder()); err != nil {
		return "", nil, err
	}
	file, err := os.OpenFile(a.scriptPath(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o400)
	if os.IsExist(err) {
		return "", nil, failf("an input is named %s, which is the name of the script's own file; rename it", scriptName)
	} else if err != nil {
		return "", nil, err
	}
	_, err = file.WriteString(script)
	return path, append(interpreter, a.scriptPath()), errors.Join(err, file.Close())
}

func (a *Attempt) scriptPath() string { return filepath.Join(a.folder, scriptName) }

// removeScript keeps the script's file from coming back as an output.
func (a *Attempt) removeScript() {
	if len(command.Interpreter(a.runner.program.Script)) > 0 {
		_ = os.Remove(a.scriptPath()) // The task may have removed it.
	}
}

// shellCommand runs a text under bash, or under sh where there is none.
func shellCommand(text string, args ...string) process.Command {
	shell, err := findBash()
	if err != nil {
		shell = "/bin/sh"
	}
	return process.Command{Path: shell, Args: append([]string{filepath.Base(shell), "-c", text}, args...)}
}
