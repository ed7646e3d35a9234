package application

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

func inputPaths(app api.Application) string {
	var paths []string
	for _, input := range app.Inputs {
		paths = append(paths, input.Path)
	}
	return strings.Join(paths, " ")
}

func TestInputsCountFromTheFileAndKeepTheirPlace(t *testing.T) {
	inProject(t)
	shared, err := filepath.Abs("shared")
	must(t, err)
	t.Setenv("HOME", shared)
	must(t, os.Mkdir("p/empty", 0o755))
	must(t, os.Symlink("../shared", "p/link"))
	write(t, "p/a[1].txt", "", 0o644)
	for inputs, want := range map[string]string{
		"[]":                          "",
		"[sieve, data/]":              "data/a.txt data/deep/b.txt sieve",
		"[data/deep, ./data, data]":   "data/a.txt data/deep/b.txt",
		`["data/*.txt", "*.py"]`:      "data/a.txt fit.py",
		`"a[1].txt"`:                  "a[1].txt",
		"[empty, link]":               "empty link/tool",
		"[../shared, ../shared/tool]": "shared/tool tool",
		"~/tool":                      "tool",
		`"` + shared + `/t*"`:         "tool",
	} {
		if got := inputPaths(mustLoad(t, "command: echo\ninputs: "+inputs)); got != want {
			t.Errorf("%s: got %q, want %q", inputs, got, want)
		}
	}
}

func TestInputsKeepTheirModesAndShareTheirContent(t *testing.T) {
	inProject(t)
	loaded, err := load(t, "command: echo\ninputs: data")
	must(t, err)
	a, b := loaded.Application.Inputs[0], loaded.Application.Inputs[1]
	if a.Mode != 0o640 || b.Mode != 0o644 || a.Checksum != b.Checksum || len(loaded.Sources) != 1 {
		t.Errorf("got %+v and %+v from %q", a, b, loaded.Sources)
	}
	t.Chdir(t.TempDir())
	if content, err := os.ReadFile(loaded.Sources[a.Checksum]); string(content) != "abc" || err != nil {
		t.Errorf("the source holds %q, %v", content, err)
	}
}

func TestInputsThatCannotBeFrozenAreRefused(t *testing.T) {
	inProject(t)
	must(t, os.Symlink("gone", "p/dangling"))
	must(t, os.Symlink("..", "p/data/deep/loop"))
	must(t, syscall.Mkfifo("p/pipe", 0o600))
	write(t, "p/tool", "", 0o644)
	write(t, "p/huge", "", 0o644)
	must(t, os.Truncate("p/huge", int64(maxInputSize)+1)) // sparse, and never read
	for input, want := range map[string]string{
		"dangling":       "is a link to nothing",
		"data":           "so it never ends",
		"pipe":           "is neither a file nor a folder",
		"../shared/tool": `would both be "tool" in the task's folder`,
		"huge":           "more than the limit of 64 GiB",
	} {
		_, err := load(t, "command: echo\ninputs:\n- tool\n- "+input)
		wantError(t, input, err, "p/app.yaml:4: inputs: ")
		wantError(t, input, err, want)
	}
}
