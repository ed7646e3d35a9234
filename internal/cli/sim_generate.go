package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/testbed/workload"
	"github.com/gridbroker/gridbroker/units"
)

// generateSummary is the document of `sim generate --json`.
type generateSummary struct {
	Jobs  int     `json:"jobs"`
	Cores int     `json:"cores"`
	Load  float64 `json:"load"`
	Seed  uint64  `json:"seed"`
	// LastSubmit is in seconds.
	LastSubmit float64 `json:"last_submit"`
	Out        string  `json:"out,omitempty"`
}

func (c *cli) simGenerateCommand() *cobra.Command {
	var model workload.Model
	var out string
	cmd := &cobra.Command{
		Use:   "generate --cores N --jobs N",
		Short: "Make a log to replay from the Lublin-Feitelson model",
		Long: `Make a log to replay from the Lublin-Feitelson model, in the Standard Workload Format.

The load is the work of all jobs over what the machine can do until the last is submitted.
The same flags give the same bytes.`,
		Example: `  gridbroker sim generate --cores 256 --jobs 10000 --load 0.8 --out model.swf`,
		Args:    takes(),
	}
	flags := cmd.Flags()
	flags.IntVar(&model.Cores, "cores", 0, "make jobs for a machine of `N` cores")
	flags.IntVar(&model.Jobs, "jobs", 0, "make `N` jobs")
	flags.Float64Var(&model.Load, "load", workload.DefaultLoad, "offer this `SHARE` of what the machine can do; 1 fills it")
	flags.Uint64Var(&model.Seed, "seed", 0, "seed the random choices with `N`")
	addLogOutFlag(cmd, &out)
	cmd.RunE = c.action(func(ctx context.Context, _ []string) error {
		switch {
		case !flags.Changed("cores") || !flags.Changed("jobs"):
			return usagef("give both --cores and --jobs, such as --cores 256 --jobs 10000")
		case model.Load == 0:
			return usagef("--load is 0; give a positive one, such as 0.8")
		}
		return c.simGenerate(ctx, model, out)
	})
	return cmd
}

func (c *cli) simGenerate(ctx context.Context, model workload.Model, out string) error {
	w, err := workload.Generate(model)
	if err := cmp.Or(badInput(err), ctx.Err()); err != nil {
		return err
	}
	last := w.Jobs[len(w.Jobs)-1].Submit
	note := fmt.Sprintf("the Lublin-Feitelson model, by gridbroker sim generate --cores %d --jobs %d --load %v --seed %d",
		model.Cores, model.Jobs, model.Load, model.Seed)
	summary := generateSummary{model.Jobs, model.Cores, model.Load, model.Seed, last.Seconds(), out}
	text := fmt.Sprintf("Jobs   %d, submitted over %s\nCores  %d\nLoad   %v\nSeed   %d\n",
		model.Jobs, units.FormatDuration(last), model.Cores, model.Load, model.Seed)
	return c.answerWithLog(out, func(to io.Writer) error { return w.WriteSWF(to, note) }, summary, text)
}
