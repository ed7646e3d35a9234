package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/internal/cli/display"
)

func (c *cli) quoteCommand() *cobra.Command {
	var args applicationArgs
	cmd := &cobra.Command{
		Use:   "quote [flags] (APP.yaml | [--sweep FILE.csv] -- COMMAND...)",
		Short: "Say what an application would cost and when it would end",
		Long: `Show the cheapest plan, the fastest, and the plans between. Nothing is spent.
If no plan keeps both the budget and the deadline, exit 3 and name limits that would work.`,
		Example: `  gridbroker quote app.yaml --grid grid.yaml --deadline 2h
  gridbroker quote --sweep cases.csv --estimate 5m -- ./simulate {{case}}`,
		RunE: c.action(func(ctx context.Context, _ []string) error { return c.quote(ctx, args) }),
	}
	args.addTo(cmd)
	cmd.Flags().String("out", "", "the `DIR` of run; a quote writes nothing there")
	return cmd
}

func (c *cli) quote(ctx context.Context, args applicationArgs) error {
	request, err := c.loadRequest(args)
	if err != nil {
		return err
	}
	quote, err := c.lookAtQuote(ctx, request)
	if err != nil {
		return err
	}
	text := display.Quote(request.submission.Application.Name, quote, c.now())
	return errors.Join(c.answer(quote, text), infeasible(quote))
}
