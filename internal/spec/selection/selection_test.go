package selection_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/selection"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
)

func TestNamesOfTasks(t *testing.T) {
	plain, staged := selection.Stages{{Tasks: 20}}, selection.Stages{{"map", 10}, {"sum-up", 3}}
	for _, c := range []struct {
		stages      selection.Stages
		typed, want string
	}{
		{plain, "3", "3"},
		{plain, "9,3 7-8,8-12 10", "3,7-12"},
		{plain, "0", "count from 1"},
		{plain, "-3", "count from 1"},
		{plain, "map/3", "not the index"},
		{plain, "3,", "is empty"},
		{plain, "9-7", "write 7-9"},
		{plain, "1-21", "no task 21; its tasks go from 1 to 20"},
		{plain, "99999999999999999999", "not the index"},
		{staged, "sum-up", "sum-up/1-3"},
		{staged, "sum-up/", "sum-up/1-3"},
		{staged, "sum-up/2,map/3,7-9", "map/3,7-9,sum-up/2"},
		{staged, "map/3 7", "as in map/7"},
		{staged, "mop/3", `"map"`},
		{staged, "sum-up/4", "the stage sum-up has no task 4"},
	} {
		spans, err := c.stages.Parse(strings.Fields(c.typed)...)
		if got := c.stages.Format(spans); err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gives %q, %v; want %s", c.typed, got, err, c.want)
		}
	}
	if got := staged.Format([]selection.Span{{First: 10, Last: 12}}); got != "map/10,sum-up/1-2" {
		t.Errorf("a span over two stages is written %s", got)
	}
}

func TestConditionsOnParameters(t *testing.T) {
	stages := []api.NamedStage{
		{Stage: api.Stage{Sweep: api.Sweep{Product: []api.Axis{{Name: "Model", Values: []string{"a", "b=c"}}, {Name: "seed", Range: &api.Range{From: 5, Step: 2, Count: 3, Width: 2}}}}}},
		{Stage: api.Stage{Sweep: api.Sweep{Columns: []string{"seed"}, Rows: [][]string{{"7"}, {""}, {"7"}}}}},
	}
	for typed, want := range map[string]string{
		"seed=7":                "[[2 5] [1 3]]",
		"seed=":                 "[[] [2]]",
		"model=b=c":             "[[4 5 6] []]",
		"model=a seed=5 seed=9": "[[1 3] []]",
		"sead=7":                `"seed"`,
		"seed":                  "NAME=VALUE",
	} {
		where, err := selection.ParseWhere(stages, strings.Fields(typed)...)
		picked := make([][]int, len(stages))
		for i, stage := range stages {
			for index := 1; index <= sweep.Len(stage.Sweep); index++ {
				if where.In(stage.Sweep)(index) {
					picked[i] = append(picked[i], index)
				}
			}
		}
		if err == nil && fmt.Sprint(picked) != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s picks %v, %v; want %s", typed, picked, err, want)
		}
	}
}
