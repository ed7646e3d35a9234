package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/units"
)

func (c *cli) sitesCommand() *cobra.Command {
	var history bool
	var since string
	cmd := &cobra.Command{
		Use:   "sites",
		Short: "List the clusters of a grid or a broker, with their prices, load and health",
		Example: `  gridbroker sites --grid grid.yaml
  gridbroker sites --history --since 7d`,
		Args: takesAtMost(0),
	}
	cmd.RunE = c.action(func(ctx context.Context, _ []string) error {
		if history || cmd.Flags().Changed("since") {
			return c.priceHistory(ctx, since)
		}
		return c.sites(ctx)
	})
	cmd.Flags().BoolVar(&history, "history", false, "list past prices")
	cmd.Flags().StringVar(&since, "since", "24h", "go back this `DURATION` in the history; 31 days are kept")
	return cmd
}

// queryGrid registers the chosen grid with the broker, and calls ask with its id.
func queryGrid[Answer any](ctx context.Context, c *cli, ask func(broker *client.Client, grid string) (Answer, error)) (none Answer, _ error) {
	grid, err := c.chosenGrid()
	if err != nil {
		return none, err
	}
	return callWithRetry(ctx, c, func(broker *client.Client) (Answer, error) {
		id, err := c.addGrid(ctx, broker, grid)
		if err != nil {
			return none, err
		}
		return ask(broker, id)
	})
}

func (c *cli) priceHistory(ctx context.Context, since string) error {
	period, err := units.ParseDuration(since)
	if err != nil {
		return usagef("--since: %w", err)
	}
	samples, err := queryGrid(ctx, c, func(broker *client.Client, grid string) ([]api.Sample, error) {
		return broker.History(ctx, client.HistoryQuery{Grid: grid, Period: max(period, time.Second)})
	})
	if err != nil {
		return err
	}
	return c.answer(samples, display.History(samples, c.now()))
}

func (c *cli) sites(ctx context.Context) error {
	list, err := queryGrid(ctx, c, func(broker *client.Client, grid string) ([]api.Site, error) { return broker.Sites(ctx, grid) })
	if err != nil {
		return err
	}
	if len(list) == 0 {
		return c.answer(list, "The broker has no sites yet. `gridbroker agent --help` shows how to add one.\n")
	}
	return c.answer(list, display.Sites(list, c.now()))
}
