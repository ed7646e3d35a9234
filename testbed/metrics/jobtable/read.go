package jobtable

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/testbed/metrics"
	"github.com/gridbroker/gridbroker/units"
)

// headSize is how much of a file is searched for the header.
const headSize = 64 << 10

func neededColumns() []string {
	return []string{idColumn, coresColumn, submitColumn, startColumn, endColumn}
}

// Read gives the jobs of a table, also after a spreadsheet has saved it again.
func Read(path string) ([]metrics.Outcome, error) { return textfile.ReadStream(path, readJobs) }

func readJobs(stream textfile.Stream) ([]metrics.Outcome, error) {
	content, _, err := stream.Open(textfile.Limits{
		Size: 4 * units.GiB, Line: 64 * units.MiB, Entries: 10_000_000, EntryName: "jobs", Header: 1, Advice: "replay a shorter period",
	})
	if err != nil {
		return nil, err
	}
	path, text := stream.Path, bufio.NewReaderSize(content, headSize)
	head, err := text.Peek(headSize)
	if err != nil && err != io.EOF {
		return nil, textfile.PathError(path, err)
	}
	h, err := findHeader(string(head))
	if err != nil {
		return nil, textfile.PathError(path, err)
	}
	_, _ = text.Discard(h.end) // Peek has seen these bytes.

	var outcomes []metrics.Outcome
	for rows := newReader(text, h.delimiter); ; {
		row, err := rows.Read()
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, textfile.Errorf(path, h.line+syntax.StartLine, "%w", syntax.Err)
		}
		switch {
		case err == io.EOF:
			return outcomes, nil
		case err != nil:
			return nil, textfile.PathError(path, err)
		case !slices.ContainsFunc(row, func(cell string) bool { return strings.TrimSpace(cell) != "" }):
			continue
		}
		outcome, err := h.outcome(row)
		if err != nil {
			line, _ := rows.FieldPos(0)
			return nil, textfile.Errorf(path, h.line+line, "%w", err)
		}
		outcomes = append(outcomes, outcome)
	}
}

func newReader(text io.Reader, delimiter rune) *csv.Reader {
	rows := csv.NewReader(text)
	rows.Comma, rows.FieldsPerRecord, rows.ReuseRecord, rows.TrimLeadingSpace = delimiter, -1, true, delimiter != '\t'
	return rows
}

type header struct {
	delimiter rune
	// line is its number, and end the offset of the next.
	line, end int
	positions map[string]int
}

// findHeader takes the first line that has a column of job IDs.
func findHeader(head string) (h header, err error) {
	for line := range strings.Lines(head) {
		h.line, h.end = h.line+1, h.end+len(line)
		if strings.Contains(strings.TrimSpace(line), "\r") {
			return h, errors.New("its lines end in CR alone, as on old Macs; save it as CSV UTF-8")
		}
		for _, h.delimiter = range ",;\t|" {
			names, _ := newReader(strings.NewReader(line), h.delimiter).Read()
			for i, name := range names {
				names[i] = strings.ReplaceAll(spelling.Fold(name), " ", "_")
			}
			if len(names) > 1 && slices.Contains(names, idColumn) {
				return h, h.locate(names)
			}
		}
	}
	return h, fmt.Errorf("no header names the column %s; give a file that `sim replay --jobs-csv` or Batsim wrote", idColumn)
}

func (h *header) locate(names []string) error {
	h.positions = map[string]int{}
	for _, column := range neededColumns() {
		at := slices.Index(names, column)
		if at < 0 {
			return fmt.Errorf("the header on line %d lacks the column %s", h.line, column)
		}
		if slices.Contains(names[at+1:], column) {
			return fmt.Errorf("the header on line %d has the column %s twice; delete one", h.line, column)
		}
		h.positions[column] = at
	}
	return nil
}

func (h header) outcome(row []string) (metrics.Outcome, error) {
	var failure error
	text := func(column string) string {
		if at := h.positions[column]; at < len(row) {
			return strings.TrimSpace(row[at])
		}
		failure = cmp.Or(failure, fmt.Errorf("this row ends before its %s; complete it, or delete it", column))
		return ""
	}
	number := func(column string) float64 {
		const most = math.MaxInt64 / float64(time.Second)
		value, err := strconv.ParseFloat(text(column), 64)
		if err != nil || !(value >= 0 && value < most) {
			failure = cmp.Or(failure, fmt.Errorf("%s is %q; it must be a number from 0 to 9e9, written like 1234.5", column, text(column)))
		}
		return value
	}
	moment := func(column string) time.Duration {
		return time.Duration(math.Round(number(column) * float64(time.Second)))
	}
	o := metrics.Outcome{
		ID: strings.Clone(text(idColumn)), Cores: int(number(coresColumn)),
		Submit: moment(submitColumn), Start: moment(startColumn), End: moment(endColumn),
	}
	if failure == nil && (o.Start < o.Submit || o.End < o.Start || o.End == o.Submit) {
		return o, fmt.Errorf("job %q is not submitted, started and finished in that order", o.ID)
	}
	return o, failure
}
