package document

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/units"
)

// longestEscape is how many bytes JSON may take for one, as in \u0001.
const longestEscape = 6

var errNotRows = errors.New(`rows must be a list of lists of strings, like [["1", "a"], ["2", "b"]]`)

// takeTable reads what follows the opening bracket of a sweep's rows, and passes on the table's number.
func (s *splitter) takeTable() error {
	t := tableReader{splitter: s}
	for more, err := s.firstItem(); more || err != nil; more, err = s.nextItem() {
		if err == nil {
			err = t.readRow()
		}
		if err != nil {
			return fmt.Errorf("sweep: row %d: %w", t.builder.Len()+1, err)
		}
	}
	table := t.builder.Table()
	// A stage with each repeats the table of another.
	if same := slices.IndexFunc(s.tables, func(other *api.Table) bool { return sweep.Equal(api.Sweep{Table: table}, api.Sweep{Table: other}) }); same >= 0 {
		table = s.tables[same]
	} else {
		s.size += t.size
	}
	if s.limited && s.size > sweep.MaxTablesSize {
		return sweep.ErrTablesTooLarge
	}
	fmt.Fprintf(&s.rest, `[["%d"]]`, len(s.tables))
	s.tables = append(s.tables, table)
	return nil
}

// tableReader reads the rows of one table.
type tableReader struct {
	*splitter
	builder api.TableBuilder
	width   int
	// size is that of the rows in a CSV file.
	size units.Bytes
}

func (t *tableReader) readRow() error {
	if err := t.expect('['); err != nil {
		return err
	}
	cells, start := 0, t.size
	for more, err := t.firstItem(); more || err != nil; more, err = t.nextItem() {
		if err == nil {
			err = t.readCell()
		}
		cells++
		if err == nil && t.limited {
			err = sweep.CheckRowSize(cells, t.size-start-units.Bytes(cells))
		}
		if err != nil {
			return err
		}
	}
	t.rows++
	switch {
	case t.builder.Len() > 0 && cells != t.width:
		return fmt.Errorf("it has %d values, and the first row has %d", cells, t.width)
	case t.limited && t.rows > sweep.MaxTasks:
		return sweep.ErrTooManyTasks
	case t.limited && t.size > sweep.MaxTableSize:
		return fmt.Errorf("the table is larger than the limit of %s; split it", sweep.MaxTableSize)
	}
	t.width = cells
	t.builder.EndRow()
	return nil
}

// readCell takes null for an empty string, as encoding/json does.
func (t *tableReader) readCell() error {
	var cell []byte
	switch c, err := t.nextByte(); {
	case err != nil:
		return err
	case c == '"':
		if err := t.readString(); err != nil {
			return err
		}
		if cell, err = unquote(t.quoted); err != nil {
			return err
		}
	default:
		if rest, _ := t.text.Peek(len("ull")); c != 'n' || string(rest) != "ull" {
			return errNotRows
		}
		_, _ = t.text.Discard(len("ull")) // It has been peeked at.
	}
	t.builder.AddBytes(cell)
	t.size += units.Bytes(len(cell) + 1)
	return nil
}

// readString reads what follows an opening quote into t.quoted.
func (t *tableReader) readString() error {
	for t.inString, t.quoted = true, append(t.quoted[:0], '"'); t.inString; {
		piece, err := t.readPiece()
		t.quoted = append(t.quoted, piece...)
		if err != nil {
			return err
		}
		if t.limited && units.Bytes(len(t.quoted)) > longestEscape*sweep.MaxRowSize {
			return sweep.ErrRowTooLarge
		}
	}
	return nil
}

// unquote leaves to encoding/json each string that is not plain ASCII.
func unquote(quoted []byte) ([]byte, error) {
	if len(quoted) >= 2 && !slices.ContainsFunc(quoted, func(c byte) bool { return c < ' ' || c > '~' || c == '\\' }) {
		return quoted[1 : len(quoted)-1], nil
	}
	var text string
	err := json.Unmarshal(quoted, &text)
	return []byte(text), err
}

// firstItem reports whether the list that has just opened has an item.
func (s *splitter) firstItem() (bool, error) {
	c, err := s.nextByte()
	if err != nil || c == ']' {
		return false, err
	}
	return true, s.text.UnreadByte()
}

// nextItem reports whether another item follows the one that has been read.
func (s *splitter) nextItem() (bool, error) {
	c, err := s.nextByte()
	if err == nil && c != ',' && c != ']' {
		err = errNotRows
	}
	return c == ',', err
}

func (s *splitter) expect(want byte) error {
	c, err := s.nextByte()
	if err == nil && c != want {
		return errNotRows
	}
	return err
}

// nextByte skips white space.
func (s *splitter) nextByte() (byte, error) {
	for {
		if c, err := s.text.ReadByte(); err != nil || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c, cutShort(err)
		}
	}
}
