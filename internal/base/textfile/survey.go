package textfile

import (
	"bytes"
	"fmt"

	"github.com/gridbroker/gridbroker/units"
)

// maxFiller bounds the blank lines and comments of a text. No other limit counts them, and a small gzip holds billions.
const maxFiller = 64 * units.MiB

// Limits bounds a Stream after decompression. Only Size and Advice are required.
type Limits struct {
	Size units.Bytes
	// Line bounds a line.
	Line units.Bytes
	// Entries bounds the lines that are neither blank nor comments or, with JSON, the items of any list or object.
	Entries int
	// EntryName is what they are to a user, in the plural.
	EntryName string
	// Header counts the lines that are no entries.
	Header int
	// Comment is the character that starts a comment line.
	Comment byte
	JSON    bool
	// Advice says what to do about a text that is too large.
	Advice string
}

// A survey is a writer that holds a text against its limits.
type survey struct {
	Limits
	refusal error
	// line counts the lines that have ended, and length the bytes of the current one.
	line    int
	length  units.Bytes
	kind    lineKind
	entries int
	filler  units.Bytes

	// commas has a count for each list or object of JSON that is open.
	commas            []int
	inString, escaped bool
}

type lineKind int

const (
	blankLine lineKind = iota
	commentLine
	entryLine
)

func (s *survey) Write(text []byte) (int, error) {
	if s.JSON {
		s.refusal = s.countItems(text)
	} else {
		s.refusal = s.countLines(text)
	}
	return len(text), s.refusal
}

func (s *survey) countLines(text []byte) error {
	for len(text) > 0 {
		start := 0
		for s.kind == blankLine && start < len(text) && text[start] != '\n' {
			if c := text[start]; c == ' ' || c == '\t' || c == '\r' {
				start++
			} else if c == s.Comment && c != 0 {
				s.kind = commentLine
			} else {
				s.kind, s.entries = entryLine, s.entries+1
			}
		}
		end, ends := len(text), false
		if at := bytes.IndexByte(text[start:], '\n'); at >= 0 {
			end, ends = start+at+1, true
		}
		text, s.length = text[end:], s.length+units.Bytes(end)
		switch {
		case s.Line > 0 && s.length > s.Line:
			return fmt.Errorf("the line is longer than the limit of %s", s.Line)
		case s.Entries > 0 && s.entries > s.Entries+s.Header:
			return s.tooManyEntries()
		case s.kind != entryLine && s.filler+s.length > maxFiller:
			return fmt.Errorf("blank lines and comments add up to more than the limit of %s; remove them", maxFiller)
		case ends && s.kind != entryLine:
			s.filler += s.length
		}
		if ends {
			s.line, s.length, s.kind = s.line+1, 0, blankLine
		}
	}
	return nil
}

// structural has the bytes that countItems must look at.
var structural = [256]bool{'"': true, '\\': true, '[': true, '{': true, ']': true, '}': true, ',': true}

// countItems leaves it to the text's reader to say whether it is valid JSON.
func (s *survey) countItems(text []byte) error {
	const deepest = 10_000 // as in encoding/json
	for i := 0; i < len(text) && s.Entries > 0; i++ {
		switch c := text[i]; {
		case s.escaped:
			s.escaped = false
		case !structural[c]:
		case c == '"':
			s.inString = !s.inString
		case s.inString:
			s.escaped = c == '\\'
		case c == '[' || c == '{':
			s.commas = append(s.commas, 0)
			if len(s.commas) > deepest {
				s.line += bytes.Count(text[:i], []byte("\n"))
				return fmt.Errorf("this is not valid JSON: it is more than %d levels deep", deepest)
			}
		case len(s.commas) == 0:
		case c == ']' || c == '}':
			s.commas = s.commas[:len(s.commas)-1]
		case c == ',':
			commas := &s.commas[len(s.commas)-1]
			*commas++
			if *commas >= s.Entries {
				s.line += bytes.Count(text[:i], []byte("\n"))
				return s.tooManyEntries()
			}
		}
	}
	s.line += bytes.Count(text, []byte("\n"))
	return nil
}

func (s *survey) tooManyEntries() error {
	return fmt.Errorf("there are more %s than the limit of %d; %s", s.EntryName, s.Entries, s.Advice)
}
