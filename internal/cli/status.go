package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/cli/display"
)

// watchPoll is how often a command polls an application that it does not run itself.
const watchPoll = 500 * time.Millisecond

func (c *cli) statusCommand() *cobra.Command {
	var watch bool
	cmd := &cobra.Command{
		Use:   "status [ID]",
		Short: "Show the progress and the money of one application, or list all",
		Example: `  gridbroker status
  gridbroker status 7 --watch`,
		Args:              takesAtMost(1),
		ValidArgsFunction: c.completeID,
		RunE: c.action(func(ctx context.Context, args []string) error {
			switch {
			case len(args) == 0:
				return c.statusOfAll(ctx, watch)
			case args[0] == "":
				return usagef("the id is empty; leave it out to list all applications")
			}
			return c.statusOfOne(ctx, args[0], watch)
		}),
	}
	cmd.Flags().BoolVar(&watch, "watch", false, "show progress until nothing runs any more")
	addNotifyFlag(cmd)
	return cmd
}

func (c *cli) statusOfOne(ctx context.Context, id string, watch bool) error {
	status, err := c.getStatus(ctx, id)
	if err != nil {
		return err
	}
	if watch {
		status, err = c.follow(ctx, status, watchPoll)
	}
	return errors.Join(err, c.answerStatus(status))
}

func (c *cli) answerStatus(status api.Status) error {
	return c.answer(status, c.statusText(status)+c.nextSteps(status))
}

func (c *cli) statusText(status api.Status) string {
	status.Out = shortPath(status.Out)
	return display.Status(status, c.now())
}

func (c *cli) statusOfAll(ctx context.Context, watch bool) error {
	all, err := c.listApplications(ctx)
	if err == nil && watch {
		all, err = c.watchAll(ctx, all)
	}
	if err != nil {
		return err
	}
	if len(all) == 0 {
		return c.answer(all, "There are no applications yet. `gridbroker run --help` shows how to start one.\n")
	}
	return c.answer(all, display.Statuses(all, c.now()))
}

// watchAll puts a line on stderr for each application that moves on, until all are at rest.
func (c *cli) watchAll(ctx context.Context, all []api.Status) (_ []api.Status, err error) {
	shown, warnings := map[string]api.TaskCounts{}, c.newWarnings()
	for err == nil && slices.ContainsFunc(all, c.isActive) {
		for _, status := range all {
			if warnings.isNew(ctx, status) {
				c.notef("  %s (%s): warning: %s", status.ID, display.Line(status.Name), display.Line(status.Warning.Message))
			}
			if c.isActive(status) && shown[status.ID] != status.Tasks {
				shown[status.ID] = status.Tasks
				c.notef("  %s (%s): %s", status.ID, display.Line(status.Name), display.Summary(status, c.now()))
			}
		}
		if err = sleep(ctx, 4*watchPoll); err == nil {
			all, err = c.listApplications(ctx)
		}
	}
	return all, err
}
