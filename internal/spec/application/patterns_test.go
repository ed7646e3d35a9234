package application

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

func inFolderWith(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		must(t, os.WriteFile(name, []byte(content), 0o644))
	}
}

func TestInputPatterns(t *testing.T) {
	inFolderWith(t, map[string]string{"a.zip": "", "a.html": "", "run[1].txt": "", "d/x.fq": "", "d/e/f/y.fq": "", "d/e/z.txt": ""})
	must(t, os.Symlink("..", "d/e/up"))
	for pattern, want := range map[string]string{
		"*.{zip,html}": "a.html a.zip", "run[1].txt": "run[1].txt", "**/*.fq": "d/e/f/y.fq d/x.fq", "./d/**/z.*": "d/e/z.txt",
	} {
		loaded, err := FromCommand(api.Source{Command: []string{"true"}, Inputs: []string{pattern}}, Options{})
		if got := inputPaths(loaded.Application); got != want || err != nil {
			t.Errorf("%s gives %q, %v; want %q", pattern, got, err, want)
		}
	}
}

func TestAValueInAnInputPatternMatchesOnlyItself(t *testing.T) {
	values := []string{"a", "b", "a,b", "{a,b}", "*", "[ab]", `a\b`, "?", "a}"}
	files := map[string]string{"rows.csv": "name\n\"" + strings.Join(values, "\"\n\"") + "\"\n"}
	for _, value := range values {
		files[value+"/"+value+".fq"] = ""
	}
	inFolderWith(t, files)
	for _, pattern := range []string{"{{name}}/*.fq", "*/{{name}}.{fq,fa}", "{none,{{name}}}/*"} {
		loaded, err := FromCommand(api.Source{Command: []string{"echo", "{{name}}"}, Sweep: "rows.csv", Inputs: []string{pattern}}, Options{})
		must(t, err)
		for i, value := range values {
			if own := loaded.Application.TaskInputs[i]; len(own) != 1 || own[0].Path != value+"/"+value+".fq" {
				t.Errorf("with %s, %s gives %v", value, pattern, own)
			}
		}
		again, err := Reload(loaded.Source, time.Now(), Options{})
		if err != nil || !reflect.DeepEqual(again.Application, loaded.Application) {
			t.Errorf("%s reloads as %+v, %v", pattern, again.Application, err)
		}
	}
}

func TestAnEmptyListOfOutputsIsNotAMissingOne(t *testing.T) {
	inFolderWith(t, map[string]string{
		"none.yaml": "command: ls\nstages: [{name: a}, {name: b, outputs: []}]",
		"top.yaml":  "command: ls\noutputs: []\nstages: [{name: a}, {name: b, outputs: x}]",
	})
	for file, want := range map[string][][]string{"none.yaml": {nil, {}}, "top.yaml": {{}, {"x"}}} {
		loaded, err := Load(file, time.Now())
		must(t, err)
		text, err := json.Marshal(loaded.Application)
		must(t, err)
		var app api.Application
		must(t, json.Unmarshal(text, &app))
		if got := [][]string{app.Stages[0].Outputs, app.Stages[1].Outputs}; !reflect.DeepEqual(got, want) {
			t.Errorf("%s has the outputs %#v", file, got)
		}
	}
}
