package profiling

import (
	"context"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/predict/hybrid"
)

// example holds what gcov 12 and gprof 2.40 wrote of configs/examples/neighbours.
const example = "testdata/neighbours"

func readExample(folder string) (Profiles, error) {
	return Read(folder, []string{"Points", "dimensions"})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func written(t *testing.T, path, text string) string {
	must(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

func wantError(t *testing.T, err error, reason string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), reason) {
		t.Errorf("got %v, not %q", err, reason)
	}
}

func TestRealProfilesShowHowEachFunctionGrows(t *testing.T) {
	profiles, err := readExample(example)
	must(t, err)
	if got := profiles.Runs[0].Counts[hybrid.Block{Function: "scatter", Place: "neighbours.c:13"}]; got != 100*300 || profiles.Counted != "lines and branches" {
		t.Errorf("counted %d by %s", got, profiles.Counted)
	}
	learned, err := hybrid.Learn(profiles.Runs, nil)
	must(t, err)
	want := map[string][2]float64{"mean_nearest": {2, 1}, "covariance_norm": {1, 2}}
	for _, f := range learned.Functions[:2] {
		if math.Abs(f.Powers["Points"]-want[f.Name][0]) > 0.1 || math.Abs(f.Powers["dimensions"]-want[f.Name][1]) > 0.1 {
			t.Errorf("learned %+v", f)
		}
	}
}

func TestASpoiltRunIsRefusedWithTheReason(t *testing.T) {
	for _, c := range []struct{ file, text, reason string }{
		{gprofFile, "", "the profile is empty"},
		{gprofFile, "gmon", "Flat profile"},
		{gprofFile, "Flat profile:\n100.00 0.50 0.50 1 500.00 500.00 solve\n", "another build than gcov's, or of code built without --coverage: gcov does not know solve"},
		{"more.gcov.json", `{"format_version":"1","files":[{"file":"b.c","lines":[{"count":1}]}]}`, "run 004 is a profile of another build"},
		{"more.gcov.json", `{"format_version":"1","fi`, "more.gcov.json: is not from gcov"},
		{"more.gcov.json", `{}`, "no format_version"},
		{"all.gcov.json.gz", "\x1f\x8b", "damaged or cut short"},
		{runFile, "parameters: {points: 1}", `has no "dimensions"`},
	} {
		folder := t.TempDir()
		must(t, os.CopyFS(folder, os.DirFS(example)))
		written(t, filepath.Join(folder, "004", c.file), c.text)
		profiles, err := readExample(folder)
		if err == nil {
			_, err = hybrid.Learn(profiles.Runs, nil)
		}
		wantError(t, err, c.reason)
	}
	_, err := readExample(t.TempDir())
	wantError(t, err, "has no runs")
}

func TestSymbolsClonesAndInlinedLinesOfCPlusPlusFindTheirFunctions(t *testing.T) {
	const relax = "Grid<long>::relax(int, int)"
	folder := t.TempDir()
	counted, err := readCoverage([]string{written(t, filepath.Join(folder, "a"), `{"format_version":"1","files":[{"file":"/include/vector",
		"functions":[{"name":"_ZN4GridIlE5relaxEii","demangled_name":"`+relax+`"}],
		"lines":[{"line_number":1,"count":5,"function_name":"_ZN4GridIlE5relaxEii"},{"line_number":2,"count":7}]}]}`)})
	must(t, err)
	times, err := readFlatProfile(written(t, filepath.Join(folder, "b"), `Flat profile:
 57.92      0.11     0.11        2    55.02    55.02  frame_dummy
 21.06      0.15     0.04        1    40.01    40.01  _ZN4GridIlE5relaxEii.isra.0
 10.53      0.17     0.02                             `+relax+` [clone .cold]
		     Call graph
 1.00 1.00 1.00 other
`))
	must(t, err)
	times, err = alignNames(times, counted)
	must(t, err)
	if !maps.Equal(times, map[string]time.Duration{"frame_dummy": 110 * time.Millisecond, relax: 60 * time.Millisecond}) {
		t.Errorf("the times are %v", times)
	}
	if !maps.Equal(counted.counts, map[hybrid.Block]uint64{{Function: relax, Place: "/include/vector:1"}: 5, {Function: "(inlined from vector)", Place: "/include/vector:2"}: 7}) {
		t.Errorf("the counts are %v", counted.counts)
	}
}

func TestAnnotations(t *testing.T) {
	run := hybrid.Run{Values: map[string]string{"n": "1", "k": "1"},
		Counts: map[hybrid.Block]uint64{{Function: "int ns::f<int, 2>(int)"}: 1, {Function: "ns::f()"}: 1, {Function: "main"}: 1}}
	read := func(text string) (hybrid.Annotations, error) {
		return ReadAnnotations(written(t, filepath.Join(t.TempDir(), "notes.yaml"), text), run)
	}
	got, err := read("ns::f: {N: 1.5, k: any}\nmain: []\n\"*\": [k]\n")
	must(t, err)
	f := map[string]float64{"n": 1.5, "k": math.Inf(1)}
	if !reflect.DeepEqual(got, hybrid.Annotations{"int ns::f<int, 2>(int)": f, "ns::f()": f, "main": {}, "*": {"k": math.Inf(1)}}) {
		t.Errorf("read %v", got)
	}
	for text, reason := range map[string]string{"mian: [n]": `did you mean "main"`, "main: [size]": `no parameter "size"`, "main: {n: NaN}": "is not a power"} {
		_, err := read(text)
		wantError(t, err, reason)
	}
}

func TestSmallTasksAreTakenAndAMissingToolIsNamed(t *testing.T) {
	stage := api.Stage{Command: []string{"./solve", "{{N}}"}, Sweep: api.Sweep{Columns: []string{"label", "n"}}}
	for digits := 60; digits > 0; digits-- {
		stage.Sweep.Rows = append(stage.Sweep.Rows, []string{"a", strings.Repeat("1", digits)})
	}
	tasks := SmallTasks(stage.Sweep)
	if len(tasks.Rows) != 12 || slices.ContainsFunc(tasks.Rows, func(row []string) bool { return len(row[1]) > 20 }) || !slices.Equal(Parameters(stage), []string{"n"}) {
		t.Errorf("took %v of %v", Parameters(stage), tasks.Rows)
	}
	t.Setenv("PATH", t.TempDir())
	wantError(t, Recording{Stage: stage, Tasks: tasks}.Into(context.Background(), t.TempDir()), "gcov is not on PATH; install gcc")
}
