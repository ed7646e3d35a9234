package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/units"
)

func accountOf(caller api.Caller) string {
	if caller.Role == api.RoleAdmin {
		return api.AdminAccount
	}
	return caller.Name
}

// namedAccount gives the account that a command names, or else the caller's own.
func (c *cli) namedAccount(ctx context.Context, names []string) (string, error) {
	if len(names) == 0 {
		caller, err := c.getCaller(ctx)
		return accountOf(caller), err
	}
	if names[0] == "" {
		return "", usagef("the name is empty; leave it out for your own account")
	}
	return names[0], nil
}

func (c *cli) accountCommand() *cobra.Command {
	return parentCommand(&cobra.Command{
		Use:   "account",
		Short: "Add accounts, grant them credits, set their quotas, and see what they spend",
		Example: `  gridbroker account add lab-a
  gridbroker account grant lab-a 500`,
	}, &cobra.Command{
		Use:     "add NAME",
		Short:   "Open an account, with no credits",
		Example: "  gridbroker account add lab-a",
		Args:    takes("NAME"),
		RunE:    c.action(func(ctx context.Context, args []string) error { return c.addAccount(ctx, args[0]) }),
	}, &cobra.Command{
		Use:     "grant NAME CREDITS",
		Short:   "Issue new credits to an account",
		Example: "  gridbroker account grant lab-a 500",
		Args:    takes("NAME", "CREDITS"),
		RunE:    c.action(func(ctx context.Context, args []string) error { return c.grant(ctx, args[0], args[1]) }),
	}, &cobra.Command{
		Use:     "list",
		Short:   "List the accounts with their balances",
		Example: "  gridbroker account list",
		Args:    takes(),
		RunE:    c.action(func(ctx context.Context, _ []string) error { return c.listAccounts(ctx) }),
	}, c.allowanceCommand(), c.quotaCommand(), c.statementCommand(), c.spendingCommand())
}

func (c *cli) allowanceCommand() *cobra.Command {
	var every string
	cmd := &cobra.Command{
		Use:   "allowance NAME CREDITS",
		Short: "Have an account refilled to a level, each period or as it spends; 0 ends that",
		Example: `  gridbroker account allowance lab-a 500 --every 30d
  gridbroker account allowance students 50`,
		Args: takes("NAME", "CREDITS"),
		RunE: c.action(func(ctx context.Context, args []string) error { return c.setAllowance(ctx, args[0], args[1], every) }),
	}
	cmd.Flags().StringVar(&every, "every", "", "refill once in this `DURATION` (default: as soon as credits are spent)")
	return cmd
}

func (c *cli) setAllowance(ctx context.Context, name, level, every string) (err error) {
	var allowance api.Allowance
	if allowance.Level, err = units.ParseCredits(level); err != nil {
		return badInput(err)
	}
	if every != "" {
		period, err := units.ParseDuration(every)
		if err != nil || period == 0 {
			return usagef("--every: %w", cmp.Or(err, errors.New("a period must be above zero")))
		}
		allowance.Every = units.Seconds(period)
	}
	account, err := callAtMostOnce(ctx, c, func(broker *client.Client) (api.Account, error) { return broker.SetAllowance(ctx, name, allowance) })
	if err != nil {
		return err
	}
	return c.answer(account, display.Accounts([]api.Account{account}))
}

func (c *cli) addAccount(ctx context.Context, name string) error {
	account, err := callAtMostOnce(ctx, c, func(broker *client.Client) (api.Account, error) {
		return broker.AddAccount(ctx, api.NewAccount{Name: name})
	})
	if err != nil {
		return err
	}
	return c.answer(account, fmt.Sprintf("Added the account %s.\n\nNext:\n%s", display.Line(account.Name), display.Steps(
		display.Step{Command: c.commandLine("account", "grant", account.Name, "N"), Purpose: "give it N credits"},
		display.Step{Command: c.commandLine("token", "create", "--account", account.Name), Purpose: "make a token for its users"})))
}

func (c *cli) grant(ctx context.Context, name, typed string) error {
	amount, err := units.ParseCredits(typed)
	if err != nil {
		return badInput(err)
	}
	account, err := callAtMostOnce(ctx, c, func(broker *client.Client) (api.Account, error) {
		return broker.Grant(ctx, name, api.Grant{Amount: amount})
	})
	if err != nil {
		return err
	}
	return c.answer(account, fmt.Sprintf("Granted %s to %s, which now has %s.\n",
		display.Credits(amount), display.Line(account.Name), display.Credits(account.Balance)))
}

func (c *cli) listAccounts(ctx context.Context) error {
	accounts, err := callWithRetry(ctx, c, func(broker *client.Client) ([]api.Account, error) { return broker.Accounts(ctx) })
	if err != nil {
		return err
	}
	if len(accounts) == 0 {
		return c.answer(accounts, "There are no accounts yet. `gridbroker account add NAME` opens one.\n")
	}
	return c.answer(accounts, display.Accounts(accounts))
}
