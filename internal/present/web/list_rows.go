package web

import (
	"cmp"
	"slices"
	"strings"
)

// The broker gives some lists whole, such as those of clusters and accounts. The dashboard searches, sorts and pages them.

// column is one that a list can be sorted by.
type column[Row any] struct {
	filterOption
	compare func(a, b Row) int
}

func columnOf[Row any, Key cmp.Ordered](name, label string, key func(Row) Key) column[Row] {
	return column[Row]{filterOption{name, label}, func(a, b Row) int { return cmp.Compare(key(a), key(b)) }}
}

// sortRows sorts as the query says, and adds the menu for that. The first column gives the usual order.
func sortRows[Row any](l *list, rows []Row, columns []column[Row]) {
	name, descending := strings.CutPrefix(l.address.Query().Get("sort"), "-")
	compare := columns[0].compare
	var options []filterOption
	for _, c := range columns {
		options = append(options, c.filterOption)
		if c.Value == name {
			compare = c.compare
		}
	}
	l.addSortMenu(columns[0].Label, options)
	slices.SortStableFunc(rows, func(a, b Row) int {
		if descending {
			return compare(b, a)
		}
		return compare(a, b)
	})
}

// matches reports whether a text has every word of the search, in any case.
func (l *list) matches(text string) bool {
	text = strings.ToLower(text)
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(l.Text())), func(word string) bool { return !strings.Contains(text, word) })
}

// pageOf gives the rows of the page that the query asks for.
func pageOf[Row any](v *pageRequest, rows []Row, size int) ([]Row, paging) {
	after := v.number("after", 0, max(len(rows)-1, 0)) / size * size
	return rows[after:min(after+size, len(rows))], pagingBy(size, v.URL, after, len(rows))
}
