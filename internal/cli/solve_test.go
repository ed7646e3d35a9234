package cli

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// Machine 0 is twice as fast as machine 1.
const smallMatrix = "3 2\n1 2\n2 4\n3 6\n"

func TestSolveMinimisesWhatTheLimitLeaves(t *testing.T) {
	b := newBroker(t)
	write(t, "m.txt", smallMatrix)
	t.Setenv("GRIDBROKER_DEADLINE", "fri 09:00")
	for flags, want := range map[string]struct {
		code           int
		makespan, cost float64
		assignment     []int
	}{
		"--seed 7":                    {0, 4, 8, []int{0, 1, 0}},
		"--algorithm met":             {0, 6, 6, []int{0, 0, 0}},
		"--prices 5,1 --deadline 6":   {0, 6, 21, nil},
		"--prices 5,1 --budget 18":    {0, 8, 18, []int{1, 0, 1}},
		"--prices 5,1 --deadline 3.5": {exitLimit, 4, 24, []int{0, 1, 0}},
		"--prices 5,1 --budget 11":    {exitLimit, 12, 12, []int{1, 1, 1}},
	} {
		got := oneDocument[solution](t, b.run(t, want.code, "solve m.txt --json --effort 500 "+flags).stdout)
		if got.Makespan != want.makespan || got.Cost != want.cost || got.Feasible != (want.code == 0) || got.Bound <= 0 ||
			want.assignment != nil && !slices.Equal(got.Assignment, want.assignment) {
			t.Errorf("%s gave %+v, want %+v", flags, got, want)
		}
	}
}

func TestSolveWritesATrace(t *testing.T) {
	b := newBroker(t)
	write(t, "m.txt", smallMatrix)
	if out := b.run(t, 0, "solve m.txt --effort 500 --trace trace.csv").stdout; !strings.Contains(out, "Makespan  4\n") {
		t.Errorf("got %q", out)
	}
	trace, err := os.ReadFile("trace.csv")
	if text := string(trace); err != nil || !strings.HasPrefix(text, "seconds,effort,") || !strings.HasSuffix(text, ",4,8,true\n") {
		t.Errorf("got %q, %v", trace, err)
	}
}

func TestSolveRefusesBadInput(t *testing.T) {
	b := newBroker(t)
	write(t, "m.txt", smallMatrix)
	write(t, "short.txt", "3 2\n1 2\n2\n")
	for args, want := range map[string]string{
		"short.txt":                        "short.txt:3: the file ends",
		"none.txt":                         "none.txt: no such file",
		"m.txt --prices 1,2,3":             "--prices has 3 prices, and m.txt has 2 machines",
		"m.txt --prices 1,-2":              "the price of machine 1",
		"m.txt --deadline 2h":              `--deadline: "2h" is not a number`,
		"m.txt --budget NaN":               `--budget: "NaN" is not a number`,
		"m.txt --budget 1 --deadline 1":    "not both",
		"m.txt --effort 1 --time-limit 1s": "not both",
		"m.txt --effort 0":                 "give 1 or more",
		"m.txt --time-limit 0s":            "give a positive one",
		"m.txt --algorithm best":           `unknown algorithm "best"`,
		"m.txt --trace m.txt":              "would replace the matrix",
		"m.txt --trace no/trace.csv":       "--trace no/trace.csv: no such file",
	} {
		if got := b.run(t, exitUsage, "solve "+args).stderr; !strings.Contains(got, want) {
			t.Errorf("%s gave %q, want %q", args, got, want)
		}
	}
}
