package identity

import (
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

func example() api.Stage {
	return api.Stage{
		Command: []string{"./run", "{{a}}"}, Sweep: api.Sweep{Columns: []string{"a", "b"}, Rows: [][]string{{"1", "23"}}},
		Inputs: []api.Input{{Path: "run", Mode: 0o755, Checksum: "c"}}, Env: map[string]string{"A": "1"},
	}
}

func TestEachPartChangesTheIdentityAndItsOwnHashOnly(t *testing.T) {
	before := OfStage(example()).Task(1)
	for i, change := range []struct {
		part Part
		edit func(*api.Stage)
	}{
		{Parameters, func(s *api.Stage) { s.Sweep.Rows[0] = []string{"12", "3"} }},
		{Parameters, func(s *api.Stage) { s.Sweep.Columns[1] = "c" }},
		{Program, func(s *api.Stage) { s.Command = []string{"./run {{a}}"} }},
		{Inputs, func(s *api.Stage) { s.Inputs[0].Checksum = "d" }},
		{Inputs, func(s *api.Stage) { s.Inputs[0].Path = "ran" }},
		{Inputs, func(s *api.Stage) { s.Inputs[0].Mode = 0o644 }},
		{Inputs, func(s *api.Stage) { s.TaskInputs = [][]api.Input{{{Path: "own"}}} }},
		{Env, func(s *api.Stage) { s.Env["A"] = "2" }},
		{Setup, func(s *api.Stage) { s.Setup = map[string]string{api.AnySite: "module load x"} }},
		{Outputs, func(s *api.Stage) { s.Outputs = []string{} }},
	} {
		stage := example()
		change.edit(&stage)
		after := OfStage(stage).Task(1)
		for part := range partCount {
			if changed := part.Of(before) != part.Of(after); changed != (part == change.part) || before[:2*wholeSize] == after[:2*wholeSize] {
				t.Errorf("change %d, part %d: %s became %s", i, part, before, after)
			}
		}
	}
}

// Folders store identities, so this one must stay as it is.
func TestAnIdentityIgnoresOrderAndResources(t *testing.T) {
	const stored = "602916afec0d5ba49b5be7c274172a894fd5aff3f20e3df508129a3bc73d00000000"
	stage := example()
	stage.Sweep = api.Sweep{Product: []api.Axis{{Name: "b", Values: []string{"9", "23"}}, {Name: "a", Range: &api.Range{From: 1, Step: 1, Count: 1}}}}
	stage.Inputs[0].Mode, stage.Resources.Cores, stage.Retries, stage.Sites, stage.Setup = 0o700, 4, 2, []string{"lyon"}, map[string]string{}
	if first, second := OfStage(example()).Task(1), OfStage(stage).Task(2); first != stored || second != stored {
		t.Errorf("got %s and %s", first, second)
	}
}
