package batch

import (
	"errors"
	"fmt"
	"strings"
)

// word is one word of a directive, without its quotes and as it was typed.
type word struct {
	text, raw string
	line      int
}

// splitWords cuts the rest of a directive's line into words, as sbatch does: quotes and backslashes
// protect, and a # outside them starts a comment. Not even a backslash protects a space.
func splitWords(text string, line int) (words []word, _ error) {
	for {
		text = strings.TrimLeft(text, blanks)
		if text == "" || text[0] == '#' {
			return words, nil
		}
		w, err := firstWord(text)
		if err != nil {
			return nil, err
		}
		w.line = line
		words, text = append(words, w), text[len(w.raw):]
	}
}

const blanks = " \t\r\v\f"

func firstWord(text string) (word, error) {
	var plain strings.Builder
	var quote rune
	escaped := false
	for at, c := range text {
		switch {
		case quote == 0 && (strings.ContainsRune(blanks, c) || c == '#' && !escaped):
			return word{text: plain.String(), raw: text[:at]}, nil
		case escaped:
			escaped = false
			plain.WriteRune(c)
		case c == '\\':
			escaped = true
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && typographic(c, at) != nil:
			return word{}, typographic(c, at)
		default:
			plain.WriteRune(c)
		}
	}
	if quote != 0 {
		return word{}, fmt.Errorf("a %c is not closed", quote)
	}
	if escaped {
		return word{}, errors.New(`a directive cannot go on after a \; give the next line a directive of its own`)
	}
	return word{text: plain.String(), raw: text}, nil
}

// typographic refuses what a web page or a word processor puts in the place of plain characters.
func typographic(c rune, position int) error {
	switch {
	case c == '\u00a0':
		return errors.New("this line has a no-break space, as text copied from a web page may; type a plain space instead")
	case strings.ContainsRune("“”‘’", c):
		return fmt.Errorf(`%c is a typographic quote, as text copied from a web page may have; type " instead`, c)
	case strings.ContainsRune("–—−‐‑", c) && position <= 1:
		return fmt.Errorf("%c is a typographic dash, as text copied from a web page may have; type - or -- instead", c)
	}
	return nil
}
