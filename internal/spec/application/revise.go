package application

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
)

// Revise gives an application as a retry is to run it. The memory and the walltime go to the stages at these places.
func Revise(app api.Application, revision api.Revision, places []int) (api.Application, error) {
	stages := slices.Clone(app.AllStages())
	for _, i := range places {
		stages[i].Resources.Memory = cmp.Or(revision.Memory, stages[i].Resources.Memory)
		stages[i].Walltime = cmp.Or(revision.Walltime, stages[i].Walltime)
	}
	if revision.Refreshed != nil {
		// With any other change, the finished tasks would no longer match the rest.
		fresh := revision.Refreshed.AllStages()
		if key := changedKey(stages, fresh); key != "" {
			return app, fmt.Errorf("%q has changed, and only inputs can be refreshed; undo that, or run the application anew", key)
		}
		stages = withInputsOf(stages, fresh)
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

// withInputsOf gives stages with the inputs of fresh, in which no other key has changed.
func withInputsOf(stages, fresh []api.NamedStage) []api.NamedStage {
	stages = slices.Clone(stages)
	for i := range stages {
		old, now := &stages[i], fresh[i]
		// The file says nothing of a --here or a --container that came with it.
		if !old.InPlace() {
			old.Inputs, old.TaskInputs = now.Inputs, now.TaskInputs
		}
		old.Container = cmp.Or(now.Container, old.Container)
	}
	return stages
}
