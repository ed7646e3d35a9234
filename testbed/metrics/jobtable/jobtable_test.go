package jobtable

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/testbed/metrics"
	"github.com/gridbroker/gridbroker/testbed/replay"
	"github.com/gridbroker/gridbroker/testbed/workload"
)

const shortHeader = "job_id,submission_time,starting_time,finish_time,requested_number_of_resources\n"

func read(t *testing.T, text string) ([]metrics.Outcome, error) {
	path := filepath.Join(t.TempDir(), "jobs.csv")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return Read(path)
}

func TestWrittenJobsAreReadBackHoweverSaved(t *testing.T) {
	results := []replay.Result{{
		Job:   workload.Job{ID: "7", Submit: 500 * time.Millisecond, Run: time.Hour, Request: 4 * time.Second, Cores: 5},
		Start: 2 * time.Second, End: 6 * time.Second, Killed: true, Cores: []replay.Span{{From: 0, To: 4}, {From: 7, To: 8}},
	}}
	var written strings.Builder
	err := Write(&written, "=log", results)
	clean := written.String()
	if err != nil || !strings.HasSuffix(clean, "\n7,'=log,delay,0.5,5,4,0,COMPLETED_WALLTIME_REACHED,2,4,6,1.5,5.5,1.375,0-3 7,-1,\n") {
		t.Fatalf("got %q, %v", clean, err)
	}
	for _, text := range []string{
		clean, "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"), "sep=;\n" + strings.ReplaceAll(clean, ",", ";") + ";;;\n",
		strings.ReplaceAll(clean, ",", "\t"), "My jobs\n\n" + strings.ToUpper(strings.ReplaceAll(clean, ",", ", ")),
	} {
		if got, err := read(t, text); err != nil || !slices.Equal(got, metrics.Outcomes(results)) {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
}

func TestReadNamesWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"":                                 "no header names the column job_id",
		"job_id,a\r1,2\r":                  "CR alone",
		"job_id,finish_time\n":             "lacks the column",
		"finish_time," + shortHeader:       "finish_time twice",
		shortHeader + "1,0,0,5,1\n2,0,0\n": ":3: this row ends before",
		shortHeader + "1,0,0,NaN,1\n":      `:2: finish_time is "NaN"`,
		shortHeader + "1,0,0,\"1,500\",1":  `finish_time is "1,500"`,
		shortHeader + "1,0,-1,-1,1\n":      `starting_time is "-1"`,
		shortHeader + "1,9,0,5,1\n":        "in that order",
		shortHeader + "\"1,9,0,5,1\n":      ":2: extraneous",
	} {
		if _, err := read(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(shortHeader + "1,0,0,5,1\n")
	f.Fuzz(func(t *testing.T, text string) {
		outcomes, _ := read(t, text)
		if c, err := metrics.Compare(outcomes, outcomes); err != nil || slices.ContainsFunc(c.Ratios, func(ratio float64) bool { return ratio != 1 }) {
			t.Errorf("against itself: %+v, %v", c, err)
		}
	})
}
