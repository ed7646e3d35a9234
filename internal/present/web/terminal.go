package web

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// escapeSequence matches a terminal's command, or the start of one where the text ends. For those of the form
// ESC [ it captures the argument and the final letter. The others set titles, links and character sets.
var escapeSequence = regexp.MustCompile(`^\x1b(?:\[([0-?]*)[ -/]*([@-~]?)|\][^\x07\x1b\n]*\x07?|[ -/]*[0-~]?)`)

// screen is as much of a terminal as logs and progress bars use. The cursor never leaves the text, so that no
// command can make the text longer than what was printed.
type screen struct {
	lines       [][]rune
	row, column int
}

// plainText gives what a terminal would show after some output: no colour codes, and each progress bar in its last state.
func plainText(output string) string {
	s := screen{lines: make([][]rune, 1)}
	for output != "" {
		r, size := utf8.DecodeRuneInString(output)
		if r == '\x1b' {
			match := escapeSequence.FindStringSubmatch(output)
			s.obey(match[2], match[1])
			size = len(match[0])
		} else {
			s.print(r)
		}
		output = output[size:]
	}
	var text strings.Builder
	for _, line := range s.lines {
		text.WriteString(string(line) + "\n")
	}
	return strings.TrimRight(text.String(), "\n")
}

func (s *screen) print(r rune) {
	switch line := s.lines[s.row]; {
	case r == '\n':
		if s.row, s.column = s.row+1, 0; s.row == len(s.lines) {
			s.lines = append(s.lines, nil)
		}
	case r == '\r':
		s.column = 0
	case r == '\b':
		s.move(0, -1)
	case unicode.IsControl(r) && r != '\t':
	case s.column < len(line):
		line[s.column] = r
		s.column++
	default:
		s.lines[s.row] = append(line, r)
		s.column++
	}
}

// obey moves the cursor or erases a line. It ignores any other command.
func (s *screen) obey(command, argument string) {
	number, _ := strconv.ParseUint(argument, 10, 16)
	steps := max(int(number), 1)
	switch command {
	case "A":
		s.move(-steps, 0)
	case "B":
		s.move(steps, 0)
	case "C":
		s.move(0, steps)
	case "D":
		s.move(0, -steps)
	case "F":
		s.move(-steps, -s.column)
	case "G":
		s.move(0, steps-1-s.column)
	case "K":
		if number > 0 {
			s.column = 0
		}
		s.lines[s.row] = s.lines[s.row][:s.column]
	}
}

func (s *screen) move(down, right int) {
	s.row = min(max(s.row+down, 0), len(s.lines)-1)
	s.column = min(max(s.column+right, 0), len(s.lines[s.row]))
}
