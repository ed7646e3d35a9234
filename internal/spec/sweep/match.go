package sweep

import (
	"regexp"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
)

var loneNumber = regexp.MustCompile(`^` + numberPattern + `$`)

// HasValue gives a test of whether a task has one of some values in a column. It writes out no number of a range, so it is quick on millions.
func HasValue(s api.Sweep, column int, values []string) func(index int) bool {
	if len(s.Columns) > 0 {
		return func(index int) bool { return slices.Contains(values, Values(s, index)[column]) }
	}
	axis, stride := s.Product[column], Len(api.Sweep{Product: s.Product[column+1:]})
	length := axisLen(axis)
	if axis.Range == nil {
		return func(index int) bool { return slices.Contains(values, axis.Values[(index-1)/stride%length]) }
	}
	// A range may be padded with zeros at either end, which nobody should have to type.
	var numbers []int64
	for _, value := range values {
		if !loneNumber.MatchString(value) {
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
