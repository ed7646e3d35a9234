package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/units"
)

func (c *cli) amendCommand() *cobra.Command {
	var typed overrides
	cmd := &cobra.Command{
		Use:   "amend ID [--budget N] [--deadline WHEN]",
		Short: "Change the budget or the deadline of an application",
		Long: `Change the budget or the deadline of an application, running or not.
The budget is the new total, and cannot go below what is spent and held.
Caps by site change only the sites that they name, and the total becomes the sum of all the caps.`,
		Example: `  gridbroker amend 7 --budget 800
  gridbroker amend 7 --budget nancy=12000
  gridbroker amend 7 --deadline "mon 09:00"`,
		Args:              takesID(0),
		ValidArgsFunction: c.completeID,
		RunE:              c.action(func(ctx context.Context, args []string) error { return c.amend(ctx, args[0], typed) }),
	}
	addLimitFlags(cmd, &typed)
	return cmd
}

// addLimitFlags adds the flags that change a submitted application's limits. Only what is typed counts, so that
// a variable that was meant for run cannot raise a budget.
func addLimitFlags(cmd *cobra.Command, typed *overrides) {
	cmd.Flags().StringVar(&typed.budget, "budget", "", "spend at most `N` credits in all, or set caps by site, as in curie=50000")
	cmd.Flags().StringVar(&typed.deadline, "deadline", "", "end by `WHEN`; a duration counts from now")
}

func (o overrides) amendment(now time.Time) (api.Amendment, error) {
	var limits api.Application
	err := o.apply(&limits, now)
	return api.Amendment{Budget: limits.Budget, SiteBudgets: limits.SiteBudgets, Deadline: limits.Deadline}, err
}

func (c *cli) amend(ctx context.Context, id string, typed overrides) error {
	if typed == (overrides{}) {
		return usagef("there is nothing to amend; pass --budget N, --deadline WHEN, or both")
	}
	now := c.now()
	amendment, err := typed.amendment(now)
	if err != nil {
		return err
	}
	// The call may be repeated, and a duration would then count from a later moment.
	amendment.Deadline = units.Deadline{At: amendment.Deadline.From(now)}
	status, err := callWithRetry(ctx, c, func(broker *client.Client) (api.Status, error) { return broker.Amend(ctx, id, amendment) })
	if err != nil {
		return err
	}
	// Only a resume shows whether the new budget is enough, so advise that rather than another amend.
	advised := status
	if status.State == api.OutOfBudget && typed.budget != "" {
		advised.State, advised.Paused = api.Waiting, true
	}
	return c.answer(status, c.statusText(status)+c.nextSteps(advised))
}
