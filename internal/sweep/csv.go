package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spelling"
	"github.com/gridbroker/gridbroker/internal/textfile"
	"github.com/gridbroker/gridbroker/units"
)

const (
	maxFileSize = 64 * units.MiB
	// maxValues bounds the memory of a table whose cells are nearly all empty.
	maxValues = 30_000_000
	marks     = ",;\t|"
)

// separatorLine is how Excel is told the delimiter.
var separatorLine = regexp.MustCompile(`^(?i:sep=([[:punct:]\t ])|"sep=([[:punct:]\t ])")[,;\t ]*[\r\n]`)

// ReadCSV reads a table with a task per row, as people and spreadsheets save
// one. The wanted names, those that the tasks use, point at the header and so
// at the delimiter. Cells stay as typed. The notes say what may surprise.
func ReadCSV(path string, wanted []string) (s api.Sweep, notes []string, err error) {
	text, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return api.Sweep{}, nil, err
	}
	return parseCSV(path, text, wanted)
}

func parseCSV(path, text string, wanted []string) (api.Sweep, []string, error) {
	rows, candidates := scanner{rest: text, line: 1}, marks+string(rune(noMark))
	if match := separatorLine.FindStringSubmatch(text); match != nil {
		rows, candidates = scanner{rest: text[len(match[0]):], line: 2}, match[1]+match[2]
	}
	l, found := findLayout(rows, candidates, wanted)
	if !found {
		return api.Sweep{}, nil, textfile.Errorf(path, 1, "the file is empty; it needs a header, then a row for each task")
	}
	t, err := newTable(l)
	if err != nil {
		return api.Sweep{}, nil, textfile.Errorf(path, l.header().line, "%w", err)
	}
	rows.delimiter = l.delimiter
	for range l.at + 1 {
		rows.next()
	}
	count, err := t.countRows(path, rows)
	if err != nil {
		return api.Sweep{}, nil, err
	}
	return api.Sweep{Columns: t.names, Rows: t.collect(rows, count)}, t.notes(path), nil
}

func findLayout(rows scanner, candidates string, wanted []string) (layout, bool) {
	var samples []layout
	for _, mark := range []byte(candidates) {
		l := sample(rows, delimiterIn(rows.rest, mark))
		if len(l.top) == 0 {
			return l, false
		}
		samples = append(samples, l)
	}
	if l, found := findByNames(samples, wanted); found {
		return l, true
	}
	return findByShape(samples), true
}

// A table is a layout whose header is sound.
type table struct {
	layout
	names []string
	// positions gives the place of each name among a row's cells.
	positions []int
	width     int
}

func newTable(l layout) (table, error) {
	header := l.header()
	t := table{layout: l, width: header.width()}
	if err := cmp.Or(header.err, l.doubt); err != nil {
		return t, err
	}
	if isAllNumbers(header) {
		return t, errors.New("there is no header; add a first line that names the columns")
	}
	for position, cell := range header.cells {
		if !isBlank(cell) {
			t.names, t.positions = append(t.names, spelling.Tidy(cell)), append(t.positions, position)
		}
	}
	if err := checkColumns(t.names); err != nil {
		return t, err
	}
	if below := l.below(); len(t.names) == 1 && len(below) > 0 && below[0].fits(t.width) {
		if spelling.Fold(below[0].cells[t.positions[0]]) == spelling.Fold(t.names[0]) {
			return t, fmt.Errorf("the header could be this line or line %d; delete one of them, or rename the column", below[0].line)
		}
	}
	return t, nil
}

// countRows checks all the rows, before any memory is spent on them.
func (t table) countRows(path string, rows scanner) (int, error) {
	count := 0
	for row, found := rows.next(); found; row, found = rows.next() {
		err := t.checkRecord(row)
		if count++; count > MaxTasks {
			err = errTooManyTasks
		} else if count*len(t.names) > maxValues {
			err = errors.New("the table has more than the limit of 30,000,000 cells; split it")
		}
		if err != nil {
			return 0, textfile.Errorf(path, row.line, "%w", err)
		}
	}
	if count == 0 {
		return 0, textfile.Errorf(path, t.header().line, "there is no row under the header, so there would be no task")
	}
	return count, nil
}

func (t table) checkRecord(row record) error {
	switch {
	case row.err != nil:
		return row.err
	case len(row.cells) < t.width:
		return fmt.Errorf("this row has %s, but the header on line %d has %d; complete the row, or delete it", plural(len(row.cells), "cell"), t.header().line, t.width)
	case row.width() > t.width:
		return fmt.Errorf("this row has %s, but the header on line %d has %d; put a value that holds %q in quotes, or name the column", plural(row.width(), "cell"), t.header().line, t.width, t.delimiter.mark)
	case t.repeatsHeader(row):
		return errors.New("this row repeats the header; delete it")
	}
	for position := 1; position < t.width; position++ {
		if isBlank(t.header().cells[position]) && !isBlank(row.cells[position]) {
			return fmt.Errorf("column %d has a value, but no name in the header on line %d; name it, or delete it", position+1, t.header().line)
		}
	}
	return checkRow(row.cells)
}

func (t table) repeatsHeader(row record) bool {
	for i, position := range t.positions {
		if !strings.EqualFold(strings.TrimSpace(row.cells[position]), t.names[i]) {
			return false
		}
	}
	return len(t.names) > 1 // a list of words may well hold its own name
}

func (t table) collect(rows scanner, count int) [][]string {
	collected := make([][]string, 0, count)
	values := make([]string, 0, count*len(t.names))
	for row, found := rows.next(); found; row, found = rows.next() {
		for _, position := range t.positions {
			values = append(values, row.cells[position])
		}
		collected = append(collected, slices.Clip(values[len(values)-len(t.names):]))
	}
	return collected
}

func (t table) notes(path string) []string {
	var notes []string
	if t.at > 0 {
		notes = append(notes, fmt.Sprintf("%s: the header is on line %d; what is above it is left out", path, t.header().line))
	}
	if below := t.below(); len(below) > 0 && t.moved(t.at+1).namedNumbers() > 0 {
		notes = append(notes, fmt.Sprintf("%s:%d: this row is a task, but unlike those below it has no number; if it holds units, delete it", path, below[0].line))
	}
	// pandas and R save their row labels so.
	if t.positions[0] > 0 && slices.ContainsFunc(t.below(), func(row record) bool { return !isBlank(row.cells[0]) }) {
		notes = append(notes, path+": the first column has no name, and is left out")
	}
	return notes
}
