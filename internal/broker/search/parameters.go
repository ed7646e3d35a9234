package search

import (
	"math/bits"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
)

// Hits tells, for each task of a sweep from the first, whether every word is in a parameter's value or is the task's index.
func Hits(words []Word, parameters api.Sweep, tasks int) []bool {
	hits := make([]bool, tasks)
	for position, row := range sweep.Rows(parameters) {
		hits[position] = !slices.ContainsFunc(words, func(word Word) bool { return word.Number != position+1 && !word.inAny(row) })
	}
	if len(parameters.Columns) > 0 {
		return hits
	}
	// In a product, each value of an axis is looked at only once.
	found := make([]wordSet, tasks)
	for column := range parameters.Product {
		wordsOf := sweep.Column(parameters, column, func(value string) wordSet { return wordsIn(value, words) })
		for position := range found {
			found[position] |= wordsOf(position + 1)
		}
	}
	for i, word := range words {
		if 1 <= word.Number && word.Number <= tasks {
			found[word.Number-1] |= 1 << i
		}
	}
	for position, set := range found {
		hits[position] = bits.OnesCount16(set) == len(words)
	}
	return hits
}

// wordSet has a bit for each word of a search.
type wordSet = uint16

func wordsIn(value string, words []Word) (set wordSet) {
	for i := range words {
		if words[i].In(value) {
			set |= 1 << i
		}
	}
	return set
}

func (w *Word) inAny(values []string) bool {
	for _, value := range values {
		if w.In(value) {
			return true
		}
	}
	return false
}
