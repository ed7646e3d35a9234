package wire

import (
	"strings"
	"unicode"
)

// SameWords compares two messages of a site but for their numbers, which may be times or ids.
func SameWords(a, b string) bool {
	words := func(text string) string { return strings.Join(strings.FieldsFunc(text, unicode.IsDigit), "") }
	return words(a) == words(b)
}
