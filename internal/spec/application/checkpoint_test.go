package application

import (
	"reflect"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

func TestAStageKeepsReplacesOrDropsTheCheckpoint(t *testing.T) {
	inProject(t)
	app := mustLoad(t, `
command: run
checkpoint: {files: [./state.ck, "run-{{index}}/"], signal: sigusr1, grace: 2m, every: 1h}
stages:
  - {name: keeps}
  - {name: replaces, checkpoint: {files: a.ck}}
  - {name: drops, checkpoint: false}
`)
	for i, want := range []*api.Checkpoint{
		{Files: []string{"state.ck", "run-{{index}}"}, Signal: "USR1", Grace: units.Seconds(2 * time.Minute), Every: units.Seconds(time.Hour)},
		{Files: []string{"a.ck"}},
		nil,
	} {
		if got := app.Stages[i].Checkpoint; !reflect.DeepEqual(got, want) {
			t.Errorf("stage %s has %+v", app.Stages[i].Name, got)
		}
	}
}

func TestABadCheckpointNamesTheCause(t *testing.T) {
	inProject(t)
	for text, want := range map[string]string{
		"state.ck":                  "like {files: [state.ck]",
		"true":                      "like {files: [state.ck]",
		"{signal: USR1}":            "it names no files",
		"{file: a}":                 `"files"`,
		"{files: ../a}":             "../a",
		`{files: "{{seed}}"}`:       "seed",
		"{files: a, signal: KILL}":  "not the name of a signal that can ask",
		"{files: a, signal: USR3}":  "did you mean USR1?",
		"{files: a, signal: 10}":    "choose from TERM",
		"{files: a, grace: 2h}":     "from 1s to 1h",
		"{files: a, every: 10ms}":   "too often",
		"{files: a, grace: quick!}": "quick!",
	} {
		_, err := load(t, "command: run\ncheckpoint: "+text)
		wantError(t, text, err, want)
	}
}
