package sweep

import (
	"iter"
	"reflect"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
)

// Len counts the tasks of a sweep. Past MaxTasks it gives MaxTasks + 1.
func Len(s api.Sweep) int {
	if len(s.Columns) > 0 {
		return min(tableLen(s), MaxTasks+1)
	}
	tasks := 1
	for _, axis := range s.Product {
		tasks = min(tasks*min(axisLen(axis), MaxTasks+1), MaxTasks+1)
	}
	return tasks
}

// Columns names the parameters, in the order of Values.
func Columns(s api.Sweep) []string {
	columns := slices.Clone(s.Columns)
	for _, axis := range s.Product {
		columns = append(columns, axis.Name)
	}
	return columns
}

// Values gives the parameters of the task at index, from 1 to Len, in a sweep
// that passes Check. The result may share memory with the sweep.
func Values(s api.Sweep, index int) []string {
	if s.Table != nil {
		return s.Table.Row(index - 1)
	}
	if len(s.Columns) > 0 {
		return slices.Clip(s.Rows[index-1])
	}
	values := make([]string, len(s.Product))
	rest := index - 1
	for i, axis := range slices.Backward(s.Product) {
		values[i] = axisValue(axis, rest%axisLen(axis))
		rest /= axisLen(axis)
	}
	return values
}

func tableLen(s api.Sweep) int { return len(s.Rows) + s.Table.Len() }

// Rows yields the rows of a table in either form, with their positions from 0. A row's slice may be used again for the next.
func Rows(s api.Sweep) iter.Seq2[int, []string] {
	if s.Table != nil {
		return s.Table.All()
	}
	return slices.All(s.Rows)
}

// Equal reports whether two sweeps are the same, whichever form their tables have.
func Equal(a, b api.Sweep) bool {
	if tableLen(a) != tableLen(b) || !slices.Equal(a.Columns, b.Columns) || !reflect.DeepEqual(a.Product, b.Product) {
		return false
	}
	next, stop := iter.Pull2(Rows(b))
	defer stop()
	for _, row := range Rows(a) {
		if _, other, _ := next(); !slices.Equal(row, other) {
			return false
		}
	}
	return true
}

func axisLen(axis api.Axis) int {
	if axis.Range != nil {
		return max(axis.Range.Count, 0)
	}
	return len(axis.Values)
}

func axisValue(axis api.Axis, position int) string {
	if axis.Range != nil {
		return formatInRange(axis.Range, position)
	}
	return axis.Values[position]
}
