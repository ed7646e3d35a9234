package document

import (
	"bytes"
	"encoding/json"
	"io"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/gridbroker/gridbroker/broker/api"
)

func tableOf(rows ...[]string) *api.Table {
	var builder api.TableBuilder
	for _, row := range rows {
		builder.Add(row...)
		builder.EndRow()
	}
	return builder.Table()
}

func twoStages(tasks api.Sweep, script string) api.Submission {
	stage := api.Stage{Script: script, Sweep: tasks}
	return api.Submission{Application: api.Application{Stages: []api.NamedStage{{Name: "a", Stage: stage}, {Name: "b", Each: "a", Stage: stage}}}}
}

// A definition's checksum identifies a repeated submission, also one that an earlier release has stored.
func FuzzTheTextIsThatOfEncodingJSON(f *testing.F) {
	f.Add("1", "", `"sweep":{"rows":[["0"]]}`)
	f.Add(`a\`, "<é>\u2028\x7f\n\xff", `\\"`)
	f.Add(strings.Repeat(`\"`, 20_000), strings.Repeat("x", 70_000), strings.Repeat(`\`, 70_001))
	f.Fuzz(func(t *testing.T, first, second, script string) {
		rows := [][]string{{first, second}, {second, first}, {"", ""}}
		want, _ := json.Marshal(twoStages(api.Sweep{Rows: rows}, script))
		packed := twoStages(api.Sweep{Table: tableOf(rows...)}, script)
		text, err := Encode(&packed)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := io.ReadAll(text.Reader()); !bytes.Equal(got, want) || text.Len() != int64(len(want)) {
			t.Fatalf("wrote %.300s, want %.300s", got, want)
		}
		if got, _ := json.Marshal(packed); !bytes.Equal(got, want) {
			t.Fatalf("json.Marshal gives %.300s, want %.300s", got, want)
		}
		var ours, theirs api.Submission
		if err := ReadStored(iotest.HalfReader(bytes.NewReader(want)), &ours); err != nil || json.Unmarshal(want, &theirs) != nil {
			t.Fatal(err)
		}
		a, b := ours.Application.Stages[0], ours.Application.Stages[1]
		if plain := theirs.Application.Stages[0]; !reflect.DeepEqual(a.Sweep.Table.Unpack(), plain.Sweep.Rows) || a.Script != plain.Script || a.Sweep.Rows != nil {
			t.Errorf("read %.300q", a.Sweep.Table.Unpack())
		}
		if a.Sweep.Table != b.Sweep.Table {
			t.Error("a stage with each has its own copy of the table")
		}
	})
}

func TestRowsMayBeWrittenInAnyWayThatJSONAllows(t *testing.T) {
	var request api.Resumption
	err := ReadRequest(strings.NewReader(`{"refreshed": {"Sweep" : {"r\u006fws" :
		[ [ "\u0041" , null ] , ["b","c"]
		], "columns": ["x", "y"]}}}`), &request)
	if err != nil || !reflect.DeepEqual(request.Refreshed.Sweep.Table.Unpack(), [][]string{{"A", ""}, {"b", "c"}}) {
		t.Errorf("%+v, %v", request.Refreshed, err)
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"sweep": {"rows": [["a"], ["b", "c"]]}}`: "row 2: it has 2 values, and the first row has 1",
		`{"sweep": {"rows": [[1]]}}`:               "row 1: rows must be a list of lists of strings",
		`{"sweep": {"rows": ["a"]}}`:               "list of lists",
		`{"sweep": {"rows": [["a"],]}}`:            "list of lists",
		`{"sweep": {"rows": [["a" "b"]]}}`:         "list of lists",
		`{"sweep": {"rows": [["\x"]]}}`:            "escape",
		`{"sweep": {"rows": [["a`:                  "unexpected EOF",
		`{"sweep": {"rows": [["a"]]`:               "unexpected EOF",
		`{"sweep": {"rows": [], "colums": []}}`:    `unknown field "colums"`,
		`]]:`:                                      "invalid character",
	} {
		if err := ReadRequest(strings.NewReader(text), &api.Application{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

// endless gives a text that never ends.
type endless struct {
	text bytes.Buffer
	next func() string
}

func (e *endless) Read(buffer []byte) (int, error) {
	if e.text.Len() == 0 {
		e.text.WriteString(e.next())
	}
	return e.text.Read(buffer)
}

func TestReadingStopsAtALimit(t *testing.T) {
	repeat := func(text string) func() string {
		text = strings.Repeat(text, 100)
		return func() string { return text }
	}
	wideRow, stages := `["`+strings.Repeat("x", 50_000)+`"],`, 0
	for _, test := range []struct {
		start string
		next  func() string
		want  string
	}{
		{`{"sweep": {"rows": [`, repeat(`[],`), "10,000,000 tasks"},
		{`{"sweep": {"rows": [`, repeat(wideRow), "limit of 64"},
		{`{"sweep": {"rows": [[`, repeat(`"",`), "limit of 1000 values"},
		{`{"sweep": {"rows": [["`, repeat(`x`), "values of one task"},
		{`{"stages": [`, repeat(`{},`), "200 stages"},
		{`{"inputs": [`, repeat(`{},`), "100,000 files"},
		{`{"script": "`, repeat(wideRow[2:50_000]), "apart from its tables"},
		{`{"stages": [`, func() string {
			stages++
			return `{"sweep": {"rows": [` + strings.Repeat(wideRow, 100) + `["` + strconv.Itoa(stages) + `"]]}},`
		}, "tables of the stages add up"},
	} {
		err := ReadRequest(io.MultiReader(strings.NewReader(test.start), &endless{next: test.next}), &api.Application{})
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", test.start, err, test.want)
		}
	}
}

func TestALargeTableIsNeverHeldAsJSON(t *testing.T) {
	var builder api.TableBuilder
	for i := range 300_000 {
		builder.Add(strconv.Itoa(i))
		builder.EndRow()
	}
	sent := api.Application{Stage: api.Stage{Sweep: api.Sweep{Table: builder.Table()}}}
	var received api.Application
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	text, _ := Encode(sent)
	err := ReadRequest(text.Reader(), &received)
	runtime.ReadMemStats(&after)
	if err != nil || received.Sweep.Table.Len() != 300_000 {
		t.Fatal(err)
	}
	if allocated, size := after.TotalAlloc-before.TotalAlloc, uint64(sent.Sweep.Table.Size()); allocated > 2*size {
		t.Errorf("sending and reading a table of %d bytes allocated %d", size, allocated)
	}
}
