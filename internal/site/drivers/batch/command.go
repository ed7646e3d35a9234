package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/gridbroker/gridbroker/internal/base/environ"
)

// Command is a call of one of the manager's programs.
type Command struct {
	Words []string
	// Folder is where it runs. Empty is the root, since the agent's own folder may be gone.
	Folder string
	Input  string
	// InUTC makes the command read dates as UTC.
	InUTC bool
}

// Failure is a command that ran to its end and did not succeed.
type Failure struct {
	Program string
	// Status is its exit status, or -1 after a signal.
	Status         int
	Stdout, Stderr string
}

// Error gives the end of what the command said, where banners have passed.
func (f *Failure) Error() string {
	const longest = 400
	said := strings.Join(strings.Fields(cmp.Or(f.Stderr, f.Stdout, "it gave no reason")), " ")
	if len(said) > longest {
		said = "..." + strings.ToValidUTF8(said[len(said)-longest:], "")
	}
	return fmt.Sprintf("%s exited with status %d: %s", f.Program, f.Status, said)
}

// AsFailure gives the Failure in err, and an empty one if it has none.
func AsFailure(err error) Failure {
	if failure, failed := errors.AsType[*Failure](err); failed {
		return *failure
	}
	return Failure{}
}

// Run gives a command's stdout. It returns when ctx ends, even if the command cannot be killed.
func Run(ctx context.Context, words ...string) (string, error) {
	call, err := start(ctx, Command{Words: words})
	if err != nil {
		return "", err
	}
	return call.wait(ctx)
}

// call is a command that has started.
type call struct {
	program string
	// ended is closed when no process that holds its output is left. The rest is set by then.
	ended          chan struct{}
	stdout, stderr strings.Builder
	err            error
}

func start(ctx context.Context, command Command) (*call, error) {
	awaitTurn(ctx)
	c := &call{program: command.Words[0], ended: make(chan struct{})}
	environment := environ.From(ctx)
	program, err := environment.LookPath(c.program)
	if err != nil {
		return nil, err
	}
	words := environ.Limited(ctx, append([]string{program}, command.Words[1:]...))
	process := exec.CommandContext(ctx, words[0], words[1:]...)
	process.Dir = cmp.Or(command.Folder, "/")
	process.Env = slices.DeleteFunc(environment, withheld)
	if command.InUTC {
		process.Env = append(process.Env, "TZ=UTC")
	}
	process.Stdin, process.Stdout, process.Stderr = strings.NewReader(command.Input), &c.stdout, &c.stderr
	// A group of its own spares it the terminal's Ctrl-C, and lets a site's wrapper die with its children.
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	process.Cancel = func() error { return syscall.Kill(-process.Process.Pid, syscall.SIGKILL) }
	if err := process.Start(); err != nil {
		return nil, err
	}
	go func() {
		c.err = process.Wait()
		close(c.ended)
	}()
	return c, nil
}

func (c *call) wait(ctx context.Context) (string, error) {
	select {
	case <-c.ended:
	case <-ctx.Done():
	}
	endTurn(ctx)
	if ctx.Err() != nil {
		return "", fmt.Errorf("%s did not answer: %w", c.program, context.Cause(ctx))
	}
	if exit, failed := errors.AsType[*exec.ExitError](c.err); failed {
		return "", &Failure{Program: c.program, Status: exit.ExitCode(), Stdout: c.stdout.String(), Stderr: c.stderr.String()}
	}
	return c.stdout.String(), c.err
}

func (c *call) running() bool {
	select {
	case <-c.ended:
		return false
	default:
		return true
	}
}

// withheld reports whether a variable of the agent is kept from the manager.
// Some change what its commands do (SBATCH_PARTITION, SQUEUE_STATES), and Slurm
// would hand all, secrets too, to the job.
func withheld(variable string) bool {
	switch name, _, _ := strings.Cut(variable, "="); name {
	case "PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "LD_LIBRARY_PATH", "KRB5CCNAME",
		"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "OARCONFFILE":
		return false
	default:
		return !strings.HasPrefix(name, "LC_")
	}
}
