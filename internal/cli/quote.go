package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/cli/chart"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/present/wording"
)

// quoteFlags are those that quote has beyond the application's.
type quoteFlags struct {
	plotFile, out string
	measure       bool
}

func (c *cli) quoteCommand() *cobra.Command {
	var args applicationArgs
	var flags quoteFlags
	cmd := &cobra.Command{
		Use:   "quote [flags] (APP.yaml | BATCH-SCRIPT [ARGUMENT...] | [--sweep FILE.csv] -- COMMAND...)",
		Short: "Say what an application would cost and when it would end",
		Long: `Show the cheapest plan, the fastest, and the plans between. Without --measure, nothing is spent.
To buy one, pass the --budget and --deadline of its row to run.
If no plan keeps both the budget and the deadline, exit 3 and name limits that would work.

With --measure it first runs a few of the tasks, for at most --sample-budget, and quotes on what
they took. The application stays paused, and resume buys the rest with the flags of a row.`,
		Example: `  gridbroker quote app.yaml --grid grid.yaml --deadline 2h --plot front.svg
  gridbroker quote app.yaml --measure --sample-budget 5%
  gridbroker quote --sweep cases.csv --estimate 5m -- ./simulate {{case}}`,
		RunE: c.action(func(ctx context.Context, _ []string) error { return c.quote(ctx, args, flags) }),
	}
	args.addTo(cmd)
	args.addRerunTo(cmd)
	cmd.Flags().BoolVar(&flags.measure, "measure", false, "run a sample of the tasks, and give a firm quote that resume buys")
	cmd.Flags().StringVar(&flags.out, "out", "", "quote only the tasks whose results are not in this `DIR`; it is the folder of resume after --measure")
	cmd.Flags().StringVar(&flags.plotFile, "plot", "", "draw cost against time in this `FILE`, .svg or .png")
	_ = cmd.MarkFlagFilename("plot", "svg", "png")
	return cmd
}

func (c *cli) quote(ctx context.Context, args applicationArgs, flags quoteFlags) error {
	plotFile := flags.plotFile
	format := chart.Format(strings.ToLower(filepath.Ext(plotFile)))
	if plotFile != "" && format != chart.SVG && format != chart.PNG {
		return usagef("--plot: %q ends in neither .svg nor .png; those are the formats", plotFile)
	}
	request, err := c.loadRequestInto(ctx, args, flags.out, flags.measure)
	if err != nil {
		return err
	}
	defer request.close()
	if flags.measure {
		if err := c.keepOpen(ctx, true); err != nil {
			return err
		}
	}
	if err := c.planReuse(ctx, request, flags.measure); err != nil {
		return err
	}
	// With no task to run there is nothing to measure, or to draw.
	if request.reusesAll() {
		flags.measure, plotFile = false, ""
	}
	getQuote := c.getQuote
	if flags.measure {
		getQuote = c.measure
	}
	quote, err := getQuote(ctx, request)
	if err != nil {
		return err
	}
	name := request.submission.Application.Name
	err = c.answer(quote, display.Quote(name, quote, display.Plot(quote), c.now()))
	if flags.measure {
		fmt.Fprint(c.textOutput(), c.stepsToBuy(quote))
	}
	if err == nil && plotFile != "" {
		err = c.writePlot(plotFile, format, name, quote)
	}
	return errors.Join(err, checkFeasible(quote))
}

func (c *cli) writePlot(file string, format chart.Format, name string, quote api.Quote) error {
	if len(quote.Plans) == 0 {
		if !quote.Feasible {
			return nil // The refusal says why.
		}
		return usagef("--plot: there is no plan to draw, as the time of a task is unknown; give an `estimate` where there is none, or pass --estimate")
	}
	var image bytes.Buffer
	title := fmt.Sprintf("%s: %s", display.Line(name), wording.Count(quote.Tasks, "task"))
	if err := chart.Front(&image, format, title, quote, c.now()); err != nil {
		return err
	}
	if err := os.WriteFile(file, image.Bytes(), 0o666); err != nil {
		return usagef("--plot: %w", err)
	}
	return nil
}
