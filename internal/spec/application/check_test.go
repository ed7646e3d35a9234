package application

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

func TestCheckRefusesAnApplicationThatCameFromNoFile(t *testing.T) {
	for want, spoil := range map[string]func(*api.Application){
		"name: ":                  func(a *api.Application) { a.Name = strings.Repeat("a", maxNameLength+1) },
		"budget: ":                func(a *api.Application) { a.Budget = new(-units.Credit) },
		"deadline: it is both":    func(a *api.Application) { a.Deadline = units.Deadline{At: time.Unix(1, 0), After: 1} },
		"deadline: the year 9999": func(a *api.Application) { a.Deadline.At = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC) },
		"command: it has a NUL":   func(a *api.Application) { a.Command = []string{"a\x00"} },
		"limit of 1000 {{names}}": func(a *api.Application) { a.Command = slices.Repeat([]string{"{{a}}"}, maxNames+1) },
		"script: it is empty":     func(a *api.Application) { a.Command, a.Script = nil, " " },
		"sweep: ":                 func(a *api.Application) { a.Sweep.Columns = []string{"a"} },
		"limit of 1000 patterns":  func(a *api.Application) { a.Outputs = make([]string, maxOutputs+1) },
		"estimate: ":              func(a *api.Application) { a.Estimate = -1 },
		"retries: ":               func(a *api.Application) { a.Retries = -1 },
		"max_failures: ":          func(a *api.Application) { a.MaxFailures = new(-1) },
		"resources.memory: ":      func(a *api.Application) { a.Resources.Memory = -1 },
	} {
		app := api.Application{Stage: api.Stage{Command: []string{"true"}}}
		must(t, Check(app))
		spoil(&app)
		wantError(t, want, Check(app), want)
	}
}

func TestCheckKeepsInputsInsideTheTasksFolderAndItsLimits(t *testing.T) {
	sum := strings.Repeat("a", 64)
	file := func(path string, size units.Bytes) api.Input { return api.Input{Path: path, Size: size, Checksum: sum} }
	for want, inputs := range map[string][]api.Input{
		`"a/../../b" is outside`:     {file("a/../../b", 0)},
		`"/b" is outside`:            {file("/b", 0)},
		"is not a path inside":       {file("a//b", 0)},
		"or 255 for each part":       {file(strings.Repeat("a", 256), 0)},
		"is there twice":             {file("a", 0), file("a", 0)},
		"both a file and the folder": {file("a/b", 0), file("a", 0)},
		"negative size":              {file("a", -1)},
		"but not its size":           {file("a", 1), file("b", 2)},
		"limit of 64 GiB":            {file("a", 40*units.GiB), file("b", 40*units.GiB)},
		"limit of 100,000 files":     make([]api.Input, maxInputs+1),
		"needs a checksum":           {{Path: "a", Checksum: "../a"}},
		"only plain files":           {{Path: "a", Checksum: sum, Mode: fs.ModeSetuid | 0o755}},
		"is a folder":                {{Path: "a", Checksum: sum, Mode: fs.ModeDir}},
	} {
		wantError(t, want, Check(api.Application{Stage: api.Stage{Command: []string{"true"}, Inputs: inputs}}), want)
	}
}
