package application

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
)

// valuesAndInputs gives each task's values, and then its own files.
func valuesAndInputs(stage api.Stage) string {
	var tasks []string
	for i := range sweep.Len(stage.Sweep) {
		var paths []string
		for j := 0; i < len(stage.TaskInputs) && j < len(stage.TaskInputs[i]); j++ {
			paths = append(paths, stage.TaskInputs[i][j].Path)
		}
		tasks = append(tasks, fmt.Sprint(strings.Join(sweep.Values(stage.Sweep, i+1), ","), paths))
	}
	return strings.Join(tasks, " ")
}

func TestASweepOverFilesGivesEachTaskItsOwn(t *testing.T) {
	inProject(t)
	for _, name := range []string{"p/-n.fq", "p/[a]*.fq", "p/a.fq", "p/{{f}} $x.fq", "p/a.fq.idx", "p/folder.fq/x", "runs/s1/r.fq", "runs/s2/r.fq"} {
		write(t, name, name, 0o644)
	}
	for keys, want := range map[string]string{
		`sweep: {f: {files: "*.fq"}}`:                         "./-n.fq[-n.fq] [a]*.fq[[a]*.fq] a.fq[a.fq] {{f}} $x.fq[{{f}} $x.fq]",
		`sweep: {k: 1..2, f: {files: "data/**/*.txt"}}`:       "1,data/a.txt[data/a.txt] 1,data/deep/b.txt[data/deep/b.txt] 2,data/a.txt[data/a.txt] 2,data/deep/b.txt[data/deep/b.txt]",
		`sweep: {f: {files: [fit.py, a.fq, "a.f?"]}}`:         "a.fq[a.fq] fit.py[fit.py]",
		`sweep: {f: {files: a.fq}, g: {files: fit.py}}`:       "a.fq,fit.py[a.fq fit.py]",
		`sweep: {f: {files: "../runs/*/r.fq"}}`:               "s1/r.fq[s1/r.fq] s2/r.fq[s2/r.fq]",
		`sweep: {f: {files: "data/*/"}}`:                      "data/deep[data/deep/b.txt]",
		"sweep: {f: {files: a.fq}}\ninputs: ['{{f}}.idx']":    "a.fq[a.fq a.fq.idx]",
		"sweep: {f: {files: 'data/*'}}\ninputs: [data]":       "data/a.txt[]",
		"sweep: {f: {files: 'data/*'}}\nworkdir: .":           "data/a.txt[]",
		"sweep: {f: {files: '*.py'}}\nworkdir: /scratch/mine": "fit.py[]",
		"sweep: {f: {files: '../runs/s1/*'}}\nworkdir: data":  "../../runs/s1/r.fq[]",
	} {
		if got := valuesAndInputs(mustLoad(t, "command: cat {{f}}\n"+keys).Stage); got != want {
			t.Errorf("%s:\n got %s\nwant %s", keys, got, want)
		}
	}
}

func TestASweepOverNoFilesIsRefused(t *testing.T) {
	inProject(t)
	write(t, "p/odd/a\nb", "", 0o644)
	for keys, want := range map[string]string{
		`sweep: {f: {files: "*.fq"}}`:               `app.yaml:2: files: "*.fq" is not found`,
		`sweep: {f: {files: data}}`:                 "matches only folders",
		`sweep: {f: {file: "*.py"}}`:                `did you mean "files"`,
		`sweep: {f: {files: []}}`:                   "it has no values",
		`sweep: {f: {files: "odd/*"}}`:              "cannot be printed",
		`sweep: {f: {files: "*.py"}, k: 1..200000}`: "at most 100,000 tasks",
	} {
		_, err := load(t, "command: cat {{f}}\n"+keys)
		wantError(t, keys, err, want)
	}
}
