package workload

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/units"
)

const sec = time.Second

// fromText reads text as if it were the file "f".
func fromText[Result any](text string, read func(source) (Result, error)) (none Result, err error) {
	s, err := newSource(textfile.NewStream("f", strings.NewReader(text), units.Bytes(len(text))))
	if err != nil {
		return none, err
	}
	return read(s)
}

func loadText(text string, cores int) (Workload, error) {
	return fromText(text, func(s source) (Workload, error) { return load(s, Options{cores}) })
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error is %v; want %q in it", err, part)
		}
	}
}

func compress(text string) string {
	var buffer bytes.Buffer
	w := gzip.NewWriter(&buffer)
	io.WriteString(w, text)
	w.Close()
	return buffer.String()
}

// savedForms are the ways in which a text may have been saved.
func savedForms(text string) map[string]string {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return map[string]string{
		"plain": text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "BOM": "\ufeff" + text, "UTF-16": wide,
		"gzip": compress("\ufeff" + text), "blank lines": "\n" + text + "\n\n", "no last line end": strings.TrimSpace(text),
	}
}

func swfLine(id int, submit, run float64, cores, requestedCores, request int) string {
	return fmt.Sprintf("%d %v -1 %v %d -1 -1 %d %d -1 0 -1 -1 -1 -1 -1 -1 -1\n", id, submit, run, cores, requestedCores, request)
}

func oddLog() string {
	return "; MaxNodes: 2\n; MaxProcs: 8\n" + swfLine(1, 20, 10.5, 4, -1, -1) + "2 5 -1 90 8 1.5 100 2 60 2048 5 3 1 7 1 -1 -1 -1\n" +
		swfLine(3, 20, 1, 1, 0, 0) + swfLine(4, -1, -1, 1, 1, 1) + swfLine(5, 1, 0, 1, 1, 1) + swfLine(6, 1, 1, -1, -1, 1) + swfLine(7, 1, 1, 1, 9, 1)
}

func TestLoadAppliesTheReplayRules(t *testing.T) {
	want := Workload{Cores: 8, Dropped: map[string]int{noSubmitTime: 1, noRunTime: 1, noCores: 1, tooWide: 1}, Jobs: []Job{
		{ID: "2", Submit: 5 * sec, Run: 90 * sec, Request: 60 * sec, Cores: 2, Memory: 2 * units.MiB, User: 3, Program: 7, Queue: 1},
		{ID: "1", Submit: 20 * sec, Run: 10*sec + sec/2, Request: 10*sec + sec/2, Cores: 4},
		{ID: "3", Submit: 20 * sec, Run: sec, Request: sec, Cores: 1},
	}}
	for form, text := range savedForms(oddLog()) {
		if got, err := loadText(text, 0); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v, %v", form, got, err)
		}
	}
}

func TestTheMachineIsTheOptionThenTheHeaderThenTheWidestJob(t *testing.T) {
	jobs := swfLine(1, 0, 1, 4, -1, -1) + swfLine(2, 0, 1, 6, -1, -1)
	for _, c := range []struct {
		text                string
		option, cores, jobs int
		guessed             bool
	}{
		{"; MaxProcs: 5\n" + jobs, 16, 16, 2, false},
		{"; MaxProcs: 5\n" + jobs, 0, 5, 1, false},
		{jobs, 0, 6, 2, true},
		{jobs, 2, 2, 0, false},
		{swfLine(1, 0, -1, 4, -1, -1), 0, 1, 0, true},
	} {
		if w, err := loadText(c.text, c.option); err != nil || w.Cores != c.cores || len(w.Jobs) != c.jobs || w.CoresGuessed != c.guessed {
			t.Errorf("%+v gave %+v, %v", c, w, err)
		}
	}
}

func TestLoadNamesWhatIsWrong(t *testing.T) {
	compressed := compress(oddLog())
	for text, want := range map[string]string{
		"":                                    "f: the file holds no job",
		oddLog() + "8 1 2\n":                  "f:10: an SWF job has 18 numbers",
		compressed[:len(compressed)-20]:       "damaged or cut short",
		"; MaxProcs: 99999999999\n":           "--cores",
		sacctDump:                             "sim import",
		oarFullDump:                           "sim import",
		oarGanttDump:                          "sim import",
		"{\n\"jobs\": [\n}":                   "f:3: this is not valid JSON",
		"{\"jobs\": [\n{\"res\": 1.5}]}":      `f:2: unexpected number 1.5 in "jobs.res"`,
		`{"jobs": [{"id": 4, "profile": 9}]}`: `job "4": the profile "9" is not among`,
		`{"jobs": [{"profile": "a"}], "profiles": {"a": {"type": "composed", "seq": ["a", "a"]}}}`: "holds itself",
		`{"jobs": [{"profile": "a", "subtime": 0}], "profiles": {"a": {"delay": 1e300}}}`:          "100 years",
	} {
		_, err := loadText(text, 0)
		wantError(t, err, want)
	}
}

func TestAFilePastTheLimitIsRefused(t *testing.T) {
	_, err := newSource(textfile.NewStream("f", strings.NewReader(""), maxText+1))
	wantError(t, err, "larger than the limit")
	_, err = newSource(textfile.NewStream("f", strings.NewReader("{"), maxJSON+1))
	wantError(t, err, "larger than the limit")
	// These would be malformed jobs, had any been read.
	for _, text := range []string{
		strings.Repeat("1\n", maxJobs+1), "a|b\n" + strings.Repeat("1\n", maxJobs+1), `{"jobs": [` + strings.Repeat("1,", maxJobs) + "1]}",
	} {
		_, err = loadText(text, 0)
		wantError(t, err, "more jobs than the limit of 10000000")
	}
}

const batsimText = `{"nb_res": 4, "jobs": [
 {"id": "w!a", "subtime": 2.5, "res": 2, "profile": "twice", "walltime": -1},
 {"id": 2, "subtime": 1, "res": 4, "profile": "10", "walltime": 30},
 {"id": 3, "subtime": 1, "res": 1, "profile": "mixed"},
 {"id": 4, "subtime": 1, "res": 5, "profile": "10"},
 {"id": 5, "res": 1, "profile": "10"}],
 "profiles": {"10": {"type": "delay", "delay": 10}, "flops": {"type": "parallel", "cpu": [1e9], "com": [0]},
  "twice": {"type": "composed", "repeat": 2, "seq": ["10", "10"]}, "mixed": {"type": "composed", "seq": ["10", "flops"]}}}
`

func TestLoadReadsBatsim(t *testing.T) {
	want := Workload{Cores: 4, Dropped: map[string]int{noPlainRunTime: 1, tooWide: 1, noSubmitTime: 1}, Jobs: []Job{
		{ID: "2", Submit: sec, Run: 10 * sec, Request: 30 * sec, Cores: 4, Program: 2},
		{ID: "w!a", Submit: 2*sec + sec/2, Run: 40 * sec, Request: 40 * sec, Cores: 2, Program: 1},
	}}
	for form, text := range savedForms(batsimText) {
		if got, err := loadText(text, 0); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v, %v", form, got, err)
		}
	}
}

func checkReplayable(t *testing.T, w Workload) {
	t.Helper()
	if !slices.IsSortedFunc(w.Jobs, func(a, b Job) int { return cmp.Compare(a.Submit, b.Submit) }) {
		t.Error("the jobs are out of order")
	}
	for _, job := range w.Jobs {
		if job.Submit < 0 || job.Run <= 0 || job.Request <= 0 || job.Cores < 1 || job.Cores > w.Cores || job.Memory < 0 || job.User < 0 || job.Program < 0 {
			t.Fatalf("%+v cannot run on %d cores", job, w.Cores)
		}
	}
	if slices.Contains(slices.Collect(maps.Values(w.Dropped)), 0) {
		t.Errorf("a reason has no job: %v", w.Dropped)
	}
}

func FuzzWhatLoadsCanBeReplayed(f *testing.F) {
	f.Add(oddLog())
	f.Add(batsimText)
	f.Fuzz(func(t *testing.T, text string) {
		if w, err := loadText(text, 0); err == nil {
			checkReplayable(t, w)
		}
	})
}

func BenchmarkLoadGenerated(b *testing.B) {
	for _, jobs := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(jobs), func(b *testing.B) {
			w, _ := Generate(Model{Cores: 256, Jobs: jobs})
			path := filepath.Join(b.TempDir(), "log.swf")
			file, err := os.Create(path)
			if err != nil {
				b.Fatal(err)
			}
			if err := cmp.Or(w.WriteSWF(file), file.Close()); err != nil {
				b.Fatal(err)
			}
			benchmarkLoad(b, path)
		})
	}
}

func benchmarkLoad(b *testing.B, path string) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Load(path, Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
