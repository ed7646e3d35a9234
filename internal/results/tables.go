package results

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

// cell is one value of a row. A number that is not known yet has no text.
type cell struct {
	text   string
	number bool
}

func ownColumns() []string {
	return []string{"index", "state", "exit_code", "site", "cluster", "runtime_s", "cost", "attempts"}
}

// cells gives the row of a task: its parameters, then ownColumns.
func cells(task api.Task) []cell {
	var row []cell
	for _, value := range task.Values {
		row = append(row, cell{text: value})
	}
	exitCode := ""
	if task.ExitCode != nil {
		exitCode = strconv.Itoa(*task.ExitCode)
	}
	seconds := float64(task.Runtime.Duration().Round(time.Microsecond)) / float64(time.Second)
	return append(row,
		cell{text: strconv.Itoa(task.Index), number: true},
		cell{text: string(task.State)},
		cell{text: exitCode, number: true},
		cell{text: task.Site},
		cell{text: task.Cluster},
		cell{text: strconv.FormatFloat(seconds, 'f', -1, 64), number: true},
		cell{text: task.Cost.String(), number: true},
		cell{text: strconv.Itoa(task.Attempts), number: true},
	)
}

func (c cell) json() []byte {
	switch {
	case !c.number:
		quoted, _ := json.Marshal(c.text) // No string fails to encode.
		return quoted
	case c.text == "":
		return []byte("null")
	}
	return []byte(c.text)
}

// tables writes results.csv and results.jsonl side by side.
type tables struct {
	csv   *csv.Writer
	jsonl io.Writer
	keys  [][]byte
}

func newTables(csvFile, jsonlFile io.Writer, sweepColumns []string) *tables {
	t := &tables{csv: csv.NewWriter(csvFile), jsonl: jsonlFile}
	var header []string
	for _, column := range slices.Concat(sweepColumns, ownColumns()) {
		header = append(header, guard(column))
		t.keys = append(t.keys, cell{text: column}.json())
	}
	_ = t.csv.Write(header) // The writer keeps its error for flush.
	return t
}

func (t *tables) add(task api.Task) error {
	row := cells(task)
	if len(row) != len(t.keys) {
		return fmt.Errorf("task %d has %d values for %d columns", task.Index, len(row), len(t.keys))
	}
	record := make([]string, len(row))
	// The object is put together here because a map would lose the order of the columns.
	object := []byte{'{'}
	for i, value := range row {
		record[i] = guard(value.text)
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
