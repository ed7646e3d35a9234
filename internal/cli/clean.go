package cli

import (
	"context"
	"fmt"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/present/wording"
	"github.com/gridbroker/gridbroker/units"
	"github.com/spf13/cobra"
)

func (c *cli) cleanCommand() *cobra.Command {
	var olderThan string
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "clean [ID]...",
		Short: "Free the space that ended applications take, here and at their sites",
		Long: `Remove the inputs and the large outputs of applications that have ended, from the state folder
and from the caches of their sites. Their rows and bills stay, and so do the folders of --out.
The values of their env are erased. Uploads that no application uses go too, once they are a day old or past --older-than.
A cleaned application cannot be retried, and its large outputs cannot be fetched again.`,
		Example: `  gridbroker clean --dry-run
  gridbroker clean --older-than 7d
  gridbroker clean 7 8`,
		ValidArgsFunction: c.completeID,
	}
	cmd.RunE = c.action(func(ctx context.Context, ids []string) error {
		age, err := units.ParseDuration(olderThan)
		if err != nil {
			return usagef("--older-than: %w", err)
		}
		if len(ids) > 0 && cmd.Flags().Changed("older-than") {
			return usagef("give ids or --older-than, not both")
		}
		return c.clean(ctx, api.Cleaning{IDs: ids, OlderThan: units.Seconds(age), DryRun: dryRun})
	})
	cmd.Flags().StringVar(&olderThan, "older-than", "30d", "with no ID, clean those that ended at least this `DURATION` ago")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only say what would go")
	return cmd
}

func (c *cli) clean(ctx context.Context, cleaning api.Cleaning) error {
	cleaned, err := callWithRetry(ctx, c, func(broker *client.Client) (api.Cleaned, error) { return broker.Clean(ctx, cleaning) })
	if err != nil {
		return err
	}
	verb := "Cleaned"
	if cleaning.DryRun {
		verb = "Would clean"
	}
	text := fmt.Sprintf("%s %s: %s in the state folder.\n", verb, wording.Count(len(cleaned.Applications), "application"), cleaned.Freed)
	for _, site := range cleaned.Sites {
		if site.Problem == "" {
			text += fmt.Sprintf("%s %s: %s.\n", verb, display.Line(site.Name), site.Freed)
		} else {
			text += fmt.Sprintf("Left %s as it is: %s.\n", display.Line(site.Name), display.Line(site.Problem))
		}
	}
	return c.answer(cleaned, text)
}
