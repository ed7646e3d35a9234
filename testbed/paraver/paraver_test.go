package paraver

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/testbed/internal/paravertest"
	"github.com/gridbroker/gridbroker/testbed/metrics"
	"github.com/gridbroker/gridbroker/testbed/replay"
	"github.com/gridbroker/gridbroker/testbed/timeline"
	"github.com/gridbroker/gridbroker/testbed/workload"
)

func record(t testing.TB, w workload.Workload, options replay.Options) *timeline.Timeline {
	t.Helper()
	played, err := replay.Record(w, options)
	if err != nil {
		t.Fatal(err)
	}
	return played
}

func readBack(t *testing.T, w workload.Workload, played *timeline.Timeline) *paravertest.Trace {
	t.Helper()
	trace := paravertest.Read(t, New(played).Files("t"))
	trace.Check(played.Results, metrics.Measure(w, played.Results, metrics.Options{}))
	return trace
}

func TestATraceGivesBackTheSchedule(t *testing.T) {
	w, err := workload.Generate(workload.Model{Cores: 18, Jobs: 150, Load: 0.9, Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(w.Jobs); i += 7 {
		w.Jobs[i].Request = w.Jobs[i].Run / 2
	}
	for _, policy := range []oar.Policy{oar.FCFS, oar.EASY, oar.Conservative, oar.MPFS, oar.Gang} {
		for _, options := range []replay.Options{
			{}, {Estimates: replay.Predicted}, {Estimates: replay.Exact, CoresPerNode: 1},
			{CoresPerNode: 4, Selector: oar.Random}, {CoresPerNode: 4, Selector: oar.SDM},
		} {
			options.Policy = policy
			t.Run(fmt.Sprint(options), func(t *testing.T) {
				played := record(t, w, options)
				trace := readBack(t, w, played)
				wantOwnCores(t, trace, played, policy == oar.Gang)
				stopped := false
				for _, in := range trace.TimeIn("Jobs") {
					stopped = stopped || in["Stopped"] > 0
				}
				if stopped != (policy == oar.Gang) {
					t.Errorf("some job was stopped: %v", stopped)
				}
			})
		}
	}
}

// wantOwnCores checks that each job is only on the cores that it was given, or else on the same nodes.
func wantOwnCores(t *testing.T, trace *paravertest.Trace, played *timeline.Timeline, anyOfTheNode bool) {
	given := map[string][]replay.Span{}
	for _, r := range played.Results {
		given["job "+r.Job.ID] = r.Cores
	}
	cores := trace.Rows["Cores"]
	for core, row := range cores {
		for _, state := range row.States {
			if !slices.ContainsFunc(given[state.Job], func(s replay.Span) bool {
				return s.From <= core && core < s.To || anyOfTheNode && cores[s.From].Node <= row.Node && row.Node <= cores[s.To-1].Node
			}) {
				t.Fatalf("%s was given %v, and is on %s", state.Job, given[state.Job], row.Name)
			}
		}
	}
}

func TestTheRecordsOfTwoJobsInTurns(t *testing.T) {
	w := workload.Workload{Cores: 1, Jobs: []workload.Job{
		{ID: "a", Cores: 1, Run: 3 * time.Second, Request: 5 * time.Second},
		{ID: "b", Cores: 1, Run: 4 * time.Second, Request: time.Second},
	}}
	var got strings.Builder
	if err := New(record(t, w, replay.Options{Policy: oar.Gang, Quantum: 2 * time.Second})).writeRecords(&got); err != nil {
		t.Fatal(err)
	}
	// An s stands for nine zeros.
	want := strings.ReplaceAll(`2:0:3:1:1:0:2000:0
2:0:1:1:1:0:1000:1
2:1:2:1:1:0:1000:1
2:0:1:1:2:0:1000:2
1:0:1:1:1:0:2s:1
1:1:2:1:1:0:2s:1
1:0:1:1:2:0:2s:2
2:1:2:1:1:2s:1000:2
1:0:1:1:1:2s:3s:4
1:0:1:1:2:2s:3s:1
1:1:2:1:1:2s:3s:1
2:1:2:1:1:3s:1000:1
1:0:1:1:1:3s:4s:1
1:1:2:1:1:3s:4s:1
1:0:1:1:2:3s:6s:5
2:1:2:1:1:4s:1000:0
1:0:1:1:1:4s:6s:6
2:0:1:1:1:6s:1000:0
2:0:1:1:2:6s:1000:0
`, "s", "000000000")
	if want = "#Paraver (01/01/1970 at 00:00):6000000000_ns:1(1):3:1(2:1):1(1:1):1(1:1)\n" + want; got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}

func TestJobsShareRowsPastTheLimit(t *testing.T) {
	// With one node, this machine leaves 10 rows for jobs.
	w := workload.Workload{Cores: MaxRows - 11}
	for i := range 11 {
		w.Jobs = append(w.Jobs, workload.Job{ID: strconv.Itoa(i), Submit: time.Duration(i) * time.Second, Cores: 1, Run: time.Second, Request: 2 * time.Second})
	}
	if rows := readBack(t, w, record(t, w, replay.Options{})).Rows["Jobs"]; len(rows) != 3 || rows[2].Name != "jobs, row 2" {
		t.Errorf("%d rows, the last %q", len(rows), rows[len(rows)-1].Name)
	}
	w.Jobs = w.Jobs[:10]
	if trace := New(record(t, w, replay.Options{})); trace.SharesRows() || trace.Rows() != MaxRows {
		t.Errorf("ten jobs take %d rows in all", trace.Rows())
	}
}

func TestNoNameBreaksTheFiles(t *testing.T) {
	names := [][2]string{
		{"a\nLEVEL CPU SIZE 9", `"a\nLEVEL CPU SIZE 9"`}, {"\r\n\nEVENT_TYPE", `"\r\n\nEVENT_TYPE"`}, {"\x00\xff", `"\x00\xff"`}, {"\xff", `"\xff"`},
		{"", ""}, {"VALUES", "VALUES"}, {"#1:2 %d", "#1:2 %d"}, {"größe", "größe"},
	}
	w := workload.Workload{Cores: 1}
	for _, name := range names {
		w.Jobs = append(w.Jobs, workload.Job{ID: name[0], Cores: 1, Run: time.Second, Request: time.Second})
	}
	for i, row := range paravertest.Read(t, New(record(t, w, replay.Options{})).Files("t")).Rows["Jobs"] {
		if want := "job " + names[i][1]; row.Name != want || row.States[0].Job != want {
			t.Errorf("the row is %q and its event %q, want %q", row.Name, row.States[0].Job, want)
		}
	}
}

func TestNoJobsAndEndlessRequestsGiveValidTraces(t *testing.T) {
	w := workload.Workload{Cores: 2}
	paravertest.Read(t, New(record(t, w, replay.Options{})).Files("t"))
	w.Jobs = []workload.Job{{ID: "1", Submit: time.Hour, Cores: 1, Run: 1, Request: math.MaxInt64}}
	if trace := paravertest.Read(t, New(record(t, w, replay.Options{})).Files("t")); trace.Length != math.MaxInt64 {
		t.Errorf("the trace lasts %v", trace.Length)
	}
}

type fullDisk struct{}

var errFull = errors.New("full")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestAFailedWriteIsReported(t *testing.T) {
	for _, file := range New(record(t, workload.Workload{Cores: 1}, replay.Options{})).Files("t") {
		if err := file.Write(fullDisk{}); err != errFull {
			t.Errorf("%s: %v", file.Path, err)
		}
	}
}

func TestTheShippedViewsUseTheTracesNumbers(t *testing.T) {
	config, err := os.ReadFile("../../configs/paraver/views.cfg")
	if err != nil {
		t.Fatal(err)
	}
	windows := strings.Split(string(config), "< NEW")[1:]
	for i, application := range []int{jobsApplication, nodesApplication, coresApplication} {
		selected := []string{"None", "None", "None"}
		selected[application-1] = "All"
		filtered := strings.Contains(windows[i], fmt.Sprintf("evt_type 1 %d\n", bandwidthEvent))
		if !strings.Contains(windows[i], strings.Join(selected, ", ")) || filtered != (application == nodesApplication) {
			t.Errorf("the view of application %d is%s", application, windows[i])
		}
	}
}
