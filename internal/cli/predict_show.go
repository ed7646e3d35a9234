package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/spec/application"
)

func (c *cli) predictShowCommand() *cobra.Command {
	var args applicationArgs
	var task int
	cmd := &cobra.Command{
		Use:   "show [flags] (APP.yaml | [--sweep FILE.csv] -- COMMAND...)",
		Short: "Say how long a task would take, and what that rests on",
		Long: `For a task of each stage, show the estimate and its range, the peak memory, the speed of
each cluster, and your past runs that are most like it. Nothing is spent.
It takes the arguments of quote, and predicts from the same evidence.`,
		Example: `  gridbroker predict show app.yaml --task 40
  gridbroker predict show --sweep cases.csv -- ./simulate {{case}}`,
		RunE: c.action(func(ctx context.Context, _ []string) error { return c.predictShow(ctx, args, task) }),
	}
	args.addTo(cmd)
	cmd.Flags().IntVar(&task, "task", 1, "predict the task with this index `N`, in each stage that has so many")
	return cmd
}

func (c *cli) predictShow(ctx context.Context, args applicationArgs, task int) error {
	if task < 1 {
		return usagef("--task: tasks count from 1")
	}
	request, err := c.loadRequest(ctx, args, application.Options{Results: resultsIn("")})
	if err != nil {
		return err
	}
	app := request.submission.Application
	predictions, err := callWithRetry(ctx, c, func(broker *client.Client) (api.Predictions, error) {
		return broker.Predict(ctx, api.PredictionRequest{Application: app, Task: task})
	})
	if err != nil {
		return err
	}
	return c.answer(predictions, display.Predictions(app.Name, predictions, c.now()))
}
