package sweep

import (
	"math"
	"slices"
	"strconv"

	"github.com/gridbroker/gridbroker/broker/api"
)

// These bound the work of choosing tasks, whatever the size of the sweep.
const maxCandidates, maxSpreadColumns = 600, 16

// DiverseTasks gives up to count tasks that cover the space of parameters: the first
// task, and then again and again the one that is least like any so far.
func DiverseTasks(s api.Sweep, count int) []int {
	tasks := candidates(Len(s))
	columns := placeColumns(s, tasks)
	// nearest has each candidate's distance to those taken.
	nearest := slices.Repeat([]float64{math.Inf(1)}, len(tasks))
	taken := make([]int, min(count, len(tasks)))
	for i := range taken {
		next := slices.Index(nearest, slices.Max(nearest))
		for other := range nearest {
			var distance float64
			for _, c := range columns {
				distance += c.distance(next, other)
			}
			nearest[other] = min(nearest[other], distance)
		}
		taken[i], nearest[next] = tasks[next], -1
	}
	return taken
}

// candidates samples the tasks in steps of the golden ratio, so that the sample does not line up with the period
// of any parameter.
func candidates(tasks int) []int {
	chosen, seen := []int{1}, map[int]bool{1: true}
	for next, step := tasks, 1; len(chosen) < min(tasks, maxCandidates); step++ {
		if !seen[next] {
			chosen, seen[next] = append(chosen, next), true
		}
		next = 1 + int(float64(tasks)*math.Mod(float64(step)*math.Phi, 1))
	}
	return chosen
}

// column places the candidates by one parameter: numbers by their rank from 0 to 1, and text by a number of its own.
type column struct {
	places []float64
	isText bool
}

func (c column) distance(a, b int) float64 {
	gap := c.places[a] - c.places[b]
	if c.isText && gap != 0 {
		return 1
	}
	return gap * gap
}

func placeColumns(s api.Sweep, tasks []int) (columns []column) {
	rows := make([][]string, len(tasks))
	for i, task := range tasks {
		rows[i] = Values(s, task)
	}
	for position := 0; position < len(rows[0]) && len(columns) < maxSpreadColumns; position++ {
		if c := placeColumn(rows, position); slices.Max(c.places) > 0 {
			columns = append(columns, c)
		}
	}
	return columns
}

func placeColumn(rows [][]string, position int) column {
	c, texts := column{places: make([]float64, len(rows))}, map[string]float64{}
	for i, row := range rows {
		number, err := strconv.ParseFloat(row[position], 64)
		if _, seen := texts[row[position]]; !seen {
			texts[row[position]] = float64(len(texts))
		}
		c.places[i], c.isText = number, c.isText || err != nil || math.IsNaN(number)
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(c.places)))
	for i, row := range rows {
		rank, _ := slices.BinarySearch(distinct, c.places[i])
		c.places[i] = float64(rank) / float64(max(len(distinct)-1, 1))
		if c.isText {
			c.places[i] = texts[row[position]]
		}
	}
	return c
}
