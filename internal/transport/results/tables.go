package results

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/cell"
	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/units"
)

// field is one value of a row. A number that is not known yet has no text, nor has a parameter of another stage.
type field struct {
	text string
	// number says that the text is JSON as it stands.
	number bool
}

func ownColumns() []string {
	return []string{"index", "state", "exit_code", "site", "cluster", "runtime_s", "cost", "attempts"}
}

// lastColumns were added after the first release, and so yield their names to parameters.
func lastColumns() []string { return []string{"inputs_version", "peak_memory_bytes", "cpu_time_s"} }

// fields gives the row of a task: its stage, the parameters, ownColumns, its result, then lastColumns.
// Scripts read columns by position, so a new one goes last.
func (t *tables) fields(task api.Task) []field {
	row := make([]field, 0, len(t.keys))
	if t.withStage {
		row = append(row, field{text: task.Stage})
	}
	for _, position := range t.positions {
		if position < 0 {
			row = append(row, field{number: true})
		} else {
			row = append(row, field{text: task.Values[position]})
		}
	}
	exitCode := ""
	if task.ExitCode != nil {
		exitCode = strconv.Itoa(*task.ExitCode)
	}
	row = append(row,
		field{text: strconv.Itoa(task.Index), number: true},
		field{text: string(task.State)},
		field{text: exitCode, number: true},
		field{text: task.Site},
		field{text: task.Cluster},
		secondsField(task.Runtime),
		field{text: task.Cost.String(), number: true},
		field{text: strconv.Itoa(task.Attempts), number: true},
	)
	for _, key := range t.resultKeys {
		row = append(row, resultField(task.Result[key]))
	}
	version := field{number: true}
	if task.InputsVersion > 0 {
		version.text = strconv.Itoa(task.InputsVersion)
	}
	memory, cpu := field{number: true}, field{number: true}
	if task.Usage != (api.Usage{}) {
		memory.text, cpu = strconv.FormatInt(int64(task.PeakMemory), 10), secondsField(task.CPUTime)
	}
	return append(row, version, memory, cpu)
}

func secondsField(length units.Seconds) field {
	seconds := float64(length.Duration().Round(time.Microsecond)) / float64(time.Second)
	return field{text: strconv.FormatFloat(seconds, 'f', -1, 64), number: true}
}

// Text gives a value of a task's result as it appears in results.csv, before formulas are escaped.
func Text(value json.RawMessage) string { return resultField(value).text }

// resultField keeps a number as the task wrote it, and a list or an object as JSON.
func resultField(value json.RawMessage) field {
	var text string
	if bytes.HasPrefix(value, []byte(`"`)) && json.Unmarshal(value, &text) == nil {
		return field{text: text}
	}
	var compact bytes.Buffer
	if json.Compact(&compact, value) != nil || compact.String() == "null" {
		return field{number: true}
	}
	return field{text: compact.String(), number: true}
}

func (f field) json() []byte {
	switch {
	case !f.number:
		quoted, _ := json.Marshal(f.text) // No string fails to encode.
		return quoted
	case f.text == "":
		return []byte("null")
	}
	return []byte(f.text)
}

// tables writes results.csv and results.jsonl side by side.
type tables struct {
	csv   *csv.Writer
	jsonl io.Writer
	keys  [][]byte

	withStage                bool
	sweepColumns, resultKeys []string
	// positions gives the place of each of sweepColumns among the values of a task of this page, or -1.
	positions []int
	values    int
}

func newTables(csvFile, jsonlFile io.Writer, withStage bool, sweepColumns, resultKeys []string) *tables {
	t := &tables{csv: csv.NewWriter(csvFile), jsonl: jsonlFile, withStage: withStage, sweepColumns: sweepColumns, resultKeys: resultKeys}
	var leading, results, header []string
	for _, key := range resultKeys {
		results = append(results, "result."+key)
	}
	if withStage {
		leading = []string{"stage"}
	}
	for _, column := range slices.Concat(leading, parameterHeadings(sweepColumns), ownColumns(), results, lastHeadings(sweepColumns)) {
		header = append(header, cell.Text(column))
		t.keys = append(t.keys, field{text: column}.json())
	}
	_ = t.csv.Write(header) // The writer keeps its error for flush.
	return t
}

// expect says which columns the values of the next tasks are in.
func (t *tables) expect(columns []string) {
	var folded []string
	for _, column := range columns {
		folded = append(folded, spelling.Fold(column))
	}
	t.positions, t.values = nil, len(columns)
	for _, column := range t.sweepColumns {
		t.positions = append(t.positions, slices.Index(folded, spelling.Fold(column)))
	}
}

func (t *tables) add(task api.Task) error {
	if len(task.Values) != t.values {
		return fmt.Errorf("task %s has %d values for %d columns", taskPath(task), len(task.Values), t.values)
	}
	row := t.fields(task)
	record := make([]string, len(row))
	// The object is put together here because a map would lose the order of the columns.
	object := []byte{'{'}
	for i, value := range row {
		record[i] = cell.Text(value.text)
		if i > 0 {
			object = append(object, ',')
		}
		object = append(append(append(object, t.keys[i]...), ':'), value.json()...)
	}
	if _, err := t.jsonl.Write(append(object, "}\n"...)); err != nil {
		return err
	}
	return t.csv.Write(record)
}

func (t *tables) flush() error {
	t.csv.Flush()
	return t.csv.Error()
}
