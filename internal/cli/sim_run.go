package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"runtime/debug"
	"sync/atomic"

	"github.com/spf13/cobra"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/present/wording"
	"github.com/gridbroker/gridbroker/testbed/experiment"
)

func (c *cli) simRunCommand() *cobra.Command {
	var out string
	var options experiment.Options
	cmd := &cobra.Command{
		Use:   "run EXPERIMENT.yaml --out DIR",
		Short: "Run an experiment, and write its tables, plots and report",
		Example: `  gridbroker sim run configs/experiments/backfilling.yaml --out backfilling
  gridbroker sim run configs/experiments/backfilling.yaml --out kth --trace kth.swf.gz`,
		Args: takes("EXPERIMENT.yaml"),
	}
	flags := cmd.Flags()
	flags.StringVar(&out, "out", "", "write summary.json, tables, plots and report.html in this `DIR`")
	flags.IntVar(&options.Seeds, "seeds", 0, "repeat generated workloads with `N` seeds (default: the file's)")
	flags.IntVar(&options.FirstSeed, "first-seed", 0, "count the seeds up from `N` (default: 1)")
	flags.StringVar(&options.Trace, "trace", "", "replay this `LOG` on its own machine, instead of the file's workloads and platforms")
	flags.IntVar(&options.TraceCores, "cores", 0, "give the machine of --trace `N` cores (default: the log's)")
	_ = cmd.MarkFlagDirname("out")
	cmd.RunE = c.action(func(ctx context.Context, args []string) error {
		switch err := atLeastOne(cmd, "seeds", "first-seed", "cores"); {
		case err != nil:
			return badInput(err)
		case out == "":
			return usagef("--out is missing; name a folder for the report")
		case options.TraceCores > 0 && options.Trace == "":
			return usagef("--cores is only for --trace; the file's platforms have their own")
		}
		return c.simRun(ctx, args[0], out, options)
	})
	return cmd
}

func (c *cli) simRun(ctx context.Context, path, out string, options experiment.Options) error {
	loaded, err := readInput(ctx, func() (*experiment.Experiment, error) { return experiment.Load(path, options) })
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return usagef("--out %w", textfile.PathError(out, err))
	}
	// Simulations make much short-lived garbage, so collecting less often saves much time for little memory.
	defer debug.SetGCPercent(debug.SetGCPercent(300))
	progress, hide := c.showRuns()
	result, err := unlessInterrupted(ctx, func() (experiment.Result, error) { return loaded.Follow(ctx, out, progress) })
	hide()
	if err != nil {
		return err
	}
	return c.answer(json.RawMessage(result.Summary), fmt.Sprintf("%s\nThe report is %s\n", headlineText(result.Headline), display.Line(result.Page)))
}

// headlineText formats the summary table, or points to summary.csv if the table is too long for a screen.
func headlineText(lines [][]string) string {
	const mostLines = 60
	if len(lines) > mostLines {
		return fmt.Sprintf("The means of the %d configurations are in summary.csv.", len(lines)-1)
	}
	return columns(lines)
}

// showRuns draws a bar on a terminal, and elsewhere prints a line for each tenth.
func (c *cli) showRuns() (progress func(experiment.Progress), hide func()) {
	if !isTerminal(c.Stderr) || os.Getenv("TERM") == "dumb" {
		tenths := -1
		return func(p experiment.Progress) {
			if p.Percent/10 > tenths {
				tenths = p.Percent / 10
				c.notef("%d%%, %d of %s", p.Percent, p.Done, wording.Count(p.Total, "run"))
			}
		}, func() {}
	}
	container := mpb.New(mpb.WithOutput(c.Stderr), mpb.WithWidth(40))
	var done, total atomic.Int64
	runs := decor.Any(func(s decor.Statistics) string {
		return fmt.Sprintf("%d%%, %d of %d runs", s.Current, done.Load(), total.Load())
	})
	bar := container.AddBar(0, mpb.AppendDecorators(runs))
	bar.SetTotal(100, false)
	progress = func(p experiment.Progress) {
		done.Store(int64(p.Done))
		total.Store(int64(p.Total))
		bar.SetCurrent(int64(p.Percent))
	}
	return progress, func() {
		bar.Abort(true)
		container.Wait()
	}
}
