package replay

import (
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/needs"
	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/testbed/workload"
)

const kth = "KTH-SP2-1996-2.1-cln.swf.gz"

func tracePath(t testing.TB, name string) string {
	return filepath.Join(needs.Data(t), "traces", name)
}

func loadLog(t testing.TB, name string) workload.Workload {
	w, err := workload.Load(tracePath(t, name), workload.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// referenceStarts gives rows of id, submit, run, est, procs, and the start under each policy.
func referenceStarts(t *testing.T, name string) [][]string {
	file, err := os.Open(tracePath(t, name))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(unpacked).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows[1:]
}

func TestRealLogsMatchTheReference(t *testing.T) {
	for _, c := range []struct {
		log, starts string
		turnarounds [3]string
	}{
		{kth, "KTH-SP2.starts.csv.gz", [3]string{"362805.5", "15693.0", "16174.9"}},
		{"SDSC-SP2-1998-4.2-cln.swf.gz", "SDSC-SP2.starts.csv.gz", [3]string{"1543737.6", "27910.8", "29118.8"}},
	} {
		t.Run(c.log, func(t *testing.T) {
			w := loadLog(t, c.log)
			reference := referenceStarts(t, c.starts)
			if len(reference) != len(w.Jobs) {
				t.Fatalf("%d jobs, want %d", len(w.Jobs), len(reference))
			}
			for column, policy := range []oar.Policy{oar.FCFS, oar.EASY, oar.Conservative} {
				results := mustRun(t, w, Options{Policy: policy})
				if got := fmt.Sprintf("%.1f", meanTurnaround(results)); got != c.turnarounds[column] {
					t.Errorf("%s: mean turnaround %s, want %s", policy, got, c.turnarounds[column])
				}
				for i, row := range reference {
					if r := results[i]; r.Job.ID != row[0] || strconv.Itoa(int(r.Start/time.Second)) != row[5+column] {
						t.Fatalf("%s: job %s starts at %.0f, want job %s at %s", policy, r.Job.ID, r.Start.Seconds(), row[0], row[5+column])
					}
				}
			}
		})
	}
}

func mustRun(t testing.TB, w workload.Workload, options Options) []Result {
	t.Helper()
	results, err := Run(w, options)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func meanTurnaround(results []Result) float64 {
	sum := 0.0
	for _, r := range results {
		sum += (r.End - r.Job.Submit).Seconds()
	}
	return sum / float64(len(results))
}
