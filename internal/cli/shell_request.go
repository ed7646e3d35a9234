package cli

import (
	"context"
	"github.com/spf13/pflag"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/units"
)

// leaseFlags describe the lease of an interactive application. The budget and the class are among the settings.
type leaseFlags struct {
	cores, gpus            int
	memory, walltime       string
	sites, inputs, outputs []string
}

func (l *leaseFlags) flagSet() *pflag.FlagSet {
	flags := pflag.NewFlagSet("lease", pflag.ContinueOnError)
	flags.IntVar(&l.cores, "cores", 1, "buy `N` cores of one node")
	flags.IntVar(&l.gpus, "gpus", 0, "buy `N` GPUs")
	flags.StringVar(&l.memory, "memory", "", "buy this `SIZE` of memory, such as 8G (default: the cores' share)")
	flags.StringVar(&l.walltime, "walltime", "", "end after this `DURATION` (default: when the money does, or after 8h)")
	flags.StringSliceVar(&l.sites, "sites", nil, "use only the sites of these `NAMES` (default: the cheapest that can start soon)")
	flags.StringArrayVar(&l.inputs, "inputs", nil, "put the files that match this `PATTERN` in the shell's folder; repeat it for more")
	flags.StringArrayVar(&l.outputs, "outputs", nil, "keep for fetch only what matches this `PATTERN`; repeat it for more, or pass '' for nothing (default: all that was made or changed)")
	flags.String("budget", "", "spend at most `N` credits")
	flags.String("class", "", "buy this `CLASS` of service: priority or besteffort")
	return flags
}

// interactiveRequest gives the application for a shell on a new lease.
func (c *cli) interactiveRequest(ctx context.Context, lease leaseFlags) (*request, error) {
	if lease.cores < 1 {
		return nil, usagef("--cores must be at least 1")
	}
	// Inputs and outputs are read as those of any command are.
	r, err := c.loadRequest(ctx, applicationArgs{command: []string{"sh"}, inputs: lease.inputs, outputs: lease.outputs}, application.Options{})
	if err != nil {
		return nil, err
	}
	app := &r.submission.Application
	r.submission.Source = api.Source{}
	// The settings may hold a deadline or an estimate that is meant for runs.
	app.Name, app.Interactive, app.Command, app.Deadline, app.Estimate = "shell", true, nil, units.Deadline{}, 0
	app.Sites, app.Resources = lease.sites, units.Resources{Cores: lease.cores, GPUs: lease.gpus}
	if lease.memory != "" {
		if app.Resources.Memory, err = units.ParseBytes(lease.memory); err != nil {
			return nil, usagef("--memory: %w", err)
		}
	}
	if lease.walltime != "" {
		walltime, err := units.ParseDuration(lease.walltime)
		if err != nil {
			return nil, usagef("--walltime: %w", err)
		} else if walltime <= 0 {
			return nil, usagef("--walltime must be above zero")
		}
		app.Walltime = units.Seconds(walltime)
	}
	return r, badInput(application.Check(*app))
}
