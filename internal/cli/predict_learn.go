package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/cli/profiling"
	"github.com/gridbroker/gridbroker/internal/present/wording"
	"github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/predict/hybrid"
)

const (
	// doubtfulError is the held-out error past which a model comes with advice.
	doubtfulError = 0.25
	// widestName is the longest name of a function that is shown whole.
	widestName = 40
)

type learnArgs struct {
	file, stage                        string
	profiled, sweep, runs, annotations string
	dryRun                             bool
}

type learnedDocument struct {
	Runs    int    `json:"runs"`
	Counted string `json:"counted"`
	// Timed is the build whose time the model gives: ordinary or profiled.
	Timed        string            `json:"timed"`
	Functions    []hybrid.Function `json:"functions"`
	HeldOut      int               `json:"held_out"`
	HeldOutError float64           `json:"held_out_error"`
	Stored       bool              `json:"stored"`
	Model        json.RawMessage   `json:"model"`
}

func (c *cli) predictLearnCommand() *cobra.Command {
	var args learnArgs
	cmd := &cobra.Command{
		Use:   "learn [flags] APP.yaml (--profiled PROGRAM | --runs DIR)",
		Short: "Learn the runtime of a C or C++ program from a few small profiled runs",
		Long: `Run a build with --coverage -pg on a few small tasks, here, and learn the cost of each function
as a formula of the parameters. The broker then quotes from that model, for as long as the
application's command and inputs stay the same. This needs gcov (gcc) and gprof (binutils).
With --runs alone, learn from runs that were made before, or elsewhere.`,
		Example: `  gcc -O2 -o solve solve.c
  gcc -O2 -fno-inline --coverage -pg -o solve-profiled solve.c
  gridbroker predict learn app.yaml --profiled ./solve-profiled --sweep small.csv`,
		Args: func(_ *cobra.Command, words []string) error {
			switch {
			case len(words) != 1:
				return errors.New("learn takes one application file")
			case args.profiled == "" && args.runs == "":
				return errors.New("give --profiled, a build with --coverage -pg, or --runs, a folder of profiled runs")
			case args.profiled == "" && args.sweep != "":
				return errors.New("--sweep goes with --profiled; the runs of --runs have their own parameters")
			}
			args.file = words[0]
			return nil
		},
		RunE: c.action(func(ctx context.Context, _ []string) error { return c.learn(ctx, args) }),
	}
	flags := cmd.Flags()
	flags.StringVar(&args.profiled, "profiled", "", "run this `PROGRAM`, built with --coverage -pg, in place of the command's")
	flags.StringVar(&args.sweep, "sweep", "", "run it once per row of this CSV `FILE` (default: 12 of the application's smaller tasks)")
	flags.StringVar(&args.runs, "runs", "", "read the runs in this `DIR`; with --profiled, keep them there")
	flags.StringVar(&args.annotations, "annotations", "", "read from this YAML `FILE` which parameters matter to which function")
	flags.StringVar(&args.stage, "stage", "", "learn the program of the stage of this `NAME`")
	flags.BoolVar(&args.dryRun, "dry-run", false, "show the model, but give it to no broker")
	return cmd
}

func (c *cli) learn(ctx context.Context, args learnArgs) error {
	loaded, err := readInput(ctx, func() (application.Loaded, error) { return application.Load(args.file, c.now()) })
	if err != nil {
		return err
	}
	stage, err := stageToLearn(loaded.Application, args.stage)
	if err != nil {
		return err
	}
	if args.runs == "" {
		if args.runs, err = os.MkdirTemp("", "gridbroker-runs-"); err != nil {
			return err
		}
		defer os.RemoveAll(args.runs)
	}
	if args.profiled != "" {
		if err := c.recordRuns(ctx, args, stage.Stage, loaded.Sources); isCancellation(err) {
			return err
		} else if err != nil {
			return badInput(err)
		}
	}
	learned, err := readInput(ctx, func() (learnedDocument, error) { return learnFromRuns(args, stage.Stage) })
	if err != nil {
		return err
	}
	if !args.dryRun {
		profile := api.Profile{Application: loaded.Application, Stage: stage.Name, Model: learned.Model}
		if _, err := callWithRetry(ctx, c, func(broker *client.Client) (api.ProfileUse, error) { return broker.PutProfile(ctx, profile) }); err != nil {
			return err
		}
		learned.Stored = true
	}
	return c.answer(learned, learned.text(c.commandLine("quote", args.file)))
}

func stageToLearn(app api.Application, name string) (api.NamedStage, error) {
	var names []string
	for _, stage := range app.AllStages() {
		if stage.Name == name || name == "" && len(app.Stages) == 1 {
			return stage, nil
		}
		names = append(names, stage.Name)
	}
	if len(app.Stages) == 0 {
		return api.NamedStage{}, usagef("--stage: the application has no stages")
	}
	return api.NamedStage{}, usagef("--stage must name the stage whose program was profiled; %s", spelling.Suggest(name, names, "%q"))
}

func (c *cli) recordRuns(ctx context.Context, args learnArgs, stage api.Stage, sources map[string]string) (err error) {
	if earlier, _ := os.ReadDir(args.runs); len(earlier) > 0 {
		return fmt.Errorf("--runs: %s is not empty; name a new folder, or leave out --profiled to learn from it", args.runs)
	}
	tasks := profiling.SmallTasks(stage.Sweep)
	if args.sweep != "" {
		var notes []string
		if tasks, notes, err = sweep.ReadCSV(args.sweep, profiling.Parameters(stage)); err != nil {
			return err
		}
		for _, note := range notes {
			c.notef("%s", note)
		}
	}
	return profiling.Recording{Stage: stage, Sources: sources, Profiled: args.profiled, Tasks: tasks, Starting: func(index int) {
		task := api.Task{Index: index, Values: sweep.Values(tasks, index)}
		c.notef("Profiling %s of %d", display.TaskName(task, sweep.Columns(tasks)), sweep.Len(tasks))
	}, Timing: func() { c.notef("Timing the ordinary build") }}.Into(ctx, args.runs)
}

func learnFromRuns(args learnArgs, stage api.Stage) (learnedDocument, error) {
	profiles, err := profiling.Read(args.runs, profiling.Parameters(stage))
	if err != nil {
		return learnedDocument{}, err
	}
	var annotations hybrid.Annotations
	if args.annotations != "" {
		if annotations, err = profiling.ReadAnnotations(args.annotations, profiles.Runs[0]); err != nil {
			return learnedDocument{}, err
		}
	}
	learned, err := hybrid.Learn(profiles.Runs, annotations)
	if err != nil {
		return learnedDocument{}, err
	}
	document := learnedDocument{Runs: len(profiles.Runs), Counted: profiles.Counted, Timed: "profiled",
		Functions: learned.Functions, HeldOut: learned.HeldOut, HeldOutError: learned.HeldOutError}
	if profiles.Runs[0].Ordinary > 0 {
		document.Timed = "ordinary"
	}
	document.Model, err = json.Marshal(learned.Model)
	return document, err
}

func (d learnedDocument) text(quoteCommand string) string {
	functions := slices.Clone(d.Functions)
	for i, f := range functions {
		if len(f.Name) > widestName {
			functions[i].Name = profiling.ShortName(f.Name)
		}
	}
	var out strings.Builder
	fmt.Fprintf(&out, "Learned from %d runs, by counts of %s, for the time of the %s build.\n\n%s\n", d.Runs, d.Counted, d.Timed, display.Costs(functions))
	if d.HeldOut == 0 {
		out.WriteString("The error is unknown, as too few runs lasted long enough to be sampled.\n")
	} else {
		fmt.Fprintf(&out, "Held-out error: %.1f%%, on the longest %s when predicted from the others.\n", 100*d.HeldOutError, wording.Count(d.HeldOut, "run"))
	}
	if d.HeldOut == 0 || d.HeldOutError > doubtfulError {
		out.WriteString("Do not rely on this model yet: use more runs or longer ones, vary each parameter on its own, or add --annotations.\n")
	}
	if d.Stored {
		out.WriteString("The broker has the model.\n\nNext:\n" + display.Steps(display.Step{Command: quoteCommand, Purpose: "see what the application would cost"}))
	}
	return out.String()
}
