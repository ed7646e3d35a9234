package search

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gridbroker/gridbroker/internal/base/spelling"
)

// mostWords bounds the work of a search. A wordSet has room for as many.
const mostWords = 16

// Word is one word of a search.
type Word struct {
	// folded is in lower case.
	folded string
	// Number is that of the row which the word names, or zero.
	Number int
	// OnlyNumber says that it was written as "#7", so that it is not looked for in any text.
	OnlyNumber bool
}

// ParseText splits what a user typed into words, and conditions NAME=VALUE for the names that are known.
// A value may have spaces, so it lasts until the next condition.
func ParseText(text string, names []string) (words []Word, conditions []string, _ error) {
	text = strings.TrimSpace(text)
	// gap is the spaces before the next word.
	var gap string
	for count := 0; text != ""; count++ {
		if count == mostWords {
			return nil, nil, fmt.Errorf("the search has more than the limit of %d words", mostWords)
		}
		word, rest, _ := strings.Cut(text, " ")
		name, value, hasValue := strings.Cut(text, "=")
		switch {
		case hasValue && slices.ContainsFunc(names, func(known string) bool { return spelling.Fold(known) == spelling.Fold(name) }):
			word, rest, _ = strings.Cut(strings.TrimLeft(value, " "), " ")
			conditions = append(conditions, name+"="+word)
		case len(conditions) > 0:
			conditions[len(conditions)-1] += gap + word
		default:
			words = append(words, wordOf(word))
		}
		text = strings.TrimLeft(rest, " ")
		gap = strings.Repeat(" ", 1+len(rest)-len(text))
	}
	return words, conditions, nil
}

func wordOf(text string) Word {
	digits, marked := strings.CutPrefix(text, "#")
	number, err := strconv.ParseUint(digits, 10, 31)
	if err != nil {
		return Word{folded: strings.ToLower(text)}
	}
	return Word{folded: text, Number: int(number), OnlyNumber: marked}
}

// In reports whether the word is part of a text, in any case.
func (w *Word) In(text string) bool {
	if w.OnlyNumber {
		return false
	}
	// Most text is ASCII, which is compared here with no copy in lower case.
	const caseBit = 'a' - 'A'
	first := w.folded[0] | caseBit
	for start := range len(text) {
		if text[start] >= utf8.RuneSelf {
			return strings.Contains(strings.ToLower(text), w.folded)
		}
		if text[start]|caseBit != first {
			continue
		}
		length := 0
		for start+length < len(text) && lower(text[start+length]) == w.folded[length] {
			if length++; length == len(w.folded) {
				return true
			}
		}
	}
	return false
}

func lower(letter byte) byte {
	if 'A' <= letter && letter <= 'Z' {
		return letter + 'a' - 'A'
	}
	return letter
}
