package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
)

func (c *cli) tokenCommand() *cobra.Command {
	return parentCommand(&cobra.Command{
		Use:   "token",
		Short: "Make, list and revoke the tokens of accounts, sites and admins",
		Example: `  gridbroker token create --account lab-a > lab-a.token
  gridbroker token list`,
	}, c.createTokenCommand(), &cobra.Command{
		Use:     "list",
		Short:   "List the tokens, without their secrets",
		Example: "  gridbroker token list",
		Args:    takes(),
		RunE:    c.action(func(ctx context.Context, _ []string) error { return c.listTokens(ctx) }),
	}, &cobra.Command{
		Use:     "revoke ID",
		Short:   "End a token for good, by the id that list shows",
		Example: "  gridbroker token revoke e5uvgcev",
		Args:    takes("ID"),
		RunE:    c.action(func(ctx context.Context, args []string) error { return c.revokeToken(ctx, args[0]) }),
	})
}

func (c *cli) createTokenCommand() *cobra.Command {
	var account, site string
	var admin bool
	cmd := &cobra.Command{
		Use:   "create (--account NAME | --site NAME | --admin)",
		Short: "Make a token, and print its secret",
		Long:  "Make a token, and print its secret alone on stdout. The broker keeps only a hash, so it cannot be shown again.",
		Example: `  (umask 077; gridbroker token create --account lab-a > lab-a.token)
  (umask 077; gridbroker token create --site lyon > lyon.token)`,
		Args: takes(),
		RunE: c.action(func(ctx context.Context, _ []string) error {
			switch {
			case account != "" && site == "" && !admin:
				return c.createToken(ctx, api.Caller{Role: api.RoleAccount, Name: account})
			case account == "" && site != "" && !admin:
				return c.createToken(ctx, api.Caller{Role: api.RoleSite, Name: site})
			case account == "" && site == "" && admin:
				return c.createToken(ctx, api.Caller{Role: api.RoleAdmin})
			}
			return usagef("a token has one role: pass just one of --account NAME, --site NAME and --admin")
		}),
	}
	cmd.Flags().StringVar(&account, "account", "", "for the users of the account of this `NAME`")
	cmd.Flags().StringVar(&site, "site", "", "for the agent of the site of this `NAME`")
	cmd.Flags().BoolVar(&admin, "admin", false, "for an admin of the broker")
	return cmd
}

func (c *cli) createToken(ctx context.Context, holder api.Caller) error {
	token, err := callAtMostOnce(ctx, c, func(broker *client.Client) (api.IssuedToken, error) { return broker.CreateToken(ctx, holder) })
	if err != nil {
		return err
	}
	c.notef("Made the token %s for %s. Its secret cannot be shown again.", token.ID, display.Holder(token.Caller))
	return c.answer(token, display.Line(token.Secret)+"\n")
}

func (c *cli) listTokens(ctx context.Context) error {
	tokens, err := callWithRetry(ctx, c, func(broker *client.Client) ([]api.Token, error) { return broker.Tokens(ctx) })
	if err != nil {
		return err
	}
	if len(tokens) == 0 {
		return c.answer([]api.Token{}, "There are no tokens yet. `gridbroker token create --help` shows how to make one.\n")
	}
	return c.answer(tokens, display.Tokens(tokens, c.now()))
}

func (c *cli) revokeToken(ctx context.Context, id string) error {
	token, err := callWithRetry(ctx, c, func(broker *client.Client) (api.Token, error) { return broker.RevokeToken(ctx, id) })
	if err != nil {
		return err
	}
	return c.answer(token, fmt.Sprintf("Revoked the token %s of %s.\n", display.Line(token.ID), display.Holder(token.Caller)))
}
