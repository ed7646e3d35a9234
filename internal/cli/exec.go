package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/internal/spec/workdir"
	"github.com/gridbroker/gridbroker/units"
)

// execFlags describe the task of an exec.
type execFlags struct {
	cores, gpus      int
	memory, estimate string
	here             bool
	inputs           []string
	parent           int
}

func (c *cli) execCommand() *cobra.Command {
	var task execFlags
	cmd := &cobra.Command{
		Use:   "exec ID [flags] -- COMMAND...",
		Short: "Run one command as a task of an open application",
		Long: `Add one task to an open application, and wait for it. Pass on its stdout, its stderr and its exit code.
If the budget cannot pay for it, exit 3; after amend, the application goes on.
Stopping or killing exec cancels its task. Many may run at once.`,
		Example: `  gridbroker exec 7 --here --cores 4 --memory 8G -- bwa index genome.fa
  gridbroker exec 7 --inputs model.py --gpus 1 --estimate 20m -- python3 model.py`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || args[0] == "" || cmd.ArgsLenAtDash() == 0 {
				return errors.New("exec needs the id of an open application; `gridbroker open` makes one")
			}
			if cmd.ArgsLenAtDash() != 1 || len(args) == 1 {
				return fmt.Errorf("give the id, then -- and the command; the usage is: %s", cmd.UseLine())
			}
			return nil
		},
		ValidArgsFunction: c.completeID,
		RunE:              c.action(func(ctx context.Context, args []string) error { return c.exec(ctx, args[0], args[1:], task) }),
	}
	flags := cmd.Flags()
	flags.IntVar(&task.cores, "cores", 1, "give it `N` cores of one node")
	flags.StringVar(&task.memory, "memory", "", "give it this `SIZE` of memory, such as 8G (default, or 0: the cores' share)")
	flags.IntVar(&task.gpus, "gpus", 0, "give it `N` GPUs")
	flags.StringVar(&task.estimate, "estimate", "", "expect it to take this `DURATION` (default, or 0s: unknown)")
	flags.BoolVar(&task.here, "here", false, "run it in the current folder, at a site that sees that (default: in a fresh folder)")
	flags.StringArrayVar(&task.inputs, "inputs", nil, "put the files that match this `PATTERN` in its fresh folder; repeat it for more")
	flags.IntVar(&task.parent, "parent", 0, "cancel it if the parent process, which has this `PID`, ends")
	return cmd
}

// newTask gives the task for a command, and the local path of each of its inputs, by checksum.
func (f execFlags) newTask(command []string) (task api.NewTask, sources map[string]string, err error) {
	task = api.NewTask{Command: command, Cores: f.cores, GPUs: f.gpus}
	if f.cores < 1 {
		return task, nil, errors.New("--cores must be at least 1")
	}
	if f.memory != "" && f.memory != "0" {
		if task.Memory, err = units.ParseBytes(f.memory); err != nil {
			return task, nil, fmt.Errorf("--memory: %w", err)
		}
	}
	if f.estimate != "" {
		estimate, err := units.ParseDuration(f.estimate)
		if err != nil {
			return task, nil, fmt.Errorf("--estimate: %w", err)
		}
		task.Estimate = units.Seconds(estimate)
	}
	if f.here {
		var stage api.Stage
		err = workdir.Here(&stage)
		task.Workdir, task.Here = stage.Workdir[api.AnySite], stage.Here
	}
	if err == nil && (!f.here || len(f.inputs) > 0) {
		sources, err = application.AddInputs(&task, f.inputs)
	}
	if err != nil {
		return task, nil, err
	}
	return task, sources, application.CheckNewTasks(api.Stage{}, []api.NewTask{task})
}

func (c *cli) exec(ctx context.Context, id string, command []string, flags execFlags) error {
	task, sources, err := flags.newTask(command)
	if err != nil {
		return badInput(err)
	}
	if flags.parent != 0 {
		if os.Getppid() != flags.parent {
			return usagef("--parent: process %d is not the parent of this one, or has ended", flags.parent)
		}
		ctx = whileChildOf(ctx, flags.parent)
	}
	// The broker must outlive a Ctrl-C, to cancel the task.
	if err := c.keepOpen(context.WithoutCancel(ctx), true); err != nil {
		return err
	}
	batch := api.TaskBatch{Key: rand.Text(), Watcher: rand.Text(), Tasks: []api.NewTask{task}}
	added, err := callWithRetry(ctx, c, func(broker *client.Client) (api.TaskRange, error) {
		if err := broker.Upload(ctx, sources); err != nil {
			return api.TaskRange{}, err
		}
		return broker.AddTasks(ctx, id, batch)
	})
	if err != nil {
		return err
	}
	return c.awaitTask(ctx, id, api.TaskWatch{Watcher: batch.Watcher, Tasks: []api.TaskRange{added}})
}

// taskError gives the result of an exec whose task has ended. Only what the task could not say itself is printed.
func taskError(task api.Task) error {
	switch {
	case task.State == api.TaskDone:
		return nil
	case task.State == api.TaskCancelled:
		return errors.New("the application was cancelled")
	case task.Cancelled:
		return fmt.Errorf("task %d: %s", task.Index, task.Reason)
	}
	failure := &exitError{max(*task.ExitCode, exitFailure), fmt.Errorf("task %d: %s", task.Index, task.Reason)}
	plain := fmt.Sprintf("exit code %d", *task.ExitCode)
	printed := slices.ContainsFunc(task.Files, func(file api.File) bool { return file.Path == "stderr" })
	if task.Reason == plain || printed && strings.HasPrefix(task.Reason, plain+": ") {
		return reportedError{failure}
	}
	return failure
}
