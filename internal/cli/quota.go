package cli

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/units"
)

func (c *cli) quotaCommand() *cobra.Command {
	var storage, applications string
	cmd := &cobra.Command{
		Use:   "quota [NAME]",
		Short: "Show an account's quotas and their use, by default your own; or change them",
		Example: `  gridbroker account quota
  gridbroker account quota lab-a --storage 2T --applications 50000`,
		Args: takesAtMost(1),
	}
	cmd.RunE = c.action(func(ctx context.Context, names []string) error {
		var change api.QuotaChange
		if cmd.Flags().Changed("storage") {
			size, err := units.ParseBytes(storage)
			if err != nil {
				return usagef("--storage: %w", err)
			}
			change.Storage = &size
		}
		if cmd.Flags().Changed("applications") {
			count, err := strconv.Atoi(applications)
			if err != nil || count < 0 {
				return usagef("--applications: %q is not a whole number of 0 or more", applications)
			}
			change.Applications = &count
		}
		return c.quota(ctx, names, change)
	})
	cmd.Flags().StringVar(&storage, "storage", "", "let it keep this `SIZE` at the broker, such as 500G")
	cmd.Flags().StringVar(&applications, "applications", "", "let it have `N` applications that have not ended")
	return cmd
}

func (c *cli) quota(ctx context.Context, names []string, change api.QuotaChange) error {
	changes := change != api.QuotaChange{}
	if changes && len(names) == 0 {
		return usagef("name the account whose quota is to change; `gridbroker account list` shows them")
	}
	name, err := c.namedAccount(ctx, names)
	if err != nil {
		return err
	}
	use, err := callWithRetry(ctx, c, func(broker *client.Client) (api.QuotaUse, error) {
		if changes {
			return broker.SetQuota(ctx, name, change)
		}
		return broker.Quota(ctx, name)
	})
	if err != nil {
		return err
	}
	return c.answer(use, display.Quota(use))
}
