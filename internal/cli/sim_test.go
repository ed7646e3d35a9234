package cli

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/gridbroker/gridbroker/internal/base/needs"
)

// In backfillLog, job 3 fits beside job 1 while job 2 waits, and job 4 never fits.
const backfillLog = `; MaxProcs: 4
1 0 0 100 2 -1 -1 2 100 -1 1 1 1 1 1 1 -1 -1
2 0 0 100 4 -1 -1 4 100 -1 1 1 1 1 1 1 -1 -1
3 0 0 50 2 -1 -1 2 100 -1 1 1 1 1 1 1 -1 -1
4 0 0 50 9 -1 -1 9 100 -1 1 1 1 1 1 1 -1 -1
`

type replayFigures struct {
	Jobs, Dropped int
	Turnaround    *float64       `json:"mean_turnaround"`
	Reasons       map[string]int `json:"dropped_by_reason"`
}

func newSimulator(t *testing.T) *fakeBroker {
	b := newBroker(t)
	write(t, "log.swf", backfillLog)
	write(t, "e.yaml", "platforms: {name: p, cores: 16}\nworkloads: {name: w, jobs: 50, load: 0.8}\npolicies: [easy, fcfs]\n")
	return b
}

func TestSimReplaysAndCompares(t *testing.T) {
	b := newSimulator(t)
	got := oneDocument[replayFigures](t, b.run(t, 0, "sim replay log.swf --policy easy --jobs-csv a.csv --json").stdout)
	if got.Jobs != 3 || got.Dropped != 1 || len(got.Reasons) != 1 || *got.Turnaround != 350.0/3 {
		t.Errorf("got %+v", got)
	}
	wantText(t, b.run(t, 0, "sim replay log.swf --policy fcfs --jobs-csv b.csv").stdout, "fcfs on 4 cores", "Dropped 1 job", "3m03s")
	wantText(t, b.run(t, 0, "sim compare a.csv b.csv --plot r.svg").stdout, "66.67%", "Better in A, a.csv   33.33%", "2 to 4 cores")
	plot, _ := os.ReadFile("r.svg")
	wantText(t, string(plot), "the same under both: 66.7%")

	b.run(t, 0, "sim replay log.swf --cores 9 --jobs-csv c.csv")
	wantText(t, b.run(t, exitUsage, "sim compare a.csv c.csv").stderr, "do not hold the same jobs")
}

func TestSimReplayChoosesNodesByTheSelection(t *testing.T) {
	b := newBroker(t)
	// After a job of one core, first fit splits one of two over both nodes.
	write(t, "log.swf", "; MaxProcs: 4\n1 0 0 9 1 -1 -1 1 9 -1 1 1 1 1 1 1 -1 -1\n2 1 0 9 2 -1 -1 2 9 -1 1 1 1 1 1 1 -1 -1\n")
	for selection, want := range map[string]float64{"first-fit": 2, "SDM": 0} {
		got := oneDocument[map[string]any](t, b.run(t, 0, "sim replay log.swf --cores-per-node 2 --json --selection "+selection).stdout)
		if got["mean_spread"] != want {
			t.Errorf("%s gave a spread of %v, want %v", selection, got["mean_spread"], want)
		}
	}
}

func TestSimReplayOfNoJobIsClean(t *testing.T) {
	b := newSimulator(t)
	wantText(t, b.run(t, 0, "sim replay log.swf --cores 1 --jobs-csv a.csv").stdout, "Every job was dropped")
	if got := oneDocument[replayFigures](t, b.run(t, 0, "sim replay log.swf --cores 1 --json").stdout); got.Dropped != 4 || got.Turnaround != nil {
		t.Errorf("got %+v", got)
	}
	wantText(t, b.run(t, exitUsage, "sim compare a.csv a.csv").stderr, "no job")
}

func TestSimRunTakesSeedsAndATrace(t *testing.T) {
	b := newSimulator(t)
	type summary struct {
		Rows []struct{ Seeds, Cores, Jobs int }
	}
	generated := b.run(t, 0, "sim run e.yaml --out r --seeds 2 --json")
	if rows := oneDocument[summary](t, generated.stdout).Rows; fmt.Sprint(rows) != "[{2 16 50} {2 16 50}]" {
		t.Errorf("got %+v", rows)
	}
	wantText(t, generated.stderr, "4 of 4 runs")
	wantText(t, b.run(t, 0, "sim run e.yaml --out r --trace log.swf").stdout, "3m03s", "r/report.html")
}

func TestSimRefusesBadInput(t *testing.T) {
	b := newSimulator(t)
	for line, want := range map[string]string{
		"sim":                                     "needs one of",
		"sim replay none.swf":                     "no such file",
		"sim replay log.swf --policy lottery":     "conservative",
		"sim replay log.swf --estimates guessed":  "user, predicted or exact",
		"sim replay log.swf --order longest":      "fcfs or shortest",
		"sim replay log.swf --selection near":     "unknown node selector",
		"sim replay log.swf --selection sdm":      "add --cores-per-node",
		"sim replay log.swf --cores 0":            "1 or more",
		"sim replay log.swf --quantum 1m":         "only for --policy gang",
		"sim replay log.swf --jobs-csv ./log.swf": "would replace",
		"sim replay log.swf --jobs-csv no/a.csv":  "no such file",
		"sim compare log.swf log.swf":             "no header",
		"sim compare a b --plot r.gif":            "neither .svg nor .png",
		"sim run e.yaml":                          "--out is missing",
		"sim run e.yaml --out log.swf":            "not a directory",
		"sim run e.yaml --out r --seeds 0":        "1 or more",
		"sim run e.yaml --out r --cores 4":        "only for --trace",
	} {
		wantText(t, b.run(t, exitUsage, line).stderr, want)
	}
}

func TestSimGivesTheKnownSharesOfKTH(t *testing.T) {
	log := filepath.Join(needs.Data(t), "traces", "KTH-SP2-1996-2.1-cln.swf.gz")
	b := newBroker(t)
	if err := os.Symlink(log, "kth.swf.gz"); err != nil {
		t.Fatal(err)
	}
	for policy, want := range map[string]float64{"easy": 15693.0, "conservative": 16174.9} {
		got := oneDocument[replayFigures](t, b.run(t, 0, "sim replay kth.swf.gz --json --policy "+policy+" --jobs-csv "+policy).stdout)
		if math.Abs(*got.Turnaround-want) > 0.05 {
			t.Errorf("%s gave %v, want %v", policy, *got.Turnaround, want)
		}
	}
	got := oneDocument[comparisonDocument](t, b.run(t, 0, "sim compare easy conservative --json").stdout)
	if shares := fmt.Sprintf("%.2f %.2f %.2f", got.ABetter, got.BBetter, got.Equal); shares != "25.36 21.64 52.99" {
		t.Errorf("got %s", shares)
	}
}
