package search

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// Key is what a row is sorted by: a number, or else a text. The zero value is no value at all.
type Key struct {
	text   string
	number float64
	kind   kind
}

// kind counts down in the order of the rows, whichever way they are sorted.
type kind uint8

const (
	isMissing kind = iota
	isText
	isNumber
)

// Number gives the key of a number.
func Number[N ~int | ~int32 | ~int64 | ~float64](number N) Key {
	return Key{number: float64(number), kind: isNumber}
}

// Text gives the key of a text, which is a number if it reads as one.
func Text(text string) Key {
	if text == "" {
		return Key{}
	}
	if looksNumeric(text) {
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return Number(number)
		}
	}
	return Key{text: text, kind: isText}
}

// looksNumeric keeps most text from ParseFloat, which is slow to refuse it, and which would take "NaN" for a number.
func looksNumeric(text string) bool {
	for _, c := range []byte(text) {
		if (c < '0' || c > '9') && c != '.' && c != '-' && c != '+' && c != 'e' && c != 'E' {
			return false
		}
	}
	return true
}

// Order is a column, and the way to sort by it.
type Order struct {
	Column     string
	Descending bool
}

// ParseOrder reads a column's name, which has a "-" before it for the largest first.
func ParseOrder(text string) Order {
	column, descending := strings.CutPrefix(text, "-")
	return Order{column, descending}
}

// Page gives the rows that have the places from first up to end, once they are sorted by their keys. Rows with equal keys stay in order.
// Its time is linear in the rows, wherever the page is.
func (o Order) Page(rows []int, keyOf func(row int) Key, first, end int) []int {
	entries := make([]entry, len(rows))
	for i, row := range rows {
		entries[i] = entry{keyOf(row), row}
	}
	o.splitAt(entries, end)
	o.splitAt(entries[:end], first)
	slices.SortFunc(entries[first:end], func(a, b entry) int { return o.compare(&a, &b) })
	page := make([]int, 0, end-first)
	for _, entry := range entries[first:end] {
		page = append(page, entry.row)
	}
	return page
}

type entry struct {
	Key
	row int
}

func (o Order) compare(a, b *entry) int {
	var order int
	switch {
	case a.kind != b.kind:
		return int(b.kind) - int(a.kind)
	case a.kind == isText:
		order = strings.Compare(a.text, b.text)
	default:
		order = cmp.Compare(a.number, b.number)
	}
	switch {
	case order == 0:
		return a.row - b.row
	case o.Descending:
		return -order
	}
	return order
}

// splitAt moves the entries that go first, as many as count, before all the others. It is quickselect.
func (o Order) splitAt(entries []entry, count int) {
	for 0 < count && count < len(entries) {
		// The result does not depend on the pivot. A random one keeps any order of the rows from being slow.
		pivot := entries[rand.IntN(len(entries))]
		low, high := 0, len(entries)-1
		for low <= high {
			for o.compare(&entries[low], &pivot) < 0 {
				low++
			}
			for o.compare(&entries[high], &pivot) > 0 {
				high--
			}
			if low <= high {
				entries[low], entries[high] = entries[high], entries[low]
				low, high = low+1, high-1
			}
		}
		if count <= high {
			entries = entries[:high+1]
		} else {
			entries, count = entries[low:], count-low
		}
	}
}
