package sweep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/lazy"
)

var (
	// hashValue matches the start of a line that may be a value: a colour, or a spreadsheet's error.
	hashValue = lazy.Regexp(`^ *#(?:[[:xdigit:]]{3,4}|[[:xdigit:]]{6}|[[:xdigit:]]{8}|N/A|NAME\?|[A-Z/0]+!) *(?:[,;\t|\r\n]|$)`)
	// hashNumber matches a cell such as #100, which could be a colour or a number that was commented out.
	hashNumber = lazy.Regexp(`^ *#\d+ *$`)
)

func startsWithHash(text string) bool { return strings.HasPrefix(strings.TrimLeft(text, " "), "#") }

// isComment looks at the first line of text. The fence of a table copied from Markdown counts as a comment.
func isComment(text string) bool {
	rest, hashed := strings.CutPrefix(strings.TrimLeft(text, " "), "#")
	if !hashed {
		return strings.HasPrefix(text, "```")
	}
	// The pattern is slow, and most comments need none.
	return rest == "" || rest[0] <= '#' || !hashValue().MatchString(text)
}

// mayBeHeader leaves out the ## lines, of which a VCF file has hundreds above its header.
func mayBeHeader(comment record) bool {
	return comment.err == nil && startsWithHash(comment.cells[0]) && !strings.HasPrefix(comment.cells[0], "##")
}

// withHeader gives the layout whose header is a comment, as in "#sample,reads".
func (l layout) withHeader(comment record) layout {
	l.at, _ = slices.BinarySearchFunc(l.top, comment.line, func(row record, line int) int { return row.line - line })
	l.top = slices.Insert(slices.Clone(l.top), l.at, comment)
	return l
}

// orCommentAbove checks a header that was found by its shape against the
// comments above it. One with a name for each column may be the true header.
func (l layout) orCommentAbove() layout {
	if l.at > 0 || l.ambiguity != nil || l.namedNumbers() > 0 {
		return l
	}
	for _, comment := range slices.Backward(l.comments) {
		c := l.withHeader(comment)
		isSentence := comment.filled() == 1 && len(strings.Fields(strings.TrimLeft(comment.cells[0], "# "))) != 1
		if c.at > 0 || !c.fits() || isSentence {
			continue
		}
		if c.namedNumbers() == 0 {
			c.ambiguity = fmt.Errorf("the header could be this line or line %d; remove the # from a header, delete a comment, or use a column's name in the command", l.header().line)
		}
		return c
	}
	return l
}

// hashCounts counts the kinds of cell in the first column, to decide whether lines that start with # are comments
// or values.
type hashCounts struct {
	// numbers and words count the rows that do not start with #, by their first cell.
	numbers, words int
	// hashedWords counts the rows such as #ff0000, but not #100.
	hashedWords            int
	comments, firstComment int
}

func countHashes(body scanner) (h hashCounts) {
	if !strings.Contains(body.rest, "#") {
		return h
	}
	for rows := body; ; {
		row, found := rows.next()
		if !found {
			break
		}
		switch {
		case h.isComment(row) && !row.hashed:
		case row.hashed && hashNumber().MatchString(row.cells[0]):
		case row.hashed:
			h.hashedWords++
		case startsWithHash(row.cells[0]): // It is in quotes, so it tells nothing of the others.
		case number().MatchString(row.cells[0]):
			h.numbers++
		default:
			h.words++
		}
	}
	for row, found := body.next(); found; row, found = body.next() {
		if h.isComment(row) {
			h.comments++
			if h.firstComment == 0 {
				h.firstComment = row.line
			}
		}
	}
	return h
}

// isComment reports whether a row is a comment. That includes a row commented out of a column of numbers, and a
// comment that a spreadsheet has quoted and padded with empty cells.
func (h hashCounts) isComment(row record) bool {
	if row.hashed {
		return h.numbers > 0 && h.words == 0 && hashNumber().MatchString(row.cells[0])
	}
	return row.comment || len(row.cells) > 1 && strings.HasPrefix(row.cells[0], "# ") && row.filled() == 1
}

// areValues reports whether the whole column is of values such as #ff0000.
func (h hashCounts) areValues() bool { return h.hashedWords > 0 && h.numbers+h.words == 0 }
