package sweep

import (
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/lazy"
)

var loneNumber = lazy.Regexp(`^` + numberPattern + `$`)

// HasValue gives a test of whether a task has one of some values in a column. It writes out no number of a range, so it is quick on millions.
func HasValue(s api.Sweep, column int, values []string) func(index int) bool {
	if len(s.Columns) > 0 || s.Product[column].Range == nil {
		return Column(s, column, func(value string) bool { return slices.Contains(values, value) })
	}
	axis, stride := s.Product[column], Len(api.Sweep{Product: s.Product[column+1:]})
	length := axisLen(axis)
	// A range may be padded with zeros at either end, which nobody should have to type.
	var numbers []int64
	for _, value := range values {
		if !loneNumber().MatchString(value) {
			continue
		}
		if number := shifted(value, axis.Range.Decimals); number != nil && number.IsInt() {
			numbers = append(numbers, number.Num().Int64())
		}
	}
	return func(index int) bool {
		return slices.Contains(numbers, axis.Range.From+axis.Range.Step*int64((index-1)/stride%length))
	}
}

// Column gives a function from a task's index to what convert makes of its value in a column. It is quickest on tasks in
// order, and not safe for concurrent use.
func Column[T any](s api.Sweep, column int, convert func(value string) T) func(index int) T {
	if s.Table != nil {
		cell := s.Table.Cells()
		return func(index int) T { return convert(cell(index-1, column)) }
	}
	if len(s.Columns) > 0 {
		return func(index int) T { return convert(s.Rows[index-1][column]) }
	}
	axis, stride := s.Product[column], Len(api.Sweep{Product: s.Product[column+1:]})
	length := axisLen(axis)
	if length == Len(s) {
		return func(index int) T { return convert(axisValue(axis, index-1)) }
	}
	// Tasks share the values of this axis, so each is converted once.
	converted, known := make([]T, length), make([]bool, length)
	return func(index int) T {
		place := (index - 1) / stride % length
		if !known[place] {
			converted[place], known[place] = convert(axisValue(axis, place)), true
		}
		return converted[place]
	}
}
