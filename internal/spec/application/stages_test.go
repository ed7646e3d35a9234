package application

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/units"
)

func TestStagesTakeTheTopLevelAsTheirDefaults(t *testing.T) {
	inProject(t)
	loaded, err := load(t, `
name: whole
command: ./sieve {{n}}
inputs: [sieve]
sweep: {n: 1..20}
max_failures: 10%
resources: {cores: 2, memory: 1G}
stages:
  - {name: reduce, after: map, script: cat inputs/map/*/stdout, sweep: {}, inputs: [data/a.txt], resources: {memory: 4G}}
  - {name: map}
  - {name: wide, ranks: 2..8}
`)
	must(t, err)
	app := loaded.Application
	reduce, mapped, wide := app.Stages[0], app.Stages[1], app.Stages[2]
	for what, pair := range map[string][2]any{
		"the top level":   {app.Stage, api.Stage{}},
		"names":           {[]string{app.Name, reduce.Name, mapped.Name}, []string{"whole", "reduce", "map"}},
		"after":           {reduce.After, []string{"map"}},
		"commands":        {[]int{len(reduce.Command), len(mapped.Command)}, []int{0, 2}},
		"tasks":           {[]int{sweep.Len(reduce.Sweep), sweep.Len(mapped.Sweep)}, []int{1, 20}},
		"max_failures":    {[]int{*reduce.MaxFailures, *mapped.MaxFailures}, []int{0, 2}},
		"inputs":          {[]string{reduce.Inputs[0].Path, mapped.Inputs[0].Path}, []string{"data/a.txt", "sieve"}},
		"sources":         {len(loaded.Sources), 2},
		"resources":       {reduce.Resources, units.Resources{Cores: 2, Memory: 4 * units.GiB}},
		"cores and ranks": {[]int{wide.Resources.Cores, wide.Spread.MaxRanks}, []int{0, 8}},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("%s: got %v, want %v", what, pair[0], pair[1])
		}
	}
}

func TestAllowFailedMovesFromAFirstStageToThoseThatWaitForIt(t *testing.T) {
	inProject(t)
	loaded, err := load(t, `
command: echo
stages:
  - {name: a, allow_failed: true}
  - {name: b}
  - {name: c, after: [a]}
  - {name: d, after: [b], allow_failed: true}
  - {name: e, after: [d]}
  - {name: f, after: [b, a]}
`)
	must(t, err)
	var allowing []string
	for _, stage := range loaded.Application.Stages {
		if stage.AllowFailed {
			allowing = append(allowing, stage.Name)
		}
	}
	if !slices.Equal(allowing, []string{"c", "d", "f"}) || len(loaded.Notes) != 1 || !strings.Contains(loaded.Notes[0], "f will start even if tasks of b fail") {
		t.Errorf("got %q, with the notes %q", allowing, loaded.Notes)
	}
}

func TestABadStageNamesLineCauseAndCure(t *testing.T) {
	inProject(t)
	write(t, "p/inputs/a/1/x", "", 0o644)
	for line, want := range map[string]string{
		"{name: b, after: b}":                             "after: the stages wait for each other in a cycle: b -> b;",
		"{name: b, after: [a, c]}\n- {name: c, after: b}": "after: the stages wait for each other in a cycle: b -> c -> b;",
		"{name: sort, after: [srot]}":                     `after: there is no stage "srot"; did you mean "sort"?`,
		"{name: b, after: [a, a]}":                        `after: "a" is there twice`,
		`{name: b, after: "a, b"}`:                        `after: "a, b" is not one stage`,
		"{name: A}":                                       `name: stage number 1 is named "a" too`,
		"{name: ../b}":                                    `name: "../b" cannot be a name`,
		"{after: a}":                                      `stages: "name" is missing`,
		"b":                                               "stages: expected keys and values",
		"{name: b, aftre: a}":                             `unknown key "aftre"; did you mean "after"?`,
		"{name: b, budget: 1}":                            "budget: it is for the whole application",
		"{name: b, sweep: {n: 1..10000000}}":              "sweep: the stages together have more than the limit",
		"{name: b, after: a, inputs: inputs}":             `inputs: "inputs/a/1/x" is in the way of inputs/a`,
		"{name: b, command: echo, script: echo}":          "script: there is a command as well; keep one of the two (in the stage \"b\")",
	} {
		_, err := load(t, "command: echo\nstages:\n- name: a\n- "+line)
		wantError(t, line, err, "p/app.yaml:4: "+want)
	}
	for text, want := range map[string]string{
		"stages: []":         "stages: expected a list",
		"stages: {a: {}}":    "stages: expected a list",
		"after: a":           "after: it belongs to one stage",
		"allow_failed: true": "allow_failed: it is for stages",
		"stages: [" + strings.Repeat("{name: a},", maxStages+1) + "]": "stages: there are more than the limit of 200 stages",
	} {
		_, err := load(t, "command: echo\n"+text)
		wantError(t, text, err, "p/app.yaml:2: "+want)
	}
}

func TestCheckRefusesStagesThatCameFromNoFile(t *testing.T) {
	for want, spoil := range map[string]func(*api.Application){
		"stages: there is work outside": func(a *api.Application) { a.Retries = 1 },
		"cycle: s0 -> s199 -> s0":       func(a *api.Application) { a.Stages[0].After = []string{"s199"} },
		"stages: number 3: name: ":      func(a *api.Application) { a.Stages[2].Name = "" },
		"stages: s0: allow_failed: ":    func(a *api.Application) { a.Stages[0].AllowFailed = true },
		"stages: s1: command: ":         func(a *api.Application) { a.Stages[1].Command = nil },
		"stages: s1: resources.ranks: ": func(a *api.Application) { a.Stages[1].Spread.MaxRanks = 4 },
		"limit of 200 stages":           func(a *api.Application) { a.Stages = append(a.Stages, api.NamedStage{}) },
		"not_before: it is not before":  func(a *api.Application) { a.NotBefore.After, a.Deadline.After = 2, 1 },
	} {
		var app api.Application
		var earlier []string
		for i := range maxStages { // Each waits for all before it, so there are 2^198 paths.
			app.Stages = append(app.Stages, api.NamedStage{Name: fmt.Sprint("s", i), After: slices.Clip(earlier), Stage: api.Stage{Command: []string{"true"}}})
			earlier = append(earlier, app.Stages[i].Name)
		}
		must(t, Check(app))
		spoil(&app)
		wantError(t, want, Check(app), want)
	}
}

func TestNotBeforeIsWrittenAsADeadlineIs(t *testing.T) {
	inProject(t)
	for text, want := range map[string]units.Deadline{
		"2h":               {After: units.Seconds(2 * time.Hour)},
		"tomorrow 09:00":   {At: time.Date(2027, 1, 14, 9, 0, 0, 0, time.UTC)},
		"today 09:00":      {},
		"2020-01-01 09:00": {},
	} {
		if got := mustLoad(t, "command: echo\nnot_before: "+text).NotBefore; got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
	_, err := load(t, "command: echo\nnot_before: fri 09:00\ndeadline: 1d")
	wantError(t, "a late start", err, "p/app.yaml:2: not_before: it is not before the deadline")
}

func TestAnotherDeadlineRescuesAFileWhoseOwnHasPassed(t *testing.T) {
	inProject(t)
	write(t, "app.yaml", "command: echo\ndeadline: 2020-01-01 09:00", 0o644)
	hour := units.Deadline{After: units.Seconds(time.Hour)}
	if loaded, err := LoadWith("app.yaml", time.Now(), Options{Deadline: hour}); err != nil || loaded.Application.Deadline != hour {
		t.Errorf("got %v, %v", loaded.Application.Deadline, err)
	}
}
