package cell

import (
	"regexp"
	"strconv"
	"strings"
)

const formulaSigns = "-=+@＝＋－＠"

// formulaStart also looks behind the marks at which some spreadsheets start a new cell, quoted or not.
var formulaStart = regexp.MustCompile(`(^|[;\t\r\n])(["\pZ\pC]*?[` + formulaSigns + `])`)

var negativeNumber = regexp.MustCompile(`^-\d+(\.\d+)?$`)

// Text puts an apostrophe wherever a spreadsheet could begin to read a formula.
func Text(text string) string {
	if !strings.ContainsAny(text, formulaSigns) || negativeNumber.MatchString(text) {
		return text
	}
	return formulaStart.ReplaceAllStringFunc(text, func(start string) string {
		sign := strings.IndexAny(start, formulaSigns)
		cell := strings.LastIndexAny(start[:sign], ";\t\r\n") + 1
		return start[:cell] + "'" + start[cell:]
	})
}

// Number gives a value in full, with no exponent.
func Number(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
