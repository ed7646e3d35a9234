package application

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestFoldersAndPatternsLeaveOutTheApplicationsOwnResults(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"a.csv", "out/results.csv", "out/tasks/1/b.csv", "out/mine.csv", "other/results.csv", "only/tasks/1/c"} {
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, test := range []struct{ out, pattern, want string }{
		{"out", ".", "a.csv only/tasks/1/c other/results.csv out/mine.csv"},
		{"out", "*", "a.csv only/tasks/1/c other/results.csv out/mine.csv"},
		{"out", "**/*.csv", "a.csv other/results.csv out/mine.csv"},
		{"out", "out/*", "out/mine.csv"},
		{"only", "only", ""},
		{"out", "out/results.csv", "out/results.csv"},
		{"out", "out/tasks/*/b.csv", "out/tasks/1/b.csv"},
		{"", "out", "out/mine.csv out/results.csv out/tasks/1/b.csv"},
	} {
		options := Options{Results: OwnResults{Folder: test.out, Names: []string{"results.csv", "tasks"}}}
		loaded, err := FromCommand(api.Source{Command: []string{"true"}, Inputs: []string{test.pattern}}, options)
		var got []string
		for _, input := range loaded.Application.Inputs {
			got = append(got, input.Path)
		}
		if err != nil || strings.Join(got, " ") != test.want {
			t.Errorf("%s with results in %q gives %v (%v), want %s", test.pattern, test.out, got, err, test.want)
		}
	}
}
