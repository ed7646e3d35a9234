package sweep

import (
	"errors"
	"fmt"
	"strings"
)

// A delimiter is what stands between two cells.
type delimiter struct {
	mark byte
	// padding is what to trim from a cell: a space in a table typed like "a, b", and else nothing.
	padding string
}

// noMark reads each line as one cell. No text holds this byte.
const noMark = 0

// delimiterIn takes spaces for padding only if one follows the first mark of
// text, and every other mark that no quote follows. Comments, rules and a mark
// that ends its line do not count.
func delimiterIn(text string, mark byte) delimiter {
	d, m := delimiter{mark: mark}, string(mark)
	if !strings.Contains(text, m+" ") {
		return d
	}
	for line := range strings.FieldsFuncSeq(text, isLineEnd) {
		marks := strings.Count(strings.TrimRight(line, m), m)
		if marks == 0 || isComment(line) || strings.Trim(line, m+"-: ") == "" {
			continue
		}
		spaced := strings.Count(line, m+" ")
		if spaced+strings.Count(line, m+`"`) < marks || spaced == 0 && d.padding == "" {
			return delimiter{mark: mark}
		}
		d.padding = " "
	}
	return d
}

func isLineEnd(r rune) bool { return r == '\n' || r == '\r' }

// maxCells is the width of a spreadsheet, whose empty columns may all be saved.
const maxCells = 16384

var (
	errOpenQuote  = errors.New(`a cell starts with " and does not end with one; put the whole cell in quotes, and double each " inside it`)
	errLineLength = fmt.Errorf("this line has more than the limit of %d cells", maxCells)
)

// A record is one row of a CSV file.
type record struct {
	line  int
	cells []string
	// afterGap says that an empty row comes just before it.
	afterGap bool
	// comment says that the line is a comment. Its cells may still be the header.
	comment bool
	// hashed says that the line starts with #, but as a value such as #ff0000 does.
	hashed bool
	err    error
}

// scanner cuts text into records. Unlike encoding/csv, it takes a quote inside
// an unquoted cell as text while it stays strict on quoted cells, and it can go
// on after a malformed line, as a title may be.
type scanner struct {
	rest string
	// line is the number of the line that rest starts.
	line      int
	delimiter delimiter
	cells     []string
}

// next gives the next record that is not empty. Its cells last until the next call.
func (s *scanner) next() (record, bool) {
	for afterGap := false; s.rest != ""; afterGap = true {
		if rest := strings.TrimLeft(s.rest, "\n"); len(rest) < len(s.rest) {
			s.rest, s.line = rest, s.line+len(s.rest)-len(rest)
			continue
		}
		row := record{line: s.line, afterGap: afterGap, comment: isComment(s.rest)}
		row.hashed = !row.comment && startsWithHash(s.rest)
		start, filled := s.rest, true
		if row.comment {
			row.err = s.scanComment()
		} else if filled, row.err = s.scanCells(); row.err != nil {
			s.rest, s.line = start, row.line
			s.cells = append(s.cells[:0], s.cutBefore(noMark))
		}
		s.rest, s.line = s.rest[min(1, len(s.rest)):], s.line+1
		if filled || row.err != nil {
			row.cells = s.cells
			return row, true
		}
	}
	return record{}, false
}

// scanComment reads the cells of one line only, so that a stray quote cannot swallow the next rows.
func (s *scanner) scanComment() error {
	line := scanner{rest: s.cutBefore(noMark), delimiter: s.delimiter, cells: s.cells}
	_, err := line.scanCells()
	s.cells = line.cells
	return err
}

// scanCells reads up to the end of a record, and reports whether it holds anything.
func (s *scanner) scanCells() (filled bool, err error) {
	for s.cells = s.cells[:0]; len(s.cells) < maxCells; s.rest = s.rest[1:] {
		s.rest = strings.TrimLeft(s.rest, s.delimiter.padding)
		var cell string
		if strings.HasPrefix(s.rest, `"`) {
			if cell, err = s.cutQuoted(); err != nil {
				return false, err
			}
			filled = filled || cell != ""
		} else {
			cell = strings.TrimRight(s.cutBefore(s.delimiter.mark), s.delimiter.padding)
			filled = filled || !isBlank(cell)
		}
		s.cells = append(s.cells, cell)
		if s.rest == "" || s.rest[0] != s.delimiter.mark {
			return filled, nil
		}
	}
	return false, errLineLength
}

// cutBefore takes the text up to a mark or the end of the line.
func (s *scanner) cutBefore(mark byte) string {
	end := 0
	for end < len(s.rest) && s.rest[end] != mark && s.rest[end] != '\n' && s.rest[end] != '\r' {
		end++
	}
	cell := s.rest[:end]
	s.rest = s.rest[end:]
	return cell
}

func (s *scanner) cutQuoted() (string, error) {
	for end := 1; ; end += 2 {
		quote := strings.IndexByte(s.rest[end:], '"')
		if quote < 0 {
			return "", errOpenQuote
		}
		end += quote
		if strings.HasPrefix(s.rest[end:], `""`) {
			continue
		}
		cell := s.rest[1:end]
		s.rest, s.line = s.rest[end+1:], s.line+strings.Count(cell, "\n")
		if !isBlank(s.cutBefore(s.delimiter.mark)) {
			return "", errOpenQuote
		}
		return strings.ReplaceAll(cell, `""`, `"`), nil
	}
}

func isBlank(cell string) bool { return strings.TrimSpace(cell) == "" }

// width counts the cells up to the last one that holds something.
func (r record) width() int {
	width := len(r.cells)
	for width > 0 && isBlank(r.cells[width-1]) {
		width--
	}
	return width
}

// count gives how many cells are of a kind.
func (r record) count(kind func(string) bool) int {
	count := 0
	for _, cell := range r.cells {
		if kind(cell) {
			count++
		}
	}
	return count
}

func (r record) filled() int { return len(r.cells) - r.count(isBlank) }

// isTooLargeForHeader reports whether checkColumns would refuse the row, so that the search for names can skip it.
func (r record) isTooLargeForHeader() bool {
	return r.filled() > maxColumns || r.count(isLongName) > 0
}

// fits reports whether r has a cell for each of a header's names, and nothing beyond.
func (r record) fits(headerWidth int) bool {
	return r.err == nil && len(r.cells) >= headerWidth && r.width() <= headerWidth
}
