package application

import (
	"reflect"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestCompareNamesWhatARetryWouldMiss(t *testing.T) {
	stored := func() api.Application {
		return api.Application{Stage: api.Stage{
			Script: "sh job", Inputs: []api.Input{{Path: "job", Checksum: "1"}}, TaskInputs: [][]api.Input{{{Path: "own", Checksum: "2"}}},
			Container: api.Container{Image: "a.sif", Checksum: "3"},
		}}
	}
	named := func(names ...string) api.Changes { return api.Changes{Inputs: names, InputCount: len(names)} }
	for name, c := range map[string]struct {
		change func(*api.Stage)
		want   api.Changes
	}{
		"only the estimate":     {func(s *api.Stage) { s.Estimate = 5 }, named()},
		"an image from a flag":  {func(s *api.Stage) { s.Container = api.Container{} }, named()},
		"an edit":               {func(s *api.Stage) { s.Inputs[0].Checksum = "4" }, named("job")},
		"a mode":                {func(s *api.Stage) { s.Inputs[0].Mode = 0o755 }, named("job")},
		"a new name":            {func(s *api.Stage) { s.Inputs[0].Path = "new" }, named("job", "new")},
		"a task's own input":    {func(s *api.Stage) { s.TaskInputs[0][0].Checksum = "4" }, named("own")},
		"the image":             {func(s *api.Stage) { s.Container.Checksum = "4" }, named("a.sif")},
		"the script in the app": {func(s *api.Stage) { s.Script = "bash job" }, api.Changes{Key: "script"}},
		"many": {func(s *api.Stage) {
			for _, letter := range "gfedcba" {
				s.Inputs = append(s.Inputs, api.Input{Path: string(letter)})
			}
		}, api.Changes{Inputs: []string{"a", "b", "c", "d", "e"}, InputCount: 7}},
	} {
		fresh := stored()
		c.change(&fresh.Stage)
		if got := Compare(stored(), fresh); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
