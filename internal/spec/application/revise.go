package application

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
)

// Revise gives an application as a retry is to run it. The memory and the walltime go to the stages at these places.
func Revise(app api.Application, revision api.Revision, places []int) (api.Application, error) {
	stages := slices.Clone(app.AllStages())
	for _, i := range places {
		stages[i].Resources.Memory = cmp.Or(revision.Memory, stages[i].Resources.Memory)
		stages[i].Walltime = cmp.Or(revision.Walltime, stages[i].Walltime)
	}
	if revision.Refreshed != nil {
		if err := refresh(stages, revision.Refreshed.AllStages()); err != nil {
			return app, err
		}
	}
	if len(app.Stages) == 0 {
		app.Stage = stages[0].Stage
	} else {
		app.Stages = stages
	}
	return app, Check(app)
}

// SameInputs reports whether two revisions of an application give every task the same inputs.
func SameInputs(a, b api.Application) bool {
	return slices.EqualFunc(a.AllStages(), b.AllStages(), func(a, b api.NamedStage) bool {
		return a.Container == b.Container && slices.Equal(a.Inputs, b.Inputs) && slices.EqualFunc(a.TaskInputs, b.TaskInputs, slices.Equal)
	})
}

// refresh replaces the inputs of stages with those of fresh. It refuses any other change, because the finished
// tasks would no longer match the rest.
func refresh(stages, fresh []api.NamedStage) error {
	const advice = "and only inputs can be refreshed; undo that, or run the application anew"
	if !slices.EqualFunc(stages, fresh, func(a, b api.NamedStage) bool { return a.Name == b.Name }) {
		return errors.New("the stages have changed, " + advice)
	}
	for i := range stages {
		old, now := &stages[i], fresh[i]
		for _, key := range []struct {
			name string
			same bool
		}{
			{"command", slices.Equal(old.Command, now.Command)}, {"script", old.Script == now.Script},
			{"sweep", sweep.Equal(old.Sweep, now.Sweep)}, {"outputs", reflect.DeepEqual(old.Outputs, now.Outputs)},
			{"env", maps.Equal(old.Env, now.Env)}, {"setup", maps.Equal(old.Setup, now.Setup)},
		} {
			if !key.same {
				return fmt.Errorf("%q has changed, %s", key.name, advice)
			}
		}
		// The file says nothing of a --here or a --container that came with it.
		if !old.InPlace() {
			old.Inputs, old.TaskInputs = now.Inputs, now.TaskInputs
		}
		old.Container = cmp.Or(now.Container, old.Container)
	}
	return nil
}
