package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/internal/spec/command"
)

// sampleSize is how many rows are looked at to find the header.
const sampleSize = 100

// number matches a numeric cell. It allows trailing semicolons, which stay attached when the wrong delimiter is
// tried.
var number = lazy.Regexp(`^\s*[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?[\s;]*$`)

// A layout is one way to read the top of a file: a delimiter, and a row as the header.
type layout struct {
	delimiter delimiter
	// top holds the first rows. The only comment among them is one that is tried as the header.
	top      []record
	comments []record
	at       int
	// matches counts the wanted names that the header has.
	matches int
	// ambiguity, if set, says why the file could also be read in another way.
	ambiguity error
}

// sample reads the top of the scanner's text with a delimiter.
func sample(s scanner, d delimiter) layout {
	s.delimiter, s.cells = d, nil
	l := layout{delimiter: d}
	for afterGap := false; len(l.top) < sampleSize; {
		row, found := s.next()
		if !found {
			break
		}
		afterGap = afterGap || row.afterGap
		if !row.comment {
			row.cells, row.afterGap, afterGap = slices.Clone(row.cells), afterGap, false
			l.top = append(l.top, row)
		} else if len(l.comments) < sampleSize && mayBeHeader(row) {
			row.cells = slices.Clone(row.cells)
			l.comments = append(l.comments, row)
		}
	}
	return l
}

func (l layout) header() record  { return l.top[l.at] }
func (l layout) above() []record { return l.top[:l.at] }
func (l layout) below() []record { return l.top[l.at+1:] }

func (l layout) moved(at int) layout {
	l.at = at
	return l
}

// fits reports whether there are rows under the header, all of its width.
func (l layout) fits() bool {
	width := l.header().width()
	return len(l.below()) > 0 && !slices.ContainsFunc(l.below(), func(row record) bool { return !row.fits(width) })
}

// namedNumbers counts the columns of numbers under a header that has none.
// They are the best sign that a row is a header.
func (l layout) namedNumbers() int {
	if !l.fits() || hasNumber(l.header()) {
		return 0
	}
	columns := 0
	for column := range l.header().width() {
		if !slices.ContainsFunc(l.below(), func(row record) bool { return !number().MatchString(row.cells[column]) }) {
			columns++
		}
	}
	return columns
}

func hasNumber(row record) bool    { return row.count(number().MatchString) > 0 }
func isAllNumbers(row record) bool { return row.count(number().MatchString) == row.filled() }

// findByNames takes as the header the row that has most of the wanted names.
// If no row has any, the result has no matches.
func findByNames(samples []layout, wanted []string) (best layout) {
	for _, sample := range samples {
		for _, l := range sample.headers(wanted) {
			l.matches = l.header().countNames(wanted)
			if l.matches == 0 || l.continuesTable() || len(samples) > 1 && !l.suitsDelimiter(wanted) {
				continue
			}
			if l.matches > best.matches || l.matches == best.matches && l.isBetterThan(best) {
				best = l
			}
		}
	}
	return best
}

// headers gives a layout for each line that could be the header: the rows, then
// the comments, but for one that only describes the row under it.
func (l layout) headers(wanted []string) (all []layout) {
	for at := range l.top {
		all = append(all, l.moved(at))
	}
	for _, comment := range slices.Backward(l.comments) {
		if c := l.withHeader(comment); c.fits() && c.below()[0].countNames(wanted) < comment.countNames(wanted) {
			all = append(all, c)
		}
	}
	return all
}

func (r record) countNames(wanted []string) int {
	if len(wanted) == 0 || r.isTooLargeForHeader() {
		return 0
	}
	return len(wanted) - len(command.UnknownNames(r.cells, wanted))
}

// continuesTable reports whether the header is rather a row of values, one of which happens to be a name.
func (l layout) continuesTable() bool {
	header := l.header()
	return l.at > 0 && !header.afterGap && (header.comment || hasNumber(header)) && l.top[l.at-1].filled() == header.filled()
}

// suitsDelimiter reports whether the header has the delimiter. With none, it
// must hold no other, unless that is part of a wanted name.
func (l layout) suitsDelimiter(wanted []string) bool {
	cells := l.header().cells
	if l.delimiter.mark != noMark {
		return len(cells) > 1
	}
	return !strings.ContainsAny(cells[0], marks) || spelling.Fold(cells[0]) == spelling.Fold(wanted[0])
}

// isBetterThan reports whether l is a better header than other, which has as many of the wanted names but may be
// only a title.
func (l layout) isBetterThan(other layout) bool {
	if !l.fits() || l.header().comment && other.fits() {
		return false
	}
	if l.header().filled() != other.header().filled() {
		return !other.fits() || l.header().filled() > other.header().filled()
	}
	return hasNumber(other.header()) && l.namedNumbers() > 0
}

var (
	letters = lazy.Regexp(`\pL+`)
	digits  = lazy.Regexp(`\d+`)
)

// shape gives the same text for RUN01 and ERR7, and for a/b.fq and c/d.fq.
func shape(cell string) string {
	return digits().ReplaceAllString(letters().ReplaceAllString(strings.TrimSpace(cell), "a"), "0")
}

// headerLooksLikeValues reports whether a cell of the header is a number, a code or a path like one under it.
func (l layout) headerLooksLikeValues() bool {
	if !l.fits() || l.namedNumbers() > 0 {
		return false
	}
	for column, cell := range l.header().cells[:l.header().width()] {
		own := shape(cell)
		alike := func(row record) bool { return shape(row.cells[column]) == own }
		if strings.ContainsAny(own, "0./") && slices.ContainsFunc(l.below(), alike) {
			return true
		}
	}
	return false
}

// findByShape finds the header when no name points at it. The last sample is
// the one for a file of one column.
func findByShape(samples []layout) layout {
	var tables []layout
	for _, l := range samples {
		if table, found := l.firstWideRow(); found {
			tables = append(tables, table)
		}
	}
	if len(tables) == 0 {
		return oneColumn(samples).pastTitles()
	}
	slices.SortStableFunc(tables, func(a, b layout) int { return cmp.Compare(a.header().line, b.header().line) })
	sound := slices.DeleteFunc(slices.Clone(tables), func(l layout) bool { return l.ambiguity != nil || !l.fits() })
	if len(sound) == 0 {
		return tables[0]
	}
	if len(sound) > 1 && sound[0].header().line == sound[1].header().line {
		sound[0].ambiguity = fmt.Errorf("the columns could be separated by %q or by %q; add a first line that says which, such as sep=%[2]c", sound[0].delimiter.mark, sound[1].delimiter.mark)
	}
	return sound[0]
}

// firstWideRow takes as the header the first row of several cells, unless it is
// a number with a decimal comma.
func (l layout) firstWideRow() (layout, bool) {
	l.at = slices.IndexFunc(l.top, func(row record) bool { return row.filled() > 1 })
	if l.at < 0 || l.at > 0 && len(l.top[0].cells) == 1 && isAllNumbers(l.header()) {
		return l, false
	}
	if l.at > 0 && !l.header().afterGap && l.namedNumbers() == 0 && !isTitle(l.top[0]) {
		l.ambiguity = fmt.Errorf("this could be the header, or a value in a single column named on line %d; delete the lines above the header, or put each value that holds %q in quotes", l.top[0].line, l.delimiter.mark)
	}
	return l.pastTitles(), true
}

// isTitle reports whether a row of one filled cell cannot be the header of a
// single column: it is padded with empty cells, or a sentence.
func isTitle(row record) bool {
	return len(row.cells) > 1 || len(strings.Fields(row.cells[0])) > 2
}

// oneColumn gives the layout of a single column, which empty ones may surround.
func oneColumn(samples []layout) layout {
	for _, l := range samples {
		if len(l.top) > 0 && len(l.top[0].cells) > 1 {
			return l
		}
	}
	return samples[len(samples)-1]
}

// pastTitles moves the header down to a row of words above columns of numbers,
// where the rows before it are clearly no part of that table.
func (l layout) pastTitles() layout {
	for at := l.at + 1; at < len(l.top) && !hasNumber(l.top[at-1]); at++ {
		lower := l.moved(at)
		header, numbers := lower.header(), lower.namedNumbers()
		if numbers == 0 {
			continue
		}
		allNumbers := numbers == header.filled()
		alike := slices.ContainsFunc(lower.above(), func(row record) bool { return row.filled() == header.filled() })
		switch {
		case allNumbers && header.afterGap, !alike && (allNumbers || !l.fits()):
			return lower
		case allNumbers:
			lower.ambiguity = fmt.Errorf("the header could be this line or line %d; delete the lines above the header, or use a column's name in the command", l.header().line)
			return lower
		}
	}
	return l
}
