package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
)

func (c *cli) whyCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "why ID",
		Short:             "Say what an application waits for, and why each cluster is used or not",
		Example:           "  gridbroker why 7",
		Args:              takesID(0),
		ValidArgsFunction: c.completeID,
		RunE: c.action(func(ctx context.Context, args []string) error {
			why, err := callWithRetry(ctx, c, func(broker *client.Client) (api.Explanation, error) { return broker.Explain(ctx, args[0]) })
			if err != nil {
				return err
			}
			return c.answer(why, display.Explanation(why))
		}),
	}
}
