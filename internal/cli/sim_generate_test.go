package cli

import (
	"os"
	"testing"
)

func TestSimGenerateGivesTheSameBytesForASeed(t *testing.T) {
	b := newBroker(t)
	const command = "sim generate --cores 64 --jobs 50 --load 0.5 --seed "
	summary := oneDocument[generateSummary](t, b.run(t, 0, command+"3 --out m.swf --json").stdout)
	if summary.Jobs != 50 || summary.Load != 0.5 || summary.LastSubmit <= 0 {
		t.Errorf("the summary is %+v", summary)
	}
	saved, _ := os.ReadFile("m.swf")
	wantText(t, string(saved), "; MaxProcs: 64\n", command+"3\n", "\n50 ")
	if b.run(t, 0, command+"3").stdout != string(saved) {
		t.Error("one seed gave two logs")
	}
}

func TestSimGenerateRefusesABadModel(t *testing.T) {
	b := newBroker(t)
	for flags, want := range map[string]string{
		"--jobs 5":                        "give both --cores and --jobs",
		"--cores 0 --jobs 5":              "cores, not 0",
		"--cores 8 --jobs 99999999999":    "from 1 to 10000000 jobs",
		"--cores 8 --jobs 5 --load 0":     "--load is 0",
		"--cores 8 --jobs 5 --load NaN":   "not NaN",
		"--cores 8 --jobs 5 --load 1e-12": "limit of 100 years",
	} {
		wantText(t, b.run(t, exitUsage, "sim generate --out m.swf "+flags).stderr, want)
	}
	if exists("m.swf") {
		t.Error("a refused model left a file")
	}
}
