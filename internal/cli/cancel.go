package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
)

const cancelTimeout = 30 * time.Second

func (c *cli) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "cancel ID [TASK...]",
		Short: "Stop an application, or some of its tasks",
		Long: `Stop an application, and wait up to 30 seconds for its leases to be settled.
The results of finished tasks are kept. Only retry starts it again.
Given TASKs, such as 3,7-9 or STAGE/3, stop only those. They count as failed, and the others go on.`,
		Example:           "  gridbroker cancel 7\n  gridbroker cancel 7 3,7-9",
		Args:              takesID(anyNumber),
		ValidArgsFunction: c.completeTasks(api.TaskRunning, api.TaskWaiting),
		RunE: c.action(func(ctx context.Context, args []string) error {
			if len(args) > 1 {
				return c.cancelTasks(ctx, args[0], args[1:])
			}
			return c.cancel(ctx, args[0])
		}),
	}
}

func (c *cli) cancel(ctx context.Context, id string) error {
	status, err := c.cancelAndSettle(ctx, id)
	if err != nil {
		return err
	}
	if !status.AtRest() {
		c.noteUnsettled(status)
	}
	return c.answerStatus(status)
}

// cancelAndSettle cancels an application, and waits a while for its leases to be settled.
func (c *cli) cancelAndSettle(ctx context.Context, id string) (api.Status, error) {
	giveUp, accepted := c.now().Add(cancelTimeout), false
	// The broker stays open for the wait, as it may be the one that settles the leases.
	return callWithRetry(ctx, c, func(broker *client.Client) (api.Status, error) {
		ask := broker.Cancel
		if accepted {
			ask = broker.Status
		}
		status, err := ask(ctx, id)
		accepted = accepted || err == nil
		for err == nil && !status.AtRest() && c.now().Before(giveUp) {
			if err = sleep(ctx, quickestPoll); err == nil {
				status, err = broker.Status(ctx, id)
			}
		}
		return status, err
	})
}
