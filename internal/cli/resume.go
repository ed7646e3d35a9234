package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/transport/results"
	"github.com/gridbroker/gridbroker/sites"
)

func (c *cli) resumeCommand() *cobra.Command {
	var out string
	var limits overrides
	cmd := &cobra.Command{
		Use:   "resume ID [--budget N] [--deadline WHEN]",
		Short: "Go on with an application that was measured, was stopped, ran out of budget or stopped for failures",
		Long: `Go on with an application, follow it and fetch its results. Finished tasks do not run again.
After quote --measure it buys the rest: pass the --budget and --deadline of a row to buy that plan.
After a stop for failures, it runs the tasks that have not run; retry runs the failed ones too.
It stays on its grid unless you pass --grid or --local. For one that is over, only fetch and report.`,
		Example: `  gridbroker resume 7
  gridbroker resume 7 --budget 120 --deadline 2h`,
		Args:              takesID(0),
		ValidArgsFunction: c.completeID,
		RunE:              c.action(func(ctx context.Context, args []string) error { return c.resume(ctx, args[0], out, limits) }),
	}
	addLimitFlags(cmd, &limits)
	addOutFlag(cmd, &out, "where they went before")
	addNotifyFlag(cmd)
	return cmd
}

func (c *cli) resume(ctx context.Context, id, out string, limits overrides) error {
	amendment, err := limits.amendment(c.now())
	if err != nil {
		return err
	}
	return c.continueRun(ctx, id, out, func(uncancelled context.Context, broker *client.Client, status api.Status, how api.Resumption) (api.Status, error) {
		how.Amendment = amendment
		return resumeUnlessOver(uncancelled, broker, status, how)
	})
}

// resumeFunc asks the broker to continue an application, if any work is left.
type resumeFunc func(context.Context, *client.Client, api.Status, api.Resumption) (api.Status, error)

func resumeUnlessOver(ctx context.Context, broker *client.Client, status api.Status, how api.Resumption) (api.Status, error) {
	stoppedShort := status.State == api.OutOfBudget || status.State == api.Failed && status.Tasks.Unfinished() > 0
	if status.AtRest() && status.State.Ended() && !stoppedShort {
		return status, nil
	}
	resumed, err := broker.Resume(ctx, status.ID, how)
	if isConflict(err) && status.State == api.Cancelled {
		// A cancelled application cannot resume. But the request made the broker connect to the sites, so it can now
		// settle the open leases.
		return broker.Status(ctx, status.ID)
	}
	return resumed, err
}

func (c *cli) continueRun(ctx context.Context, id, out string, proceed resumeFunc) error {
	var newGrid sites.Grid
	if c.settings.gridOnCommandLine {
		var err error
		if newGrid, err = c.chosenGrid(); err != nil {
			return err
		}
	}
	var reservation *results.Reservation
	defer func() {
		if reservation != nil {
			reservation.Release()
		}
	}()
	return c.drive(ctx, func() (api.Status, error) {
		status, err := c.getStatus(ctx, id)
		if err != nil {
			return status, err
		}
		broker := c.kept.Client()
		folder, mine, err := c.resultsFolder(ctx, broker, out, status)
		if err != nil {
			return status, err
		}
		// This keeps a new run out of the folder. If it fails, another command follows the same application, and does that.
		reservation, _ = results.Reserve(folder)
		var how api.Resumption
		if mine {
			how.Out = folder
		}
		if c.settings.gridOnCommandLine {
			if how.Grid, err = c.addGrid(ctx, broker, newGrid); err != nil {
				return status, err
			}
		}
		status, err = proceed(context.WithoutCancel(ctx), broker, status, how)
		status.Out = folder
		return status, err
	})
}
