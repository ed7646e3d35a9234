package commandlist

import (
	"strings"
	"unicode/utf8"
)

// scanner follows the quotes and brackets of one command, a line at a time. It knows only as much of
// the shell as it takes to tell where the command ends, and which programs it starts.
type scanner struct {
	// open has the character that closes each quote or bracket that is open. '$' stands for that of $'...'.
	open []byte
	// commands has the words of each simple command, without their quotes. Redirections are left out.
	commands [][]string
	word     strings.Builder
	inWord   bool
	// starts says that the next word starts a command, and redirected that it names a file to read or write.
	starts, redirected bool
	// operator is what ends the text so far, such as && or |, or nothing if a word does.
	operator string
	// joined says that there is more than one plain command, and hereDocument that there is a <<.
	joined, hereDocument bool
	// foreign is a character that a word processor has put in place of a quote or a space.
	foreign rune
}

func (s *scanner) inside() byte {
	if len(s.open) == 0 {
		return 0
	}
	return s.open[len(s.open)-1]
}

// scan takes in a line. It gives the line without its comment, and whether a backslash joins the next to it.
func (s *scanner) scan(line string) (code string, continued bool) {
	for i := 0; i < len(line); i++ {
		switch c, inside := line[i], s.inside(); {
		case c == '\\' && inside != '\'':
			if i++; i == len(line) {
				return line, true
			}
			s.write(line[i])
		case inside == '\'' || inside == '$':
			s.writeOrClose(c, '\'')
		case strings.HasPrefix(line[i:], "$("):
			s.write(c)
			s.open = append(s.open, ')')
			i++
		case c == '`' && inside != '`':
			s.write(c)
			s.open = append(s.open, c)
		case inside == '"' || inside == c && c != 0:
			s.writeOrClose(c, inside)
		case strings.HasPrefix(line[i:], "$'"):
			s.inWord, s.open = true, append(s.open, '$')
			i++
		case c == '\'' || c == '"':
			s.inWord, s.open = true, append(s.open, c)
		case c == '(':
			s.joined, s.open = true, append(s.open, ')')
		case inside != 0:
			s.write(c)
		case c == '#' && !s.inWord:
			return line[:i], false
		default:
			i += s.plain(line[i:]) - 1
		}
	}
	s.endWord()
	return line, false
}

// plain takes in what starts a text outside all quotes and brackets, and gives its length.
func (s *scanner) plain(text string) int {
	operator := text[:len(text)-len(strings.TrimLeft(text, "&|;<>"))]
	switch r, _ := utf8.DecodeRuneInString(text); {
	case r == ' ' || r == '\t':
		s.endWord()
	case operator != "":
		s.endWord()
		s.redirected = strings.ContainsAny(operator, "<>")
		s.hereDocument = s.hereDocument || operator == "<<"
		s.operator, s.starts, s.joined = operator, s.starts || !s.redirected, true
		return len(operator)
	case r == '“' || r == '”' || r == '\u00a0':
		s.foreign = r
		fallthrough
	default:
		s.write(text[0])
	}
	return 1
}

func (s *scanner) write(c byte) {
	s.word.WriteByte(c)
	s.inWord, s.operator = true, ""
}

func (s *scanner) writeOrClose(c, closer byte) {
	if c == closer {
		s.open, s.operator = s.open[:len(s.open)-1], ""
	} else {
		s.write(c)
	}
}

func (s *scanner) endWord() {
	switch last := len(s.commands) - 1; {
	case !s.inWord:
		return
	case s.redirected:
		s.redirected = false
	case s.starts || last < 0:
		s.commands, s.starts = append(s.commands, []string{s.word.String()}), false
	default:
		s.commands[last] = append(s.commands[last], s.word.String())
	}
	s.word.Reset()
	s.inWord = false
}
