package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/internal/spec/command"
)

const (
	// maxValues bounds the time for a table whose cells are nearly all empty.
	maxValues = 30_000_000
	marks     = ",;\t|"
)

// separatorLine is how Excel is told the delimiter.
var separatorLine = lazy.Regexp(`^(?i:sep=([[:punct:]\t ])|"sep=([[:punct:]\t ])")[,;\t ]*[\r\n]`)

// ReadCSV reads a table with a task per row, as people and spreadsheets save
// one. The wanted names, those that the tasks use, point at the header and so
// at the delimiter. Cells stay as typed. The notes say what may surprise.
func ReadCSV(path string, wanted []string) (s api.Sweep, notes []string, err error) {
	text, err := textfile.Read(path, MaxTableSize)
	if err != nil {
		return api.Sweep{}, nil, err
	}
	s, notes, err = parseCSV(path, text, wanted)
	if err == nil && knowsNone(s.Columns, wanted) {
		return api.Sweep{}, nil, fmt.Errorf("%s: no column is named %q, as the header is %.60q; if that line is a task, add a line above it that names the columns",
			path, wanted[0], strings.Join(s.Columns, ", "))
	}
	return s, notes, err
}

// knowsNone reports whether the columns have none of the wanted names, not even misspelt.
func knowsNone(columns, wanted []string) bool {
	isNear := func(name string) bool {
		_, near := spelling.Nearest(name, columns)
		return near
	}
	return len(wanted) > 0 && len(command.UnknownNames(columns, wanted)) == len(wanted) && !slices.ContainsFunc(wanted, isNear)
}

func parseCSV(path, text string, wanted []string) (api.Sweep, []string, error) {
	rows, candidates := scanner{rest: text, line: 1}, marks+string(rune(noMark))
	if match := separatorLine().FindStringSubmatch(text); match != nil {
		rows, candidates = scanner{rest: text[len(match[0]):], line: 2}, match[1]+match[2]
	}
	rows, sectionNotes, err := chooseSection(path, rows, candidates, wanted)
	if err != nil {
		return api.Sweep{}, nil, err
	}
	l, found := findLayout(rows, candidates, wanted)
	if !found {
		return api.Sweep{}, nil, textfile.Errorf(path, rows.line, "the file is empty, or has only comments; it needs a header, then a row for each task")
	}
	t, err := newTable(l)
	if err != nil {
		return api.Sweep{}, nil, textfile.Errorf(path, l.header().line, "%w", err)
	}
	rows.delimiter = l.delimiter
	for row, found := rows.next(); found && row.line < l.header().line; {
		row, found = rows.next()
	}
	t.path, t.body, t.hashes = path, rows, countHashes(rows)
	all, err := t.readRows()
	if err != nil {
		return api.Sweep{}, nil, err
	}
	tasks, summaryNotes, err := t.withoutSummaries(all)
	if err != nil {
		return api.Sweep{}, nil, err
	}
	return api.Sweep{Columns: t.names, Table: tasks}, slices.Concat(sectionNotes, t.notes(), summaryNotes), nil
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
	if l := findByNames(samples, wanted); l.matches > 0 {
		return l, true
	}
	return findByShape(samples).orCommentAbove(), true
}

// A table is a layout whose header has been checked.
type table struct {
	layout
	names []string
	// positions gives the place of each name among a row's cells.
	positions []int
	width     int

	path string
	// body is the text under the header.
	body   scanner
	hashes hashCounts
	// firstLine and lastLine are those of the rows, once they are read.
	firstLine, lastLine int
}

func newTable(l layout) (table, error) {
	header := l.header()
	t := table{layout: l, width: header.width()}
	if err := cmp.Or(header.err, l.ambiguity); err != nil {
		return t, err
	}
	if isAllNumbers(header) || l.matches == 0 && l.headerLooksLikeValues() {
		return t, errors.New("there is no header; add a first line that names the columns, and write {{name}} in the command for a column's value")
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

// rows gives the records under the header, but for the comments.
func (t *table) rows() iter.Seq[record] {
	return func(yield func(record) bool) {
		body := t.body
		for row, found := body.next(); found; row, found = body.next() {
			if !t.hashes.isComment(row) && !yield(row) {
				return
			}
		}
	}
}

// readRows checks the rows, and keeps their named cells.
func (t *table) readRows() (*api.Table, error) {
	var kept api.TableBuilder
	count := 0
	for row := range t.rows() {
		t.firstLine, t.lastLine = cmp.Or(t.firstLine, row.line), row.line
		err := t.checkRecord(row)
		count++
		if count > MaxTasks {
			err = ErrTooManyTasks
		} else if count*len(t.names) > maxValues {
			err = errors.New("the table has more than the limit of 30,000,000 cells; split it")
		}
		if err != nil {
			return nil, textfile.Errorf(t.path, row.line, "%w", err)
		}
		for _, position := range t.positions {
			kept.Add(row.cells[position])
		}
		kept.EndRow()
	}
	if count == 0 && t.hashes.comments > 0 {
		return nil, textfile.Errorf(t.path, t.hashes.firstComment, "every row starts with #, as a comment does, so there would be no task; put a value that starts with # in quotes")
	}
	if count == 0 {
		return nil, textfile.Errorf(t.path, t.header().line, "there is no row under the header, so there would be no task")
	}
	return kept.Table(), nil
}

func (t *table) checkRecord(row record) error {
	switch {
	case row.err != nil:
		return row.err
	case row.hashed && !t.hashes.areValues():
		return fmt.Errorf("%.20q could be a value, or start a comment; put a value in quotes, or a space after the # of a comment", row.cells[0])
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

func (t *table) repeatsHeader(row record) bool {
	for i, position := range t.positions {
		if !strings.EqualFold(strings.TrimSpace(row.cells[position]), t.names[i]) {
			return false
		}
	}
	return len(t.names) > 1 // a list of words may well hold its own name
}

func (t *table) notes() (notes []string) {
	path := t.path
	if t.at > 0 {
		notes = append(notes, fmt.Sprintf("%s: the header is on line %d; what is above it is left out", path, t.header().line))
	}
	if t.matches == 0 && t.namedNumbers() == 0 {
		notes = append(notes, fmt.Sprintf("%s:%d: this line is taken as the header, and not as a task", path, t.header().line))
	}
	if t.hashes.comments > 0 {
		notes = append(notes, fmt.Sprintf("%s:%d: this line is a comment, and is left out (%s in all)", path, t.hashes.firstComment, plural(t.hashes.comments, "such line")))
	}
	// pandas and R save their row labels so.
	if t.positions[0] > 0 && slices.ContainsFunc(t.below(), func(row record) bool { return !isBlank(row.cells[0]) }) {
		notes = append(notes, path+": the first column has no name, and is left out")
	}
	return notes
}
