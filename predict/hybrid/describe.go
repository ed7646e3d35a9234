package hybrid

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/gridbroker/gridbroker/units"
)

// A Function tells people the cost of one function, without that of the functions that it calls.
type Function struct {
	Name string `json:"name"`
	// Share is its fraction of the time of all the runs.
	Share float64 `json:"share"`
	// Formula is such as "1.2ns * n^2 * k + 30ns * n". Its form may change between releases.
	Formula string `json:"formula"`
	// Powers says how much each number matters at the longest run: at 2, doubling it makes the cost four times as large.
	Powers map[string]float64 `json:"powers"`
}

// describe takes the runs with the longest last.
func (m *Model) describe(runs []Run) []Function {
	points := pointsOf(runs, m.inputs)
	cost := func(f formula) float64 { return floats.Sum(each(points, f.at)) }
	total := floats.Sum(each(m.functions, func(f function) float64 { return cost(f.Seconds) }))
	described := each(m.functions, func(f function) Function {
		terms := slices.Clone(f.Seconds)
		slices.SortStableFunc(terms, func(a, b term) int { return cmp.Compare(cost(formula{b}), cost(formula{a})) })
		parts := each(terms, func(t term) string {
			return strings.TrimSuffix(secondsText(t.Scale)+" * "+t.Shape.text(m.inputs), " * ")
		})
		return Function{f.Name, cost(f.Seconds) / total, strings.Join(parts, " + "), f.Seconds.powers(m.inputs, points[len(points)-1])}
	})
	slices.SortStableFunc(described, func(a, b Function) int { return cmp.Compare(b.Share, a.Share) })
	return described
}

func (f formula) powers(inputs []input, at point) map[string]float64 {
	const step = 1.01
	powers := map[string]float64{}
	for i, in := range inputs {
		moved := slices.Clone(at)
		moved[i] *= step
		power := math.Log(f.at(moved)/f.at(at)) / math.Log(step)
		if len(in.Values) == 0 && math.Abs(power) >= 0.005 && !math.IsInf(power, 0) {
			powers[in.Name] = math.Round(100*power) / 100
		}
	}
	return powers
}

// secondsText keeps three digits, also of less than a nanosecond.
func secondsText(seconds float64) string {
	suffixes := []string{"s", "ms", "µs", "ns"}
	for len(suffixes) > 1 && seconds < 0.9995 {
		seconds, suffixes = seconds*1000, suffixes[1:]
	}
	return units.FormatDecimal(seconds, 3) + suffixes[0]
}
