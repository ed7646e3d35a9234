package application

import (
	"slices"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/command"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
)

func TestAColumnNamedIndexIsRefusedOnlyWhereItIsAmbiguous(t *testing.T) {
	inProject(t)
	write(t, "p/sheet.csv", "[Header]\nDate,2026-01-05\n\n[Data]\nid,site,index\nA1,gut,ACGT\n", 0o644)
	app := mustLoad(t, "sweep: sheet.csv\ncommand: echo {{site}} {{param.index}}")
	template, err := command.Compile(app.Command, sweep.Columns(app.Sweep))
	if got := template.Expand(1, sweep.Values(app.Sweep, 1)); !slices.Equal(got, []string{"echo", "gut", "ACGT"}) || err != nil {
		t.Errorf("the command is %q, %v", got, err)
	}
	app = mustLoad(t, "sweep: sheet.csv\nscript: echo $PARAM_index")
	if got := command.Environment(sweep.Columns(app.Sweep), sweep.Values(app.Sweep, 1)); !slices.Contains(got, "PARAM_index=ACGT") {
		t.Errorf("the script has %q", got)
	}
	for _, keys := range []string{"command: echo {{index}}", "command: echo\nenv: {N: \"{{index}}\"}", "command: echo\noutputs: [\"{{index}}.txt\"]"} {
		_, err := load(t, "sweep: sheet.csv\n"+keys)
		wantError(t, keys, err, "could be the task's number or the parameter")
	}
}

func TestAListWithoutAHeaderNeverLosesItsFirstLine(t *testing.T) {
	inProject(t)
	write(t, "p/organs.txt", "liver\nlung\n", 0o644)
	for keys, want := range map[string]string{
		"command: echo {}":                          "{} would be passed as it is",
		"command: gzip out_{}.txt":                  "{} would be passed as it is",
		"command: echo {/.} {{index}}":              "{/.} would be passed as it is",
		"command: echo {{organ}}":                   `no column is named "organ"`,
		"script: echo $PARAM_organ":                 `no column is named "organ"`,
		"command: echo\nenv: {O: \"{{organ}}\"}":    `no column is named "organ"`,
		"command: echo\ninputs: [\"{{organ}}.fq\"]": `no column is named "organ"`,
	} {
		_, err := load(t, "sweep: organs.txt\n"+keys)
		wantError(t, keys, err, want)
	}
	_, err := FromCommand(api.Source{Command: []string{"echo", "{}"}, Sweep: "p/organs.txt"}, Options{})
	wantError(t, "a command line", err, "must name its columns")
}

func TestBracesAreTextOnlyWhereTheyCannotMeanAValue(t *testing.T) {
	inProject(t)
	for _, word := range []string{"{seed}", "$PARAM_seed"} {
		_, err := load(t, "sweep: {seed: 1..2}\ncommand: echo "+word)
		wantError(t, word, err, "write {{seed}}")
	}
	for _, text := range []string{
		"command: find . -exec cat {} +",
		"sweep: {seed: 1..2}\ncommand: echo {} {seed} {{seed}}",
		"stages: [{name: a, sweep: {n: 1..2}, command: echo}, {name: b, each: a, command: 'find . -exec cat {} +'}]",
	} {
		if _, err := load(t, text); err != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
}
