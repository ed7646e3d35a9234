package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
)

func (c *cli) shellCommand() *cobra.Command {
	var lease leaseFlags
	var names, command []string
	cmd := &cobra.Command{
		Use:   "shell [ID TASK] [flags] [-- COMMAND...]",
		Short: "Open a shell in a running task, or on a lease of its own",
		Long: `Given ID and TASK, open a shell in that task's folder, on its node, with its environment. It ends with the task.
Given neither, buy a lease and open a shell on it. It is billed by the second until you leave, within the budget.
With a COMMAND, or with stdin from a pipe, it serves scripts. The exit code is that of the shell or the COMMAND.`,
		Example: `  gridbroker shell 7 12
  gridbroker shell 7 12 -- tail -n 3 progress.csv
  gridbroker shell --cores 4 --memory 8G --budget 10`,
		ValidArgsFunction: c.completeID,
		RunE: c.action(func(ctx context.Context, _ []string) error {
			switch {
			case c.settings.json:
				return usagef("shell passes on the output of a shell, so it has no --json")
			case len(names) == 0:
				return c.shellOnLease(ctx, lease, command)
			}
			return c.shellInTask(ctx, names[0], names[1], command)
		}),
	}
	leaseOnly := lease.flagSet()
	cmd.Flags().AddFlagSet(leaseOnly)
	cmd.Args = func(cmd *cobra.Command, args []string) (err error) {
		names = args
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			names, command = args[:dash], args[dash:]
		}
		switch {
		case len(names) == 0:
			return nil
		case len(names) == 1:
			return fmt.Errorf("TASK is missing; `gridbroker tasks %s --state running` lists those that run. To run a command on a new lease, put -- before it", names[0])
		case len(names) > 2:
			return fmt.Errorf("unexpected argument %q; to run a command in the task, put -- before it", names[2])
		}
		leaseOnly.VisitAll(func(flag *pflag.Flag) {
			if flag.Changed {
				err = fmt.Errorf("--%s is for a shell on a new lease; a shell in a task shares what the task has", flag.Name)
			}
		})
		return err
	}
	return cmd
}

func (c *cli) shellInTask(ctx context.Context, id, name string, command []string) error {
	if err := c.keepOpen(ctx, false); err != nil {
		return err
	}
	status, err := c.getStatus(ctx, id)
	if err != nil {
		return err
	}
	span, err := pickTasks(status, name)
	if err != nil {
		return err
	}
	if span.last != span.after+1 {
		return usagef("%s is more than one task; a shell opens in one", name)
	}
	terminal := c.userTerminal()
	session, err := callWithRetry(ctx, c, func(broker *client.Client) (*client.Session, error) {
		return broker.OpenSession(ctx, id, span.last, terminal.request(command))
	})
	if isConflict(err) {
		if task, _, readErr := readOneTask(ctx, c.kept.Client(), logQuery{id: id, taskSpan: span}); readErr == nil && task.State != api.TaskRunning {
			return usagef("task %s is not running: its state is %s. `%s` lists those that are", display.TaskID(task), task.State, c.commandLine("tasks", id, "--state=running"))
		}
	}
	if err != nil {
		return err
	}
	return shellError(c.useShell(ctx, session, terminal))
}

// useShell connects the user's streams to a shell until that ends, and closes its session.
func (c *cli) useShell(ctx context.Context, session *client.Session, terminal *userTerminal) (api.SessionEnd, error) {
	defer session.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	restore, err := terminal.takeOver(ctx, session)
	if err != nil {
		return api.SessionEnd{}, err
	}
	defer restore()
	go func() { _ = session.SendInput(ctx, c.Stdin) }() // An input that cannot be read has ended.
	return receiveStreams(ctx, session, func(frame api.Frame) (err error) {
		if frame.Stream == api.Stderr {
			_, err = c.Stderr.Write(frame.Data)
		} else {
			_, err = c.Stdout.Write(frame.Data)
		}
		return err
	})
}

// shellError gives the error that passes on how a shell has ended.
func shellError(end api.SessionEnd, err error) error {
	if _, cutOff := errors.AsType[sessionError](err); cutOff {
		return fmt.Errorf("the shell was cut off: %w", err)
	}
	switch {
	case err != nil:
		return ignoreBrokenPipe(err)
	case end.Failure != "":
		return &exitError{cmp.Or(end.ExitCode, exitFailure), errors.New(end.Failure)}
	case end.ExitCode != 0:
		return reportedError{&exitError{end.ExitCode, fmt.Errorf("the shell's exit code is %d", end.ExitCode)}}
	}
	return nil
}
