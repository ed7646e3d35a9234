package command

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// operators are the characters that, unquoted, only a shell can act on.
const operators = "|&;<>()`"

var assignment = regexp.MustCompile(`^\s*([A-Za-z_]\w*)=`)

// Split cuts text into words as sh would, with its quotes, backslashes and
// comments, but expands nothing. A {{ name }} stays in one word. What needs a
// shell, such as a pipe, is an error.
func Split(text string) ([]string, error) {
	if match := assignment.FindStringSubmatch(text); match != nil {
		return nil, fmt.Errorf("no shell runs a command, so it cannot start by setting %s; put env before it, or use script instead", match[1])
	}
	s := splitter{rest: text}
	for s.rest != "" {
		if err := s.step(); err != nil {
			return nil, err
		}
	}
	s.endWord()
	return s.words, nil
}

type splitter struct {
	rest  string
	words []string
	word  strings.Builder
	// inWord tells an empty word, such as '', from no word.
	inWord bool
	// ended says that a line of words is over, so another would be a second command.
	ended bool
}

// step consumes the next piece of the text.
func (s *splitter) step() error {
	switch c := s.rest[0]; {
	case c == ' ' || c == '\t' || c == '\r' || c == '\n':
		s.endWord()
		s.ended = s.ended || c == '\n' && len(s.words) > 0
		s.rest = s.rest[1:]
	case strings.HasPrefix(s.rest, "\\\n"):
		s.rest = s.rest[2:]
	case c == '#' && !s.inWord:
		comment, _, _ := strings.Cut(s.rest, "\n")
		s.rest = s.rest[len(comment):]
	case s.ended:
		return errors.New(`a command is one line; end a line with \ to continue it, or use script for several commands`)
	case strings.IndexByte(operators, c) >= 0:
		operator := s.rest[:len(s.rest)-len(strings.TrimLeft(s.rest, string(c)))]
		return fmt.Errorf("no shell runs a command, so %q would not work; use script instead of command, or put it in quotes to pass it as text", operator)
	case c == '\'':
		return s.singleQuoted()
	case c == '"':
		return s.doubleQuoted()
	case c == '\\' && len(s.rest) > 1:
		s.rest = s.rest[1:]
		s.take(1)
	case c == '{':
		s.braces()
	default:
		s.take(1)
	}
	return nil
}

// take moves n bytes of the text to the word.
func (s *splitter) take(n int) {
	s.word.WriteString(s.rest[:n])
	s.rest, s.inWord = s.rest[n:], true
}

func (s *splitter) endWord() {
	if s.inWord {
		s.words = append(s.words, s.word.String())
	}
	s.word.Reset()
	s.inWord = false
}

func (s *splitter) singleQuoted() error {
	quoted, rest, closed := strings.Cut(s.rest[1:], "'")
	if !closed {
		return errors.New(`a ' is not closed; close it, or write \' to pass it as text`)
	}
	s.word.WriteString(quoted)
	s.rest, s.inWord = rest, true
	return nil
}

func (s *splitter) doubleQuoted() error {
	for s.rest = s.rest[1:]; s.rest != ""; {
		switch {
		case s.rest[0] == '"':
			s.rest, s.inWord = s.rest[1:], true
			return nil
		case strings.HasPrefix(s.rest, "\\\n"):
			s.rest = s.rest[2:]
		case s.rest[0] == '\\' && len(s.rest) > 1 && strings.IndexByte("$`\"\\", s.rest[1]) >= 0:
			s.rest = s.rest[1:]
			s.take(1)
		default:
			s.take(1)
		}
	}
	return errors.New(`a " is not closed; close it, or write \" to pass it as text`)
}

// braces takes a run of opening braces, and the whole of a name that it opens.
func (s *splitter) braces() {
	length, _, opensName := braceRun(s.rest)
	s.take(length)
	if end := strings.IndexAny(s.rest, "{}\n"); opensName && end >= 0 && strings.HasPrefix(s.rest[end:], "}}") {
		s.take(end)
	}
}
