package sweep

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/internal/base/textfile"
)

var (
	// rule is a cell of the line that Markdown and database shells draw under a header.
	rule = lazy.Regexp(`^[-=:][-=+:]{2,}$`)
	// unit is a text in brackets, or common units and their quotients.
	unit = lazy.Regexp(`^(?:\([^,]*\)|\[[^,]*\]|(?:(?:^|[/·*])(?:[pnuµμmckMGT]?(?:s|m|g|l|L|M|V|A|W|J|N|K|Hz|Pa|eV|mol|bp|b|i?B)|%|°[CF]?|Å|h|sec|deg|rad|ppm|rpm|(?:second|minute|hour|day|year)s|[Uu]nits?)(?:\^?[23²³])?)+)$`)
	// noNumber is what people write for a number that is left open.
	noNumber   = lazy.Regexp(`^(?i:|-|none|null|nil|n/?a|nan|[+-]?inf|auto|default|all|max|off)$`)
	totalLabel = lazy.Regexp(`^(?i:(?:grand |sub-?)?totals?|totaux|totale|gesamt|summe)\s*:?$`)
	// statisticLabel is as often a value, such as the name of an operation.
	statisticLabel = lazy.Regexp(`^(?i:|sum|mean|average|avg|median)\s*:?$`)
)

// A rowKind says whether the first or last row of a table is a task.
type rowKind int

const (
	isTask rowKind = iota
	isNoTask
	isUnclear
)

// withoutSummaries leaves out a first row of units and a last row of totals. It refuses a row that could be either
// that or a task.
func (t *table) withoutSummaries(rows *api.Table) (tasks *api.Table, notes []string, err error) {
	const advice = "this row could hold %s, or be a task; put # before it to leave it out, or move it %s to run it"
	switch last := rows.Len() - 1; classifyLastRow(rows.Row(last), rows.Slice(0, last)) {
	case isNoTask:
		rows, notes = rows.Slice(0, last), append(notes, fmt.Sprintf("%s:%d: this row holds totals, and is left out", t.path, t.lastLine))
	case isUnclear:
		return nil, nil, textfile.Errorf(t.path, t.lastLine, advice, "totals", "up")
	}
	switch classifyFirstRow(rows.Row(0), rows.Slice(1, rows.Len())) {
	case isNoTask:
		rows, notes = rows.Slice(1, rows.Len()), append(notes, fmt.Sprintf("%s:%d: this row belongs to the header, and is left out", t.path, t.firstLine))
	case isUnclear:
		return nil, nil, textfile.Errorf(t.path, t.firstLine, advice, "units", "down")
	}
	return rows, notes, nil
}

// classifyFirstRow looks for words where the other rows have numbers.
func classifyFirstRow(row []string, others *api.Table) rowKind {
	if others.Len() == 0 || slices.ContainsFunc(row, number().MatchString) {
		return isTask
	}
	isDash := func(cell string) bool { return strings.TrimSpace(cell) == "-" }
	if len(row) > 1 && slices.ContainsFunc(row, isDash) && !slices.ContainsFunc(row, func(cell string) bool { return !isDash(cell) && !isBlank(cell) }) {
		return isUnclear // A dash is the unit of a plain number, but also stands for "none".
	}
	var rules, units, words, labels int
	for column, cell := range row {
		cell = strings.TrimSpace(cell)
		switch {
		case rule().MatchString(cell):
			rules++
		case noNumber().MatchString(cell):
		case !holdsNumbers(others, column):
			if !unit().MatchString(cell) {
				labels++
			}
		case unit().MatchString(cell):
			units++
		default:
			words++
		}
	}
	switch {
	case rules == len(row), units > 0 && words+labels == 0:
		return isNoTask
	case units > 0, words > 1, words > 0 && labels == 0 && len(row) > 1:
		return isUnclear
	}
	return isTask
}

// classifyLastRow looks for a label such as Total, and for numbers that are the sums of their columns.
func classifyLastRow(row []string, others *api.Table) rowKind {
	label := strings.TrimSpace(row[0])
	isTotal := totalLabel().MatchString(label)
	if others.Len() == 0 || !isTotal && !statisticLabel().MatchString(label) {
		return isTask
	}
	var sums, rest, gaps int
	for column := 1; column < len(row); column++ {
		switch {
		case isBlank(row[column]) && !hasBlank(others, column):
			gaps++
		case isBlank(row[column]):
		case others.Len() > 1 && isSum(row[column], others, column):
			sums++
		default:
			rest++
		}
	}
	addsUp := sums > 0 && rest == 0
	switch {
	case label == "" && (!addsUp || hasBlank(others, 0)):
		return isTask
	case isTotal && addsUp:
		return isNoTask
	case isTotal && len(row) > 1, addsUp, gaps > 0, holdsNumbers(others, 0):
		return isUnclear
	}
	return isTask
}

// holdsNumbers reports whether the first rows of a column have numbers, and no words.
func holdsNumbers(rows *api.Table, column int) bool {
	found := false
	for _, row := range rows.Slice(0, min(rows.Len(), sampleSize)).All() {
		if number().MatchString(row[column]) {
			found = true
		} else if !noNumber().MatchString(strings.TrimSpace(row[column])) {
			return false
		}
	}
	return found
}

func hasBlank(rows *api.Table, column int) bool {
	for _, row := range rows.All() {
		if isBlank(row[column]) {
			return true
		}
	}
	return false
}

func isSum(cell string, rows *api.Table, column int) bool {
	sum := 0.0
	for _, row := range rows.All() {
		sum += amount(row[column])
	}
	return math.Abs(amount(cell)-sum) <= 1e-9*math.Abs(sum)
}

// amount reads a number with a decimal point or comma. Any other text is NaN, which equals no sum.
func amount(cell string) float64 {
	value, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(cell), ",", ".", 1), 64)
	if err != nil {
		return math.NaN()
	}
	return value
}
