package search

import (
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
)

// Hits tells, for each task of a sweep from the first, whether the word is in a parameter's value or is the task's index.
func (w Word) Hits(parameters api.Sweep, tasks int) []bool {
	hits := make([]bool, tasks)
	for position, row := range sweep.Rows(parameters) {
		hits[position] = slices.ContainsFunc(row, w.In)
	}
	for column := range parameters.Product {
		isIn := sweep.Column(parameters, column, w.In)
		for position := range hits {
			hits[position] = hits[position] || isIn(position+1)
		}
	}
	if 1 <= w.Number && w.Number <= tasks {
		hits[w.Number-1] = true
	}
	return hits
}
