package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
)

func (c *cli) sitesCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "sites",
		Short:   "List the clusters of a grid or a broker, with their prices, load and health",
		Example: "  gridbroker sites --grid grid.yaml",
		Args:    takesAtMost(0),
		RunE:    c.action(func(ctx context.Context, _ []string) error { return c.sites(ctx) }),
	}
}

func (c *cli) sites(ctx context.Context) error {
	grid, err := c.chosenGrid()
	if err != nil {
		return err
	}
	list, err := look(ctx, c, func(broker *client.Client) ([]api.Site, error) {
		id, err := c.addGrid(ctx, broker, grid)
		if err != nil {
			return nil, err
		}
		return broker.Sites(ctx, id)
	})
	if err != nil {
		return err
	}
	if len(list) == 0 {
		return c.answer(list, "The broker has no sites yet. `gridbroker agent --help` shows how to add one.\n")
	}
	return c.answer(list, display.Sites(list))
}
