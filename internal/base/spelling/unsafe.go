package spelling

import "unicode"

// IsUnsafe reports whether a character could command a terminal, break a line or reorder the text around it.
// Other invisible ones are part of the spelling: joiners shape emoji, and Persian and Indic words.
func IsUnsafe(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
