package cli

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/spec/application"
)

func (c *cli) openCommand() *cobra.Command {
	app := api.Application{Stage: api.Stage{Open: true}}
	cmd := &cobra.Command{
		Use:   "open [--budget N] [--deadline WHEN] [--name NAME]",
		Short: "Make an application that takes tasks as they come, and print its id",
		Long: `Make an application that takes tasks as they come, under one budget, and print its id.
exec adds a task, and close ends it. It costs nothing while it has no task.`,
		Example: `  id=$(gridbroker open --grid grid.yaml --budget 50)
  gridbroker exec $id --here -- ./prepare
  gridbroker close $id`,
		Args: takes(),
		RunE: c.action(func(ctx context.Context, _ []string) error { return c.openApplication(ctx, app) }),
	}
	flags := cmd.Flags()
	flags.StringVar(&app.Name, "name", "open", "call it `NAME`")
	flags.String("budget", "", "spend at most `N` credits, or so many at each site, as in curie=50000,nancy=10000")
	flags.String("deadline", "", "aim to end by `WHEN`, and use dearer clusters only if that needs them")
	flags.String("class", "", "buy this `CLASS` of service: deadline, priority or besteffort")
	flags.StringSliceVar(&app.Sites, "sites", nil, "use only the sites of these `NAMES`")
	return cmd
}

func (c *cli) openApplication(ctx context.Context, app api.Application) error {
	if err := c.settings.overrides.apply(&app, c.now()); err != nil {
		return err
	}
	if err := application.Check(app); err != nil {
		return badInput(err)
	}
	grid, err := c.chosenGrid()
	if err == nil {
		err = c.keepOpen(ctx, true)
	}
	if err != nil {
		return err
	}
	status, err := c.attachGridAndSend(ctx, &request{submission: api.Submission{Application: app, Key: rand.Text()}, grid: grid})
	if err != nil {
		return err
	}
	if isTerminal(c.Stdout) {
		c.notef("Application %s is open.%s", display.Line(status.ID), c.nextSteps(status))
	}
	return c.answer(status, display.Line(status.ID)+"\n")
}

func (c *cli) closeCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "close ID [--out DIR]",
		Short: "Add no more tasks to an open application, and wait for its end",
		Long: `Add no more tasks to an open application. Wait for those that it has, and give its status and exit code as run does.
With --out, also fetch its results.`,
		Example: `  gridbroker close 7
  gridbroker close 7 --out results`,
		Args:              takesID(0),
		ValidArgsFunction: c.completeID,
		RunE:              c.action(func(ctx context.Context, args []string) error { return c.closeApplication(ctx, args[0], out) }),
	}
	addOutFlag(cmd, &out, "they stay at the broker, for fetch")
	return cmd
}

func (c *cli) closeApplication(ctx context.Context, id, out string) error {
	if out != "" {
		return c.continueRun(ctx, id, out, func(uncancelled context.Context, broker *client.Client, _ api.Status, _ api.Resumption) (api.Status, error) {
			return broker.Close(uncancelled, id)
		})
	}
	if err := c.keepOpen(ctx, true); err != nil {
		return err
	}
	status, err := callWithRetry(ctx, c, func(broker *client.Client) (api.Status, error) { return broker.Close(ctx, id) })
	if err == nil && !status.AtRest() {
		status, err = c.follow(ctx, status, quickestPoll)
	}
	if err != nil {
		return err
	}
	failures, err := callWithRetry(ctx, c, func(broker *client.Client) (display.Failures, error) { return listFailures(ctx, broker, status) })
	if err = errors.Join(err, c.closeBroker(), c.answer(status, c.report(runOutcome{status, failures}))); err != nil {
		return err
	}
	return c.runError(status)
}
