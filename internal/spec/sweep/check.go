package sweep

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/units"
)

// MaxTasks is the most tasks that a sweep may have.
const MaxTasks = 10_000_000

const (
	maxColumns    = 1000
	maxNameLength = 200
	// A task's values must fit in its arguments and its environment.
	maxValueSize = 64 * units.KiB
	maxRowSize   = 256 * units.KiB
)

var (
	errTooManyTasks = errors.New("the sweep has more than the limit of 10,000,000 tasks; split it, or give each task more of the work")
	errRowTooLarge  = fmt.Errorf("the values of one task are above the limit of %s; pass large data as an input file", maxRowSize)
)

// Check finds whatever is wrong with a sweep, wherever it came from.
func Check(s api.Sweep) error {
	isTable := len(s.Columns) > 0 || len(s.Rows) > 0
	if isTable && len(s.Product) > 0 {
		return errors.New("a sweep is a table or a product, not both")
	}
	if Len(s) > MaxTasks {
		return errTooManyTasks
	}
	if err := checkColumns(Columns(s)); err != nil {
		return err
	}
	if isTable {
		return checkTable(s.Columns, s.Rows)
	}
	return checkProduct(s.Product)
}

func checkColumns(names []string) error {
	if len(names) > maxColumns {
		return fmt.Errorf("the sweep has %d parameters, above the limit of %d", len(names), maxColumns)
	}
	seen := make(map[string]string, len(names))
	for _, name := range names {
		if isLongName(name) {
			return fmt.Errorf("the name %.20q... is longer than the limit of %d characters", name, maxNameLength)
		}
		folded := spelling.Fold(name)
		switch earlier, repeated := seen[folded]; {
		case folded == "":
			return errors.New("a parameter has no name")
		case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
			return fmt.Errorf("the name %q has a character that cannot be printed; remove it", name)
		case repeated:
			return fmt.Errorf("%q and %q name the same parameter; rename one", earlier, name)
		}
		seen[folded] = name
	}
	return nil
}

func isLongName(name string) bool { return utf8.RuneCountInString(name) > maxNameLength }

func checkTable(columns []string, rows [][]string) error {
	if len(columns) == 0 || len(rows) == 0 {
		return errors.New("a table needs at least one column and one row")
	}
	for i, row := range rows {
		if len(row) != len(columns) {
			return fmt.Errorf("row %d has %s for %s", i+1, plural(len(row), "value"), plural(len(columns), "column"))
		}
		if err := checkRow(row); err != nil {
			return fmt.Errorf("row %d: %w", i+1, err)
		}
	}
	return nil
}

func checkRow(values []string) error {
	var size units.Bytes
	for _, value := range values {
		if err := checkValue(value); err != nil {
			return err
		}
		size += units.Bytes(len(value))
	}
	if size > maxRowSize {
		return errRowTooLarge
	}
	return nil
}

func checkValue(value string) error {
	switch {
	case units.Bytes(len(value)) > maxValueSize:
		return fmt.Errorf("the value %.20q... is above the limit of %s; pass large data as an input file", value, maxValueSize)
	case strings.IndexByte(value, 0) >= 0:
		return fmt.Errorf("the value %.40q has a NUL character, which no program can receive", value)
	case !utf8.ValidString(value):
		return fmt.Errorf("the value %.40q is not UTF-8 text", value)
	}
	return nil
}

func checkProduct(axes []api.Axis) error {
	largestRow := make([]string, len(axes))
	for i, axis := range axes {
		if err := checkAxis(axis); err != nil {
			return fmt.Errorf("parameter %q: %w", axis.Name, err)
		}
		for _, value := range axis.Values {
			if len(value) > len(largestRow[i]) {
				largestRow[i] = value
			}
		}
	}
	return checkRow(largestRow)
}

func checkAxis(axis api.Axis) error {
	switch {
	case axis.Range != nil && len(axis.Values) > 0:
		return errors.New("it has both values and a range; keep one")
	case axisLen(axis) == 0:
		return errors.New("it has no values, so there would be no task")
	case axis.Range != nil:
		return checkRange(*axis.Range)
	}
	for _, value := range axis.Values {
		if err := checkValue(value); err != nil {
			return err
		}
	}
	return nil
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
