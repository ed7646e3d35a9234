package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/sites"
)

// applicationArgs are the arguments and flags with which the run, submit and quote commands describe an application.
type applicationArgs struct {
	file    string
	command []string
	// batch is a batch script and its arguments.
	batch           []string
	sweep           string
	commands        string
	inputs, outputs []string
	rerun           []string
	here            bool
	container       string
}

func (a *applicationArgs) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&a.sweep, "sweep", "", "run COMMAND once per row of this CSV `FILE`")
	flags.StringVar(&a.commands, "commands", "", "run each line of this `FILE` as a task; - is stdin")
	flags.StringArrayVar(&a.inputs, "inputs", nil, "give COMMAND or the batch script the files that match this `PATTERN`; repeat it for more")
	flags.StringArrayVar(&a.outputs, "outputs", nil, "bring back only what matches this `PATTERN`; repeat it for more, or pass '' for nothing (default: all that COMMAND made or changed)")
	flags.BoolVar(&a.here, "here", false, "run the tasks in the current folder, at the sites that see it, and send no files")
	flags.StringVar(&a.container, "container", "", "run each task in this Apptainer `IMAGE`: a file, a path of the sites, or docker://NAME")
	flags.String("budget", "", "spend at most `N` credits, or so many at each site, as in curie=50000,nancy=10000")
	flags.String("sample-budget", "", "let a sample of the tasks spend at most this `AMOUNT`: credits, or a share of the budget (default 10%)")
	flags.String("deadline", "", "end by `WHEN`: 10m, 2d, \"fri 09:00\" or \"2027-01-15 09:00\"")
	flags.String("optimize", "", "make this `GOAL` least: cost, time or balanced (default: cost with a deadline, else time)")
	flags.String("class", "", "buy this `CLASS` of service: deadline, priority or besteffort")
	flags.String("estimate", "", "expect a task, of any stage, to take this `DURATION` at speed 1")
	flags.String("algorithm", "", "plan with the algorithm of this `NAME`: "+strings.Join(ga.AlgorithmNames(), ", ")+" (default ga)")
	_ = cmd.RegisterFlagCompletionFunc("algorithm", cobra.FixedCompletions(ga.AlgorithmNames(), cobra.ShellCompDirectiveNoFileComp))
	goals := cobra.FixedCompletions([]string{"cost", "time", "balanced"}, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc("optimize", goals)
	cmd.Args = a.parse
}

// addRerunTo adds the flag of the commands that can reuse results.
func (a *applicationArgs) addRerunTo(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&a.rerun, "rerun", nil, "run these `TASKS` although --out has their results: all, indexes such as 3,7-9 or STAGE/3, or NAME=VALUE; repeat it for more")
}

func (a *applicationArgs) parse(cmd *cobra.Command, args []string) error {
	switch dash := cmd.ArgsLenAtDash(); {
	case a.commands != "" && (len(args) > 0 || a.sweep != ""):
		return errors.New("--commands lists all the tasks, so it goes with no application file, command or --sweep; put a pattern of --inputs or --outputs in quotes")
	case a.commands == "" && len(args) == 0:
		return fmt.Errorf("%s needs an application file, a batch script, or a command after --", cmd.Name())
	case a.here && len(a.inputs) > 0:
		return errors.New("--here sends no files, as the tasks run in this folder; leave out --inputs, or --here")
	case a.commands != "":
	case dash == 0:
		a.command = args
	case application.IsBatchScript(args[0]):
		if a.sweep != "" || a.container != "" {
			return errors.New("a batch script runs as it is written, so it takes no --sweep or --container; use an array, or call apptainer in it")
		}
		a.batch = args
	case dash > 0 && len(a.inputs)+len(a.outputs) > 0:
		return fmt.Errorf("%q belongs neither to a flag nor to the command; --inputs and --outputs take one pattern each, so put it in quotes", args[0])
	case dash > 0 && dash < len(args):
		return errors.New("give an application file or a command after --, not both")
	case len(args) > 1:
		return fmt.Errorf("%s takes one application file; to run a command, put -- before it", cmd.Name())
	case a.sweep != "":
		return errors.New("--sweep goes with a command after --; an application file has its own sweep key")
	case len(a.inputs)+len(a.outputs) > 0:
		return errors.New("--inputs and --outputs go with a command after --; an application file has its own inputs and outputs keys")
	default:
		a.file = args[0]
	}
	return nil
}

// request is everything that is read from the user's files before a broker is asked.
type request struct {
	submission api.Submission
	// sources gives the local path of each input, by checksum.
	sources map[string]string
	grid    sites.Grid
	// to is nil without --out, and for a quote on a folder that has no results.
	to *destination
}

func (c *cli) loadRequest(ctx context.Context, args applicationArgs, options application.Options) (*request, error) {
	if _, err := ga.ParseAlgorithm(c.settings.algorithm); err != nil {
		return nil, usagef("--algorithm: %w", err)
	}
	var err error
	if options.Deadline, err = c.settings.overrides.parseDeadline(c.now()); err != nil {
		return nil, err
	}
	options.Here, options.Stdin = args.here, c.Stdin
	// With only '' given, the list is empty but not nil.
	outputs := slices.DeleteFunc(args.outputs, func(pattern string) bool { return pattern == "" })
	loaded, err := readInput(ctx, func() (application.Loaded, error) {
		switch {
		case c.parent != nil && c.parent.application != nil:
			return application.FromValues(*c.parent.application, c.now(), options)
		case args.batch != nil:
			return application.FromBatchScript(api.Source{Batch: args.batch, Inputs: args.inputs, Outputs: outputs}, c.now(), options)
		case args.command != nil || args.commands != "":
			return application.FromCommand(api.Source{Command: args.command, Commands: args.commands, Sweep: args.sweep, Inputs: args.inputs, Outputs: outputs}, options)
		}
		return application.LoadWith(args.file, c.now(), options)
	})
	if err != nil {
		return nil, err
	}
	if args.container != "" {
		if err := loaded.UseContainer(args.container, options.Memo); err != nil {
			return nil, usagef("--container: %w", err)
		}
	}
	cacheChecksums(loaded.Source, options.Memo, loaded.Sources)
	for _, note := range loaded.Notes {
		c.notef("%s", note)
	}
	if err := c.settings.overrides.apply(&loaded.Application, c.now()); err != nil {
		return nil, err
	}
	grid, err := c.chosenGrid()
	submission := api.Submission{Application: loaded.Application, Source: loaded.Source, Algorithm: c.settings.algorithm}
	return &request{submission: submission, sources: loaded.Sources, grid: grid}, err
}

// attachGrid registers the request's grid with the broker, and puts its id in the submission.
func (c *cli) attachGrid(ctx context.Context, broker *client.Client, r *request) (err error) {
	if err := c.refuseLoginNode(); err != nil {
		return err
	}
	r.submission.Grid, err = c.addGrid(ctx, broker, r.grid)
	return err
}

func (c *cli) getQuote(ctx context.Context, r *request) (api.Quote, error) {
	return callWithRetry(ctx, c, func(broker *client.Client) (api.Quote, error) {
		if err := c.attachGrid(ctx, broker, r); err != nil {
			return api.Quote{}, err
		}
		quote, err := broker.Quote(ctx, r.submission)
		if err == nil {
			c.warnOfUnreachedSites(ctx, broker, r)
			r.explainReuse(&quote)
		}
		return quote, err
	})
}

// warnOfUnreachedSites tells of the sites that a quote leaves out, as their ssh failed.
func (c *cli) warnOfUnreachedSites(ctx context.Context, broker *client.Client, r *request) {
	if !c.usesOwnGrid() || !slices.ContainsFunc(r.grid.Sites, func(site sites.Site) bool { return site.SSH != "" }) {
		return
	}
	described, _ := broker.Sites(ctx, r.submission.Grid)
	for _, site := range described {
		if site.Problem != "" {
			c.notef("warning: %s is left out until it works: %s", site.Name, site.Problem)
		}
	}
}

// checkFeasible returns an error if the quote cannot keep the budget or the deadline.
func checkFeasible(quote api.Quote) error {
	if quote.Feasible {
		return nil
	}
	return &api.Error{Code: api.CodeInfeasible, Message: quote.Reason, Quote: &quote}
}
