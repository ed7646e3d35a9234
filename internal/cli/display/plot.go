package display

import (
	"bytes"
	"fmt"
	"math"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/present/wording"
)

const plotWidth, plotHeight = 56, 9

// Plot draws cost against time in characters, if a quote has plans that differ in both.
func Plot(quote api.Quote) string {
	if len(quote.Plans) < 2 {
		return ""
	}
	cheapest, fastest := quote.Plans[0], quote.Plans[len(quote.Plans)-1]
	if cheapest.Cost >= fastest.Cost || cheapest.Duration <= fastest.Duration {
		return ""
	}
	rows := make([][]byte, plotHeight)
	for i := range rows {
		rows[i] = bytes.Repeat([]byte{' '}, plotWidth)
	}
	key := "o a plan"
	for _, plan := range quote.Plans {
		row, column := scaled(plan.Cost, fastest.Cost, cheapest.Cost, plotHeight), scaled(plan.Duration, fastest.Duration, cheapest.Duration, plotWidth)
		if plan.Chosen && quote.Feasible {
			rows[row][column], key = '*', key+", * the chosen one"
		} else if rows[row][column] == ' ' {
			rows[row][column] = 'o'
		}
	}
	labels := [plotHeight]string{0: wording.Rough(fastest.Cost), plotHeight / 2: "credits", plotHeight - 1: wording.Rough(cheapest.Cost)}
	margin := 2 + max(len(labels[0]), len(labels[plotHeight/2]), len(labels[plotHeight-1]))
	var out strings.Builder
	for i, row := range rows {
		fmt.Fprintf(&out, "%*s |%s\n", margin, labels[i], bytes.TrimRight(row, " "))
	}
	fmt.Fprintf(&out, "%*s +%s\n", margin, "", strings.Repeat("-", plotWidth))
	fmt.Fprintf(&out, "%*s  %-14s%-32s%*s\n", margin, "", seconds(fastest.Duration), key, plotWidth-14-32, seconds(cheapest.Duration))
	return out.String()
}

// scaled gives the cell of a value, among cells that go from first to last.
func scaled[T ~int64](value, first, last T, cells int) int {
	share := float64(value-first) / float64(last-first)
	return int(math.Round(min(max(share, 0), 1) * float64(cells-1)))
}
