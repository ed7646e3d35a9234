package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/internal/present/wording"
	"github.com/gridbroker/gridbroker/testbed/accuracy"
	"github.com/gridbroker/gridbroker/testbed/workload"
)

func (c *cli) predictEvalCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "eval TRACE",
		Short: "Score the predictor on a log of jobs, beside the users' own requests",
		Long: `Score the predictor on a log of jobs, beside the users' own requests.

Each job is predicted at its submit time, from what had happened by then.
TRACE is in the Standard Workload Format, or the output of sacct --parsable2 or
oarstat -J; plain or gzip.`,
		Example: "  gridbroker predict eval kth.swf.gz",
		Args:    takes("TRACE"),
		RunE:    c.action(func(ctx context.Context, args []string) error { return c.predictEval(ctx, args[0]) }),
	}
}

type evaluationDocument struct {
	Jobs       int                      `json:"jobs"`
	LeftOut    map[string]int           `json:"left_out"`
	Predictors map[string]scoreDocument `json:"predictors"`
}

// scoreDocument has nulls when there was no job to score.
type scoreDocument struct {
	MAE      *float64 `json:"mae"`
	Accuracy *float64 `json:"accuracy"`
	Coverage *float64 `json:"coverage_90"`
}

func (c *cli) predictEval(ctx context.Context, path string) error {
	var leftOut map[string]int
	jobs, err := readInput(ctx, func() (jobs []workload.LoggedJob, err error) {
		jobs, leftOut, err = workload.LoadLogged(path)
		return jobs, err
	})
	if err != nil {
		return err
	}
	scores, err := unlessInterrupted(ctx, func() (accuracy.Scores, error) { return accuracy.Evaluate(jobs), nil })
	if err != nil {
		return err
	}
	document := evaluationDocument{len(jobs), leftOut, map[string]scoreDocument{}}
	rows := [][]string{{"Predictor", "Mean error", "Accuracy", "Within its bound"}}
	for _, p := range []struct {
		key, label string
		accuracy.Score
	}{{"instances", "instances", scores.Instances}, {"last_two", "mean of the last two", scores.LastTwo}, {"user", "user's request", scores.User}} {
		document.Predictors[p.key] = (scoreDocument{})
		if len(jobs) > 0 {
			document.Predictors[p.key] = scoreDocument{&p.MAE, &p.Accuracy, &p.Coverage}
		}
		rows = append(rows, []string{p.label, fmt.Sprintf("%.0f s", p.MAE), fmt.Sprintf("%.3f", p.Accuracy), fmt.Sprintf("%.1f%%", 100*p.Coverage)})
	}
	var text string
	for _, reason := range slices.Sorted(maps.Keys(leftOut)) {
		text += fmt.Sprintf("Left out %s: %s\n", wording.Count(leftOut[reason], "job"), reason)
	}
	if len(jobs) == 0 {
		return c.answer(document, text+"No job has a runtime, a request and a wait, so there is nothing to score.\n")
	}
	return c.answer(document, fmt.Sprintf("Predicted %s\n%s\n%s", wording.Count(len(jobs), "job"), text, columns(rows)))
}
