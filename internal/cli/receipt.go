package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
)

func (c *cli) receiptCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "receipt ID",
		Short:             "Show the bill of an application, by site and by lease",
		Example:           "  gridbroker receipt 7",
		Args:              takesID(0),
		ValidArgsFunction: c.completeID,
		RunE: c.action(func(ctx context.Context, args []string) error {
			receipt, err := callWithRetry(ctx, c, func(broker *client.Client) (api.Receipt, error) { return broker.Receipt(ctx, args[0]) })
			if err != nil {
				return err
			}
			return c.answer(receipt, display.Receipt(receipt, c.now()))
		}),
	}
}
