package application

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestReadingEndsAtTheStageThatPassesALimit(t *testing.T) {
	folder := t.TempDir()
	// The tables that must not be read are not valid.
	for name, text := range map[string]string{"wide.csv": "n\n" + strings.Repeat(strings.Repeat("x", 49_999)+"\n", 700), "bad.csv": ""} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Truncate(filepath.Join(folder, "bad.csv"), 64<<20); err != nil {
		t.Fatal(err)
	}
	followers := ""
	for i := range 20 {
		followers += "{name: " + strings.Repeat("f", i+1) + ", each: a}, "
	}
	for stages, want := range map[string]string{
		"{name: a, sweep: {n: 1..6000000}}, {name: b, each: a}, ":  "10,000,000 tasks",
		"{name: a, sweep: wide.csv}, {name: b, sweep: wide.csv}, ": "tables of the stages add up",
		"{name: a, sweep: wide.csv}, " + followers:                 "each stage is sent with its table",
	} {
		path := filepath.Join(folder, "app.yaml")
		if err := os.WriteFile(path, []byte("command: [echo, '{{n}}']\nstages: ["+stages+"{name: last, sweep: bad.csv}]\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path, time.Now()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %q", stages, err, want)
		}
	}
}

func TestTheInputsOfAllStagesHaveALimit(t *testing.T) {
	var sum totals
	list := scope{}.newCollector()
	for i := range 1000 {
		list.found[strconv.Itoa(i)] = source{}
	}
	stage := slices.Repeat([]*collector{list}, maxInputsOfStages/2000)
	for i, want := range []error{nil, nil, errTooManyInputsOfStages} {
		if err := sum.addInputs(stage); err != want {
			t.Errorf("stage %d: got %v, want %v", i+1, err, want)
		}
	}
}
