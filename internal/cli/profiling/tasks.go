package profiling

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/command"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
)

// Parameters lists the columns of a stage's sweep that its command or script reads.
func Parameters(stage api.Stage) []string {
	used := append(command.Names(stage.Command), command.ScriptNames(stage.Script)...)
	return slices.DeleteFunc(slices.Clone(sweep.Columns(stage.Sweep)), func(column string) bool {
		return len(command.UnknownNames([]string{column}, used)) == len(command.UnknownNames(nil, used))
	})
}

// SmallTasks draws a dozen tasks from the third of a sweep whose numbers are smallest.
func SmallTasks(s api.Sweep) api.Sweep {
	const wanted, considered = 12, 3000
	random := rand.New(rand.NewPCG(1, 1))
	var rows [][]string
	for i := range min(sweep.Len(s), considered) {
		if sweep.Len(s) > considered {
			i = random.IntN(sweep.Len(s))
		}
		rows = append(rows, sweep.Values(s, i+1))
	}
	slices.SortStableFunc(rows, func(a, b []string) int { return cmp.Compare(magnitude(a), magnitude(b)) })
	rows = rows[:min(len(rows), max(wanted, len(rows)/3))]
	random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return api.Sweep{Columns: sweep.Columns(s), Rows: rows[:min(len(rows), wanted)]}
}

func magnitude(values []string) (sum float64) {
	for _, text := range values {
		if number, err := strconv.ParseFloat(text, 64); err == nil && number > 0 {
			sum += math.Log(number)
		}
	}
	return sum
}
