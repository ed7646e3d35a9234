package application

import (
	"maps"
	"reflect"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
)

// mostNamedChanges is how many changed inputs are named.
const mostNamedChanges = 5

// Compare tells how an application that was read again differs from the one that is stored.
func Compare(stored, fresh api.Application) api.Changes {
	old, now := stored.AllStages(), fresh.AllStages()
	if key := changedKey(old, now); key != "" {
		return api.Changes{Key: key}
	}
	changed := map[string]bool{}
	for i, refreshed := range withInputsOf(old, now) {
		before, after := inputSet(old[i].Stage), inputSet(refreshed.Stage)
		for _, pair := range [][2]map[api.Input]bool{{before, after}, {after, before}} {
			for input := range pair[0] {
				if !pair[1][input] {
					changed[input.Path] = true
				}
			}
		}
		if refreshed.Container != old[i].Container {
			changed[refreshed.Container.Image] = true
		}
	}
	names := slices.Sorted(maps.Keys(changed))
	return api.Changes{Inputs: names[:min(len(names), mostNamedChanges)], InputCount: len(names)}
}

// inputSet has the inputs of all a stage's tasks.
func inputSet(stage api.Stage) map[api.Input]bool {
	set := map[api.Input]bool{}
	for _, inputs := range append([][]api.Input{stage.Inputs}, stage.TaskInputs...) {
		for _, input := range inputs {
			set[input] = true
		}
	}
	return set
}

// changedKey names the first key, other than the inputs, that makes the tasks do something else. It is empty if there is none.
func changedKey(stages, fresh []api.NamedStage) string {
	if !slices.EqualFunc(stages, fresh, func(a, b api.NamedStage) bool { return a.Name == b.Name }) {
		return "stages"
	}
	for i, old := range stages {
		now := fresh[i]
		for _, key := range []struct {
			name string
			same bool
		}{
			{"command", slices.Equal(old.Command, now.Command)}, {"script", old.Script == now.Script},
			{"sweep", sweep.Equal(old.Sweep, now.Sweep)}, {"outputs", reflect.DeepEqual(old.Outputs, now.Outputs)},
			{"env", maps.Equal(old.Env, now.Env)}, {"setup", maps.Equal(old.Setup, now.Setup)},
		} {
			if !key.same {
				return key.name
			}
		}
	}
	return ""
}
