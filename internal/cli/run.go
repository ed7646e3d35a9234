package cli

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/results"
)

func (c *cli) runCommand() *cobra.Command {
	var args applicationArgs
	var out string
	cmd := &cobra.Command{
		Use:   "run [flags] (APP.yaml | [--sweep FILE.csv] -- COMMAND...)",
		Short: "Quote an application, run it, and fetch its results",
		Long: `Quote an application, run it, and fetch its results. It never spends more than the budget.
Flags override the application's file. Ctrl-C stops cleanly; resume goes on from there.`,
		Example: `  gridbroker run app.yaml --grid grid.yaml --out results
  gridbroker run --sweep cases.csv --budget 50 --deadline 2h -- ./simulate {{case}}`,
		RunE: c.action(func(ctx context.Context, _ []string) error { return c.run(ctx, args, out) }),
	}
	args.addTo(cmd)
	addOutFlag(cmd, &out, "results-ID")
	return cmd
}

func addOutFlag(cmd *cobra.Command, out *string, fallback string) {
	cmd.Flags().StringVar(out, "out", "", "put the results in this `DIR` (default: "+fallback+")")
	_ = cmd.MarkFlagDirname("out")
}

func (c *cli) run(ctx context.Context, args applicationArgs, out string) error {
	request, err := c.loadRequest(args)
	if err != nil {
		return err
	}
	if request.submission.Out, err = checkNewOut(out); err != nil {
		return err
	}
	return c.drive(ctx, func(broker *client.Client) (api.Status, error) { return c.submit(ctx, broker, request) })
}

// checkNewOut gives the absolute path of a new application's --out, if it has one.
func checkNewOut(out string) (string, error) {
	if out == "" {
		here, err := filepath.Abs(".")
		if err != nil {
			return "", err
		}
		return "", results.CheckWritable(here)
	}
	out, err := filepath.Abs(out)
	if err != nil {
		return "", err
	}
	return out, results.Check(out, api.Status{})
}

func (c *cli) submit(ctx context.Context, broker *client.Client, request *request) (api.Status, error) {
	quote, err := request.quote(ctx, broker)
	if err != nil {
		return api.Status{}, err
	}
	fmt.Fprintln(c.prose(), display.Quote(request.submission.Application.Name, quote, c.now()))
	if err := infeasible(quote); err != nil {
		return api.Status{}, err
	}
	if err := broker.Upload(ctx, request.sources); err != nil {
		return api.Status{}, err
	}
	if err := ctx.Err(); err != nil {
		return api.Status{}, err
	}
	// Once it is sent, wait for the id: without it the user could not resume.
	return broker.Submit(context.WithoutCancel(ctx), request.submission)
}
