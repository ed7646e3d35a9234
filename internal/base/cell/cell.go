package cell

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	formulaSigns = "=+-@＝＋－＠"
	// breaks start a new cell in a spreadsheet that does not split at commas, quoted or not.
	breaks = ";\t\r\n"
)

var signedNumber = regexp.MustCompile(`^ *[+-](\d+([.,]\d+)*[.,]?|[.,]\d+)([eE][+-]?\d+)?%? *$`)

// Text escapes a cell: it puts an apostrophe wherever a spreadsheet could begin to read a formula.
func Text(text string) string {
	if !strings.ContainsAny(text, formulaSigns+breaks) {
		return text
	}
	var guarded strings.Builder
	if isFormula(text) || text[0] == '\t' || text[0] == '\r' {
		guarded.WriteByte('\'')
	}
	for first := true; text != ""; first = false {
		end := strings.IndexAny(text, breaks)
		if end < 0 {
			end = len(text)
		}
		if !first && isFormula(text[:end]) {
			guarded.WriteByte('\'')
		}
		end = min(end+1, len(text))
		guarded.WriteString(text[:end])
		text = text[end:]
	}
	return guarded.String()
}

func isFormula(text string) bool {
	bare := strings.TrimLeftFunc(text, func(r rune) bool { return r == '"' || unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	sign, _ := utf8.DecodeRuneInString(bare)
	return strings.ContainsRune(formulaSigns, sign) && !signedNumber.MatchString(text)
}

// Number gives a value in full, with no exponent.
func Number(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
