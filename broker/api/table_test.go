package api

import (
	"reflect"
	"strconv"
	"strings"
	"testing"
)

func TestATableGivesItsRowsBack(t *testing.T) {
	for _, count := range []int{1, rowsPerBlock, 3*rowsPerBlock + 5} {
		var builder TableBuilder
		var rows [][]string
		for i := range count {
			rows = append(rows, []string{strconv.Itoa(i), "", strings.Repeat("\xff", i*i*3)})
			builder.Add(rows[i]...)
			builder.EndRow()
		}
		table := builder.Table()
		for from := range count {
			if part := table.Slice(from, count); !reflect.DeepEqual(part.Unpack(), rows[from:]) || !reflect.DeepEqual(table.Row(from), rows[from]) {
				t.Fatalf("of %d rows, those from %d on differ", count, from)
			}
		}
	}
}
