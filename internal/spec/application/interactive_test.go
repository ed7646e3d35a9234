package application

import (
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestAnInteractiveApplicationIsOneTaskWithNoCommand(t *testing.T) {
	for want, change := range map[string]func(*api.Application){
		"no command":        func(app *api.Application) { app.Script = "true" },
		"no sweep":          func(app *api.Application) { app.Retries = 1 },
		"no estimate":       func(app *api.Application) { app.Estimate = 1 },
		"no range of ranks": func(app *api.Application) { app.Spread.MaxRanks = 2 },
		"not for a stage": func(app *api.Application) {
			app.Stages, app.Stage = []api.NamedStage{{Name: "a", Stage: app.Stage}}, api.Stage{}
		},
	} {
		app := api.Application{Name: "shell", Stage: api.Stage{Interactive: true}}
		if err := Check(app); err != nil {
			t.Fatal(err)
		}
		change(&app)
		if err := Check(app); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBadRequestsForSessionsAreRefused(t *testing.T) {
	for want, request := range map[string]api.SessionRequest{
		"one of the two": {},
		"below zero":     {Output: &api.OutputRequest{After: api.Offsets{Stderr: -1}}},
		"check TERM":     {Shell: &api.ShellRequest{Terminal: &api.Terminal{Type: "x\x00"}}},
		"is empty":       {Shell: &api.ShellRequest{Command: []string{""}}},
		"NUL":            {Shell: &api.ShellRequest{Command: []string{"ls", "\x00"}}},
	} {
		if err := CheckSession(request); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
