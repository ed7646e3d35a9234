package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/units"
)

// shownRuns is how many runs, and how many jobs, a prediction lists.
const shownRuns = 8

// Predict gives the runtime and memory that a task of each stage would need. It uses the same evidence as a quote.
func (e *Engine) Predict(ctx context.Context, account market.Account, request api.PredictionRequest) (answer api.Predictions, _ error) {
	s, err := newSubmission(account, api.Submission{Application: request.Application})
	if err != nil {
		return answer, err
	}
	stages, task, largest := s.AllStages(), cmp.Or(request.Task, 1), 0
	for _, stage := range stages {
		largest = max(largest, sweep.Len(stage.Sweep))
	}
	if task < 1 || task > largest {
		return answer, invalid(fmt.Errorf("there is no task %d; they go from 1 to %d", task, largest))
	}
	behind, err := e.loadEvidence(ctx, s)
	if err != nil {
		return answer, err
	}
	// The core knows the runs of applications that have not ended.
	snapshot, err := ask(ctx, e, func(c *core.Core, _ time.Time) (planning.Snapshot, error) { return c.Preview(s), nil })
	for _, stage := range snapshot.Stages {
		prediction := predictTask(stage, task)
		if prediction.Basis == api.BasisSimilar {
			jobs := behind[slices.IndexFunc(stages, func(named api.NamedStage) bool { return named.Name == stage.Name })]
			for _, job := range jobs[:min(len(jobs), shownRuns)] {
				prediction.Jobs = append(prediction.Jobs, job.SimilarJob)
			}
		}
		answer.Stages = append(answer.Stages, prediction)
	}
	return answer, err
}

// predictTask predicts one task of a stage. If the stage has no such task, it predicts the first.
func predictTask(stage planning.StageSnapshot, task int) api.Prediction {
	tasks, model := sweep.Len(stage.Stage.Sweep), predict.Fit(stage.Evidence)
	if task > tasks {
		task = 1
	}
	values := sweep.Values(stage.Stage.Sweep, task)
	times := model.Predict(values)
	p := api.Prediction{
		Stage: stage.Name, Task: task, Tasks: tasks, Basis: api.Basis(model.Basis()),
		Columns: append([]string{}, sweep.Columns(stage.Stage.Sweep)...), Values: append([]string{}, values...),
		Expected: nilIfZero(units.Seconds(times.Expected)), Upper: nilIfZero(units.Seconds(times.Upper)), Memory: nilIfZero(model.Memory(values)),
		Runs: []api.PastRun{}, Jobs: []api.SimilarJob{},
	}
	history := stage.Evidence.Past
	p.Changed = history.Len() == 0 && stage.Evidence.Earlier.Len() > 0
	if p.Changed {
		history = stage.Evidence.Earlier
	}
	runs := history.Nearest(values, history.Len())
	for _, run := range runs[:min(len(runs), shownRuns)] {
		p.Runs = append(p.Runs, api.PastRun{
			Values: append([]string{}, run.Parameters...), Cluster: run.Cluster,
			Runtime: units.Seconds(run.Runtime), Killed: run.Cut, Memory: nilIfZero(run.Memory),
		})
	}
	p.Speeds = speeds(model, runs)
	return p
}

// speeds lists the claimed and the learned speed of each cluster that the runs were on.
func speeds(model *predict.Model, runs []predict.Run) []api.ClusterSpeed {
	claims := map[string]float64{}
	for _, run := range runs {
		claims[run.Cluster] = cmp.Or(claims[run.Cluster], run.Speed)
	}
	list := []api.ClusterSpeed{}
	for _, cluster := range slices.Sorted(maps.Keys(claims)) {
		list = append(list, api.ClusterSpeed{Cluster: cluster, Claimed: claims[cluster], Learned: model.Speed(cluster, claims[cluster])})
	}
	return list
}

func nilIfZero[Amount ~int64](amount Amount) *Amount {
	if amount == 0 {
		return nil
	}
	return &amount
}
