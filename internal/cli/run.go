package cli

import (
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/results"
)

func (c *cli) runCommand() *cobra.Command {
	var args applicationArgs
	var out string
	var detach bool
	cmd := &cobra.Command{
		Use:   "run [flags] (APP.yaml | BATCH-SCRIPT [ARGUMENT...] | [--sweep FILE.csv] -- COMMAND...)",
		Short: "Quote an application, run it, and fetch its results",
		Long: `Quote an application, run it, and fetch its results. It never spends more than the budget.
If --out holds earlier results of the application, only the tasks that are new or changed run.
Flags override the application's file. Ctrl-C stops cleanly; resume goes on from there.
Against a shared broker Ctrl-C only detaches.`,
		Example: `  gridbroker run app.yaml --grid grid.yaml --out results
  gridbroker run app.yaml --grid grid.yaml --out results --rerun 3,7-9
  gridbroker run job.sh --grid grid.yaml --budget 50
  gridbroker run --sweep cases.csv --budget 50 --deadline 2h -- ./simulate {{case}}`,
		RunE: c.action(func(ctx context.Context, _ []string) error { return c.run(ctx, args, out, detach) }),
	}
	args.addTo(cmd)
	args.addRerunTo(cmd)
	addOutFlag(cmd, &out, "results-ID")
	cmd.Flags().BoolVar(&detach, "detach", false, "print the id once it is submitted, and go on in the background")
	addNotifyFlag(cmd)
	return cmd
}

func addOutFlag(cmd *cobra.Command, out *string, fallback string) {
	cmd.Flags().StringVar(out, "out", "", "put the results in this `DIR` (default: "+fallback+")")
	_ = cmd.MarkFlagDirname("out")
}

func (c *cli) run(ctx context.Context, args applicationArgs, out string, detach bool) error {
	if detach && os.Getenv(backgroundVariable) == "" {
		return c.startInBackground(ctx)
	}
	request, err := c.loadRequestInto(ctx, args, out, true)
	if err != nil {
		return err
	}
	defer request.close()
	if out == "" {
		if err := checkWorkingFolder(); err != nil {
			return err
		}
	}
	if detach {
		return c.runInBackground(ctx, request)
	}
	return c.drive(ctx, func() (api.Status, error) { return c.quoteAndSend(ctx, request, c.textOutput()) })
}

// checkWorkingFolder says whether the default results folder can be made.
func checkWorkingFolder() error {
	here, err := filepath.Abs(".")
	if err != nil {
		return err
	}
	return results.CheckWritable(here)
}
