package application

import (
	"slices"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

func reusing(batches ...api.ReusedBatch) *api.Application {
	two := api.Sweep{Product: []api.Axis{{Name: "n", Values: []string{"1", "2"}}}}
	return &api.Application{Reused: batches, Stages: []api.NamedStage{
		{Name: "a", Stage: api.Stage{Sweep: two, Inputs: []api.Input{{Path: "tool"}}, TaskInputs: [][]api.Input{{{Path: "1"}}, {{Path: "2"}}}}},
		{Name: "b", Each: "a", Stage: api.Stage{Sweep: two}},
		{Name: "c", After: []string{"a"}},
	}}
}

func span(stage string, first, last int) api.ReusedBatch {
	return api.ReusedBatch{Stage: stage, Tasks: [][2]int{{first, last}}}
}

func TestReusedTasksMustExistAndReadOnlyReusedOnes(t *testing.T) {
	for _, wrong := range [][]api.ReusedBatch{
		{{Stage: "a"}}, {span("a", 0, 1)}, {span("a", 1, 3)}, {span("a", 2, 1)}, {span("d", 1, 1)}, {span("a", 1, 2), span("a", 2, 2)},
		{span("a", 1, 1), span("b", 2, 2)}, {span("a", 1, 1), span("c", 1, 1)},
	} {
		if CheckReused(reusing(wrong...)) == nil {
			t.Errorf("%v is accepted", wrong)
		}
	}
	app := reusing(span("a", 1, 1), span("b", 1, 1))
	needed := slices.Collect(NeededInputs(app))
	if err := CheckReused(app); err != nil || !slices.Equal(needed, []api.Input{{Path: "tool"}, {Path: "2"}}) {
		t.Errorf("got %v, and it needs %v", err, needed)
	}
}
