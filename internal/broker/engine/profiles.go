package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/predict/hybrid"
)

// PutProfile stores a model of the program that a stage runs.
func (e *Engine) PutProfile(ctx context.Context, account market.Account, request api.Profile) (api.ProfileUse, error) {
	s, err := newSubmission(account, api.Submission{Application: request.Application})
	if err != nil {
		return api.ProfileUse{}, err
	}
	stages := s.AllStages()
	at, err := stageNamed(stages, request.Stage)
	if err != nil {
		return api.ProfileUse{}, invalid(err)
	}
	model, err := readModel(request.Model, stages[at].Sweep)
	if err != nil {
		return api.ProfileUse{}, invalid(err)
	}
	if err := e.claimRecords(ctx, account, model); err != nil {
		return api.ProfileUse{}, err
	}
	return api.ProfileUse{Stage: stages[at].Name, Parameters: model.Inputs()}, e.Store.PutProfile(ctx, account, s.Programs[at], model)
}

func stageNamed(stages []api.NamedStage, name string) (int, error) {
	var names []string
	for i, stage := range stages {
		if stage.Name == name || name == "" && len(stages) == 1 {
			return i, nil
		}
		names = append(names, stage.Name)
	}
	if names[0] == "" {
		return 0, fmt.Errorf("there is no stage %.64q, as the application has no stages", name)
	}
	return 0, fmt.Errorf("name the stage that runs the program: one of %q", names)
}

// readModel decodes a model, and checks that each of its inputs is a parameter of the sweep.
func readModel(text json.RawMessage, tasks api.Sweep) (*hybrid.Model, error) {
	if len(text) == 0 || string(text) == "null" {
		return nil, errors.New("the profile has no model")
	}
	var model hybrid.Model
	if err := json.Unmarshal(text, &model); err != nil {
		return nil, err
	}
	columns := sweep.Columns(tasks)
	for _, input := range model.Inputs() {
		if !slices.Contains(columns, input) {
			return nil, fmt.Errorf("the model's input %.64q is not a parameter of the sweep, which has %.64q; give them the same names", input, columns)
		}
	}
	return &model, nil
}

// profile gives a program's stored model as a function of a task's values, or nil.
func (e *Engine) profile(ctx context.Context, program core.Program, tasks api.Sweep) (predict.Profile, error) {
	model, err := e.Store.Profile(ctx, program)
	if model == nil {
		return nil, err
	}
	columns := sweep.Columns(tasks)
	return func(parameters []string) (time.Duration, bool) {
		values := make(map[string]string, len(columns))
		for i := range min(len(columns), len(parameters)) {
			values[columns[i]] = parameters[i]
		}
		return model.Predict(values)
	}, nil
}
