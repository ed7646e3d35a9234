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
	maxValueSize  = 64 * units.KiB
	// MaxRowSize bounds a task's values, which must fit in its arguments and its environment.
	MaxRowSize = 256 * units.KiB
	// MaxTableSize bounds a table as a CSV file, and MaxTablesSize those of an application together.
	MaxTableSize, MaxTablesSize = 64 * units.MiB, 128 * units.MiB
)

// These are the refusals for the limits above.
var (
	ErrTablesTooLarge = fmt.Errorf("the tables of the stages add up to more than the limit of %s; leave out columns, or let a stage follow the tasks of another with each", MaxTablesSize)
	ErrTooManyTasks   = errors.New("the sweep has more than the limit of 10,000,000 tasks; split it, or give each task more of the work")
	ErrRowTooLarge    = fmt.Errorf("the values of one task are above the limit of %s; pass large data as an input file", MaxRowSize)
)

// Check finds whatever is wrong with a sweep, wherever it came from.
func Check(s api.Sweep) error {
	isTable := len(s.Columns) > 0 || tableLen(s) > 0
	if isTable && len(s.Product) > 0 {
		return errors.New("a sweep is a table or a product, not both")
	}
	if s.Table != nil && len(s.Rows) > 0 {
		return errors.New("a sweep has Rows or a Table, not both")
	}
	if Len(s) > MaxTasks {
		return ErrTooManyTasks
	}
	if err := checkColumns(Columns(s)); err != nil {
		return err
	}
	if isTable {
		return checkTable(s)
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

func checkTable(s api.Sweep) error {
	columns := s.Columns
	if len(columns) == 0 || tableLen(s) == 0 {
		return errors.New("a table needs at least one column and one row")
	}
	for i, row := range Rows(s) {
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
	if size > MaxRowSize {
		return ErrRowTooLarge
	}
	return nil
}

// CheckRowSize refuses a row by the number and the size of its values so far, while it is being read.
func CheckRowSize(values int, size units.Bytes) error {
	switch {
	case values > maxColumns:
		return fmt.Errorf("it has more than the limit of %d values", maxColumns)
	case size > MaxRowSize:
		return ErrRowTooLarge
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
