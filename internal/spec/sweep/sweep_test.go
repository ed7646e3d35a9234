package sweep

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

func allTasks(s api.Sweep) string {
	var tasks []string
	for index := 1; index <= Len(s); index++ {
		tasks = append(tasks, strings.Join(Values(s, index), "/"))
	}
	return strings.Join(tasks, " ")
}

func TestTheLastParameterOfAProductChangesFastest(t *testing.T) {
	s := api.Sweep{Product: []api.Axis{
		{Name: "seed", Range: &api.Range{From: 1, Step: 1, Count: 3}},
		{Name: "alpha", Values: []string{"0.10", "0.5"}},
	}}
	if got := allTasks(s); got != "1/0.10 1/0.5 2/0.10 2/0.5 3/0.10 3/0.5" || !slices.Equal(Columns(s), []string{"seed", "alpha"}) {
		t.Errorf("got %q for %q", got, Columns(s))
	}
}

func TestATableHasATaskPerRowAndNoSweepHasOne(t *testing.T) {
	if got := allTasks(api.Sweep{Columns: []string{"a", "b"}, Rows: [][]string{{"1", "2"}, {"1", "2"}}}); got != "1/2 1/2" {
		t.Errorf("got %q", got)
	}
	if none := (api.Sweep{}); Len(none) != 1 || len(Values(none, 1)) != 0 || Check(none) != nil {
		t.Errorf("no sweep gives %d tasks, %v", Len(none), Check(none))
	}
}

func TestCheckRefusesWhatNoFileCouldGive(t *testing.T) {
	table := func(column string, row ...string) api.Sweep {
		return api.Sweep{Columns: []string{column}, Rows: [][]string{row}}
	}
	huge, one := &api.Range{Step: 1, Count: math.MaxInt}, []string{"1"}
	for want, s := range map[string]api.Sweep{
		"not both":                {Columns: one, Product: []api.Axis{{}}},
		"at least one column":     {Rows: [][]string{one}},
		"2 values for 1 column":   table("a", "1", "2"),
		"has no name":             table(" ", "1"),
		"cannot be printed":       table("a\x1b", "1"),
		"limit of 200 characters": table(strings.Repeat("a", 201), "1"),
		"NUL":                     table("a", "\x00"),
		"not UTF-8":               table("a", "\xff"),
		"10,000,000 tasks":        {Product: []api.Axis{{Name: "a", Range: huge}, {Name: "b", Range: huge}, {Name: "c", Range: huge}}},
		"both values and a range": {Product: []api.Axis{{Name: "a", Values: one, Range: &api.Range{Count: 1}}}},
		"no values":               over(api.Range{Count: -1}),
		"step of 0":               over(api.Range{Count: 2}),
		"64 bits":                 over(api.Range{From: math.MaxInt64, Step: 1, Count: 2}),
	} {
		wantError(t, want, Check(s), want)
	}
}
