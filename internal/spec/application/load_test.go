package application

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/command"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/units"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, name, content string, mode fs.FileMode) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(name), 0o755))
	must(t, os.WriteFile(name, []byte(content), mode))
	must(t, os.Chmod(name, mode))
}

// inProject moves to a fresh folder, beside a folder p of files to use.
func inProject(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "p/sieve", "#!/bin/sh\n", 0o755)
	write(t, "p/fit.py", "", 0o644)
	write(t, "p/ranges.csv", "\ufeffRanges;\r\n FROM ;To\r\n1;0,5\r\n", 0o644)
	write(t, "p/data/a.txt", "abc", 0o640)
	write(t, "p/data/deep/b.txt", "abc", 0o644)
	write(t, "shared/tool", "#!/bin/sh\n", 0o755)
}

func load(t *testing.T, text string) (Loaded, error) {
	t.Helper()
	write(t, "p/app.yaml", text, 0o644)
	loaded, err := Load("p/app.yaml", time.Date(2027, 1, 13, 12, 0, 0, 0, time.UTC))
	if err == nil {
		must(t, Check(loaded.Application))
	}
	return loaded, err
}

func mustLoad(t *testing.T, text string) api.Application {
	t.Helper()
	loaded, err := load(t, text)
	must(t, err)
	return loaded.Application
}

func wantError(t *testing.T, input any, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%.100q: got the error %v, want one with %q", input, err, want)
	}
}

func TestLoadReadsEveryKey(t *testing.T) {
	inProject(t)
	got := mustLoad(t, `
name: primes
budget: 5
deadline: fri 09:00
optimize: Cost
command: ./sieve --seed {{seed}} "a b"
sweep: {seed: 1..100, alpha: [0.10, 0.5], mode: fast, text: ["1..2"]}
inputs: [sieve]
outputs: ["*.json", ./plots/]
estimate: 30s
walltime: 5m
retries: 1
max_failures: 10%
resources: {cores: 8, memory: 2G}
`)
	want := api.Application{
		Name: "primes", Budget: new(5 * units.Credit), Optimize: api.OptimizeCost,
		Deadline: units.Deadline{At: time.Date(2027, 1, 15, 9, 0, 0, 0, time.UTC)},
		Stage: api.Stage{
			Command: []string{"./sieve", "--seed", "{{seed}}", "a b"},
			Sweep: api.Sweep{Product: []api.Axis{
				{Name: "seed", Range: &api.Range{From: 1, Step: 1, Count: 100}},
				{Name: "alpha", Values: []string{"0.10", "0.5"}},
				{Name: "mode", Values: []string{"fast"}},
				{Name: "text", Values: []string{"1..2"}},
			}},
			Inputs:   []api.Input{{Path: "sieve", Mode: 0o755, Size: 10, Checksum: "a8076d3d28d21e02012b20eaf7dbf75409a6277134439025f282e368e3305abf"}},
			Outputs:  []string{"*.json", "plots"},
			Estimate: units.Seconds(30 * time.Second), Walltime: units.Seconds(5 * time.Minute),
			Retries: 1, MaxFailures: new(20),
			Resources: units.Resources{Cores: 8, Memory: 2 * units.GiB},
		},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func TestACommandAloneIsAnApplicationNamedAfterItsFile(t *testing.T) {
	inProject(t)
	got := mustLoad(t, `command: [echo, "a | b", 0.10, {{index}}]`)
	want := api.Application{Name: "app", Stage: api.Stage{Command: []string{"echo", "a | b", "0.10", "{{index}}"}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func TestNamesMatchHeadersWhateverTheirCaseAndPadding(t *testing.T) {
	inProject(t)
	app := mustLoad(t, "sweep: ranges.csv\ncommand: echo {{from}} {{ TO }}")
	template, err := command.Compile(app.Command, sweep.Columns(app.Sweep))
	if got := template.Expand(1, sweep.Values(app.Sweep, 1)); !slices.Equal(got, []string{"echo", "1", "0,5"}) || err != nil {
		t.Errorf("the command is %q, %v", got, err)
	}
	for _, source := range []string{"ranges.csv", `{FROM: 1, To: "0,5"}`} {
		app = mustLoad(t, "script: echo $PARAM_from $PARAM_TO\nsweep: "+source)
		got := command.Environment(sweep.Columns(app.Sweep), sweep.Values(app.Sweep, 1))
		if !slices.Contains(got, "PARAM_from=1") || !slices.Contains(got, "PARAM_TO=0,5") {
			t.Errorf("%s: the script has %q", source, got)
		}
	}
}

func TestNothingIsReplacedInAScript(t *testing.T) {
	inProject(t)
	loaded, err := load(t, "sweep: ranges.csv\nscript: |\n  echo {{from}} $PARAM_to | sort > out\n")
	must(t, err)
	if got := loaded.Application.Script; got != "echo {{from}} $PARAM_to | sort > out\n" {
		t.Errorf("the script is %q", got)
	}
	if notes := loaded.Notes; len(notes) != 2 || !strings.Contains(notes[0], "header is on line 2") || !strings.Contains(notes[1], "$PARAM_from") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestMaxFailuresIsACountOrAShareRoundedDown(t *testing.T) {
	inProject(t)
	for text, want := range map[string]int{"0": 0, "7": 7, "10%": 2, "1 %": 0, "12.5%": 3, "100%": 25} {
		if got := mustLoad(t, "max_failures: "+text+"\ncommand: echo\nsweep: {n: 1..25}").MaxFailures; *got != want {
			t.Errorf("%s: got %d, want %d", text, *got, want)
		}
	}
}

func TestABadKeyNamesLineCauseAndCure(t *testing.T) {
	inProject(t)
	for line, want := range map[string]string{
		"bugdet: 5":                       `unknown key "bugdet"; did you mean "budget"?`,
		"resources: {core: 2}":            `unknown key "core"; did you mean "cores"?`,
		`name: "a\e[2J"`:                  `name: "a\x1b[2J" has a character that cannot be printed`,
		"budget: -5":                      `budget: "-5" is negative`,
		"budget: 1,5":                     `budget: "1,5" is not a number of credits`,
		"budget:":                         "budget: there is no value",
		"deadline: 10":                    `deadline: "10" has no unit`,
		"deadline: 2026-01-15 09:00":      `deadline: "2026-01-15 09:00" is in the past`,
		"optimize: money":                 `optimize: "money" is not an objective; choose from "cost", "time", "balanced"`,
		"script: echo":                    "script: there is a command as well",
		"estimate: 30":                    `estimate: "30" has no unit`,
		"walltime: 0s":                    `walltime: "0s" is zero`,
		"retries: 1.9":                    `retries: "1.9" is not a whole number`,
		"retries: 101":                    "retries: 101 is out of range",
		"max_failures: 101%":              `max_failures: "101%" is neither`,
		"max_failures: 0.1":               `max_failures: "0.1" is neither`,
		"resources: {cores: 0}":           "cores: 0 is out of range",
		"resources: {memory: 2048}":       `memory: "2048" has no unit`,
		"sweep: range.csv":                `sweep: "range.csv" is not found; did you mean "ranges.csv"?`,
		"sweep: 1..5":                     "sweep: give the name of a CSV file, or named parameters",
		"sweep: [1, 2]":                   "sweep: give the name of a CSV file, or named parameters",
		"sweep: {n: []}":                  `n: parameter "n": it has no values`,
		"sweep: {n: [1..5]}":              "n: a range cannot be inside a list",
		"sweep: {n: 1, N: 2}":             `sweep: "n" and "N" name the same parameter`,
		"sweep: {n: 1..1000000000000}":    `n: with "1..1000000000000", the sweep has more than the limit of 10,000,000 tasks`,
		"sweep: {a: 1..9999, b: 1..9999}": "sweep: the sweep has more than the limit of 10,000,000 tasks",
		"outputs: [../x]":                 `outputs: "../x" is outside the task's folder`,
		"outputs: /etc/passwd":            `outputs: "/etc/passwd" is outside the task's folder`,
		"outputs: [stdout]":               `outputs: "stdout" is the name under which`,
		`outputs: ["a[1"]`:                `outputs: "a[1" is not a valid pattern`,
		`outputs: ["{a,b"]`:               `outputs: "{a,b" is not a valid pattern`,
		"inputs: [seive]":                 `inputs: "seive" is not found; did you mean "sieve"?`,
		`inputs: ["*.fasta"]`:             `inputs: "*.fasta" is not found`,
		`inputs: [""]`:                    "inputs: a name is empty",
	} {
		_, err := load(t, "command: echo\n"+line)
		wantError(t, line, err, "p/app.yaml:2: "+want)
	}
}

func TestABadProgramNamesLineCauseAndCure(t *testing.T) {
	inProject(t)
	for line, want := range map[string]string{
		"command: echo a | sort":                                `command: no shell runs a command, so "|" would not work; use script`,
		"command: echo a > b":                                   `command: no shell runs a command, so ">" would not work; use script`,
		"command: echo a && echo b":                             `command: no shell runs a command, so "&&" would not work; use script`,
		"command: echo {{sede}}":                                "command: {{sede}} is not a parameter; did you mean {{seed}}?",
		"command: []":                                           "command: there is nothing to run",
		`command: [""]`:                                         "command: its first word is empty",
		"script: echo $PARAM_sede":                              "script: $PARAM_sede is not set for the tasks; did you mean $PARAM_seed?",
		"command: ./sieve":                                      "command: tasks run in a fresh folder, where ./sieve will not be; list it in inputs",
		"command: python3 -u fit.py":                            "command: tasks run in a fresh folder, where fit.py will not be; list it in inputs",
		"command: ../shared/tool":                               "command: tasks run in a fresh folder, where ../shared/tool will not be; list it in inputs, and write ./tool",
		"command: sieve\ninputs: sieve":                         "command: sieve would be looked for in PATH, not among the inputs; write ./sieve",
		"command: ./fit.py\ninputs: fit.py":                     "command: ./fit.py is not executable; run chmod +x p/fit.py",
		"script: " + strings.Repeat("a", int(maxProgramSize)+1): "script: it is longer than the limit of 120 KiB",
	} {
		_, err := load(t, "sweep: {seed: 1}\n"+line)
		wantError(t, line, err, "p/app.yaml:2: "+want)
	}
}

func TestAFaultInTheTableNamesTheTable(t *testing.T) {
	inProject(t)
	write(t, "p/bad.csv", "a,b\n1,2\n3\n", 0o644)
	_, err := load(t, "command: echo {{a}}\nsweep: bad.csv")
	wantError(t, "bad.csv", err, "p/bad.csv:3: this row has 1 cell")
}

func TestBandwidthAndDisk(t *testing.T) {
	inProject(t)
	loaded, err := load(t, "command: echo\nresources: {mem_bandwidth: 1500MB/s, lc_threshold: 1.2, disk: 2G}")
	if want := (units.Resources{Bandwidth: 1500 * units.MBps, Disk: 2 * units.GiB}); err != nil || loaded.Application.Resources != want || loaded.Application.Threshold != 1.2 {
		t.Errorf("%+v, %v", loaded, err)
	}
	for line, want := range map[string]string{
		"mem_bandwidth: 1500": `p/app.yaml:3: mem_bandwidth: "1500" has no unit`,
		"lc_threshold: 0.8":   "p/app.yaml:3: lc_threshold: 0.8 is not from 1",
		"lc_threshold: 1.2":   "p/app.yaml:3: lc_threshold: it limits the slowdown",
	} {
		_, err := load(t, "command: echo\nresources:\n  "+line)
		wantError(t, line, err, want)
	}
}

func TestACommandLineBringsItsProgram(t *testing.T) {
	inProject(t)
	t.Chdir("p")
	for line, want := range map[string]struct{ name, command, inputs string }{
		"echo {{from}} |":     {"echo", "echo {{from}} |", ""},
		"./sieve {{to}}":      {"sieve", "./sieve {{to}}", "sieve"},
		"python3 -u fit.py":   {"python3", "python3 -u fit.py", "fit.py"},
		"../shared/tool once": {"tool", "./tool once", "tool"},
	} {
		loaded, err := FromCommand(api.Source{Command: strings.Fields(line), Sweep: "ranges.csv"}, Options{})
		must(t, err)
		app := loaded.Application
		if app.Name != want.name || strings.Join(app.Command, " ") != want.command || inputPaths(app) != want.inputs || sweep.Len(app.Sweep) != 1 {
			t.Errorf("%s: got %+v, want %+v", line, app, want)
		}
	}
}

func TestACommandLineIsWarnedOfAFileThatTasksWillNotSee(t *testing.T) {
	inProject(t)
	loaded, err := FromCommand(api.Source{Command: []string{"cat", "p/data/a.txt"}}, Options{})
	if len(loaded.Notes) != 1 || !strings.Contains(loaded.Notes[0], "p/data/a.txt will not be") || err != nil {
		t.Errorf("got %q, %v", loaded.Notes, err)
	}
}

func TestCommonSlipsGetTheirRemedy(t *testing.T) {
	inProject(t)
	for text, remedy := range map[string]string{
		"command: echo $PARAM_x\nsweep: {x: 1..2}":       "write {{x}}",
		"command: echo {x}\nsweep: {x: 1..2}":            "write {{x}}",
		"command: echo {{x}}\nsweep:\n  x: 1, 2, 3":      "put them in [ ]",
		"command: echo\ncores: 2":                        "resources: {cores: ...}",
		"sites: [{name: lyon, clusters: [{name: one}]}]": "--grid",
	} {
		if loaded, err := load(t, text); !strings.Contains(fmt.Sprint(loaded.Notes, err), remedy) {
			t.Errorf("%q gives %v and %v, without %q", text, loaded.Notes, err, remedy)
		}
	}
}
