package ga_test

import (
	"math"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/ga"
)

func TestBadInputNamesTheCause(t *testing.T) {
	type input struct {
		ga.Problem
		ga.Goal
		ga.Options
	}
	for want, spoil := range map[string]func(*input){
		"kind 0: it has -1 tasks":            func(in *input) { in.Kinds[0].Tasks = -1 },
		"kind 0: it has 0 times for 1 pools": func(in *input) { in.Kinds[0].Times = nil },
		"its time on pool 0 is NaN":          func(in *input) { in.Kinds[0].Times[0] = math.NaN() },
		"no slot can run its 3 tasks":        func(in *input) { in.Pools[0].Slots = nil },
		"pool 0: the price is -1":            func(in *input) { in.Pools[0].Price = -1 },
		"group 0 has -2 slots":               func(in *input) { in.Pools[0].Slots[0].Count = -2 },
		"group 0 is ready at +Inf":           func(in *input) { in.Pools[0].Slots[0].Ready = never },
		"give +Inf for no limit":             func(in *input) { in.Budget = math.NaN() },
		`unknown objective "speed"`:          func(in *input) { in.Objective = "speed" },
		`unknown algorithm "best"`:           func(in *input) { in.Algorithm = "best" },
		"the effort is -1":                   func(in *input) { in.Effort = -1 },
	} {
		in := input{Goal: unlimited(ga.Cost)}
		in.Kinds = []ga.Kind{{Tasks: 3, Times: []float64{1}}}
		in.Pools = []ga.Pool{{Slots: []ga.Slots{{Count: 2}}}}
		spoil(&in)
		if _, err := ga.Solve(in.Problem, in.Goal, in.Options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}

func TestNoTasksNeedNoTimeAndNoMoney(t *testing.T) {
	if plan, _ := solve(t, ga.Problem{}, ga.Goal{}, ga.Options{}); !plan.Feasible {
		t.Errorf("got %+v", plan)
	}
}
