package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/run/localbroker"
	"github.com/gridbroker/gridbroker/internal/transport/overssh"
)

// Streams is where a command writes. Few commands read Stdin.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Run carries out a command line, given without the program's name. It has
// told the user of any error that it returns; see ExitCode.
func Run(ctx context.Context, args []string, streams Streams) error {
	if len(args) > 0 && args[0] == "worker" {
		return runWorker(ctx, args[1:], streams)
	}
	if len(args) > 0 && args[0] == localbroker.Command {
		return runBackgroundBroker(ctx, args[1:], streams)
	}
	if len(args) > 0 && args[0] == attachedWord {
		return runAttached(ctx, args[1:], streams)
	}
	ctx, stop := catchSignals(ctx, streams.Stderr)
	defer stop()
	c := &cli{Streams: streams, open: openBroker, now: time.Now}
	return c.execute(ctx, args)
}

// runWorker is the hidden command of a lease's job. It runs on compute nodes,
// so it reads no settings and no state.
func runWorker(ctx context.Context, args []string, streams Streams) error {
	err := broker.RunWorker(ctx, args)
	if err != nil {
		fmt.Fprintln(streams.Stderr, overssh.ErrorPrefix+display.Text(err.Error()))
	}
	return err
}

// runBackgroundBroker is the hidden command of the broker that other commands start, and share.
func runBackgroundBroker(ctx context.Context, args []string, streams Streams) error {
	err := localbroker.Main(ctx, args, thisVersion().Commit)
	if err != nil {
		fmt.Fprintln(streams.Stderr, "gridbroker:", err)
	}
	return badInput(err)
}

// cli is one command line being carried out.
type cli struct {
	Streams
	open opener
	now  func() time.Time

	// args is the command line, without the program's name.
	args     []string
	settings settings
	// parent is nil unless the command is attached to a program.
	parent *parent
	connection
	log zerolog.Logger
	// started is false until the command line has been parsed. Any error before that is a usage error.
	started bool
	// answered says that the JSON document has been written to stdout.
	answered bool
}

func (c *cli) execute(ctx context.Context, args []string) error {
	c.args = args
	// A command line that cannot be parsed must still get its JSON document.
	c.settings.json = wantsJSON(args)
	root := c.rootCommand()
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra reads os.Args.
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return nil
	}
	if !c.started {
		err = usagef("%w\nSee `%s --help`.", err, cmd.CommandPath())
	} else if ctx.Err() != nil && isCancellation(err) {
		err = &exitError{exitFailure, errInterrupted}
	}
	c.printError(err)
	return err
}

// Commands gives the tree of commands, for the reference and the man pages.
func Commands() *cobra.Command { return new(cli).rootCommand() }

func (c *cli) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "gridbroker",
		Short: "Run many tasks across clusters, within a budget and by a deadline",
		Long: `gridbroker runs many tasks across clusters, within a budget and by a deadline.

Exit codes: 0 success; 1 tasks failed, or another run-time error; 2 bad usage or
input, nothing spent; 3 the budget or the deadline cannot be kept.`,
		Example: `  gridbroker quote app.yaml --grid grid.yaml
  gridbroker run app.yaml --grid grid.yaml --budget 500 --deadline "fri 09:00" --out results
  gridbroker run --sweep cases.csv -- ./simulate --case {{case}}`,
		Version:           thisVersion().String(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.SetVersionTemplate("{{.Version}}")
	root.SetOut(c.Stdout)
	root.SetErr(c.Stderr)
	addSettingFlags(root)
	addGroup(root, "Start:", c.initCommand(), c.runCommand(), c.submitCommand(), c.quoteCommand(), c.sitesCommand())
	addGroup(root, "Task by task:", c.openCommand(), c.execCommand(), c.closeCommand())
	addGroup(root, "Look:", c.statusCommand(), c.tasksCommand(), c.whyCommand(), c.logsCommand(), c.receiptCommand(), c.fetchCommand(), c.uiCommand())
	addGroup(root, "Steer:", c.resumeCommand(), c.retryCommand(), c.amendCommand(), c.cancelCommand(), c.shellCommand(), c.cleanCommand())
	addGroup(root, "Share:", c.serveCommand(), c.agentCommand(), c.probeCommand(), c.accountCommand(), c.tokenCommand(), c.backupCommand(), c.restoreCommand())
	addGroup(root, "Research:", c.solveCommand(), c.simCommand(), c.predictCommand())
	root.AddCommand(c.completionCommand(), c.versionCommand())
	if c.parent != nil {
		root.AddCommand(c.executorCommand())
	}
	root.SetHelpCommand(helpCommand())
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// action makes the body of a command, which starts once the settings are read.
func (c *cli) action(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c.started = true
		if err := c.settings.load(cmd); err != nil {
			return badInput(err)
		}
		console := zerolog.ConsoleWriter{Out: zerolog.SyncWriter(c.Stderr), NoColor: true, TimeFormat: time.TimeOnly}
		if isDaemon(cmd) {
			console.TimeFormat = time.DateTime
		}
		c.log = zerolog.New(console).Level(c.settings.logLevel).With().Timestamp().Logger()
		err := run(cmd.Context(), args)
		return errors.Join(err, c.closeBroker())
	}
}

// isDaemon reports whether a command is a long-running service, whose only output is its log.
func isDaemon(cmd *cobra.Command) bool { return cmd.Name() == "serve" || cmd.Name() == "agent" }

// parentCommand makes a command that only groups subcommands. It refuses an unknown subcommand, which cobra would
// accept.
func parentCommand(cmd *cobra.Command, children ...*cobra.Command) *cobra.Command {
	var names []string
	for _, child := range children {
		names = append(names, child.Name())
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("%s has no command %q; it has %s", cmd.Name(), args[0], strings.Join(names, ", "))
		}
		return fmt.Errorf("%s needs one of: %s", cmd.Name(), strings.Join(names, ", "))
	}
	cmd.AddCommand(children...)
	return cmd
}

// takes checks that a command has just these arguments, and none empty.
func takes(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		for i, name := range names {
			if i >= len(args) || args[i] == "" {
				return fmt.Errorf("%s is missing; the usage is: %s", name, cmd.UseLine())
			}
		}
		return takesAtMost(len(names))(cmd, args)
	}
}

// anyNumber is no limit to the arguments that a command takes.
const anyNumber = math.MaxInt - 1

// takesID checks that a command has an id, and at most this many more arguments.
func takesID(more int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 || args[0] == "" {
			return fmt.Errorf("%s needs the id of an application; `gridbroker status` lists them", cmd.Name())
		}
		return takesAtMost(1+more)(cmd, args)
	}
}

func takesAtMost(count int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > count {
			return fmt.Errorf("unexpected argument %q; the usage is: %s", args[count], cmd.UseLine())
		}
		return nil
	}
}
