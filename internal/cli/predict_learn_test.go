package cli

import (
	"path/filepath"
	"testing"
)

func TestLearnShowsFormulasAndRefusesWhatItCannotUse(t *testing.T) {
	runs, err := filepath.Abs("profiling/testdata/neighbours")
	if err != nil {
		t.Fatal(err)
	}
	b := newBroker(t)
	write(t, "c.yaml", "command: neighbours {{points}} {{dimensions}}\nsweep: {points: 1..9, dimensions: 1..9}\n")
	wantText(t, b.run(t, 0, "predict learn c.yaml --dry-run --runs "+runs).stdout, "8 runs", "ordinary build", "dimensions * points^2", "Held-out error")
	for flags, reason := range map[string]string{
		"":                                "give --profiled",
		" --runs nowhere":                 "nowhere",
		" --runs . --sweep a.csv":         "--sweep goes with --profiled",
		" --runs . --stage a":             "no stages",
		" --profiled neighbours --runs .": "is not empty",
	} {
		wantText(t, b.run(t, 2, "predict learn c.yaml"+flags).stderr, reason)
	}
	if len(b.requests) > 0 {
		t.Errorf("the broker was asked %v", b.requests)
	}
}
