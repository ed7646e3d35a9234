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
		Short:   "List the clusters of a grid, with their prices, load and health",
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
		id, err := broker.AddGrid(ctx, grid)
		if err != nil {
			return nil, err
		}
		return broker.Sites(ctx, id)
	})
	if err != nil {
		return err
	}
	return c.answer(list, display.Sites(list))
}
