package web

import (
	"cmp"
	"errors"
	"math"
	"net/http"
	"net/url"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/present/wording"
)

// rowsPerPage bounds every table.
const rowsPerPage = 50

// list is what the pages of all lists that can be searched have. Its query has "q", "sort", "after", and a key for each filter.
type list struct {
	address *url.URL
	// usualSort is the order when the query names none.
	usualSort string
	// Hint says what can be searched for.
	Hint    string
	Filters []filter
	// Problem says why the broker refused the search.
	Problem string
	// Count says how many rows match, and of how many.
	Count  string
	Paging paging
}

// filter is a menu of the search form.
type filter struct {
	Key, Label, Chosen string
	Options            []filterOption
}

type filterOption struct{ Value, Label string }

func optionsOf[Value ~string](values []Value) (options []filterOption) {
	for _, value := range values {
		options = append(options, filterOption{string(value), plainText(string(value))})
	}
	return options
}

// Text is what the user has searched for.
func (l *list) Text() string { return l.address.Query().Get("q") }

// Path is the address of the whole list.
func (l *list) Path() string { return l.address.EscapedPath() }

// Narrowed reports whether the query has a search or a filter.
func (l *list) Narrowed() bool {
	return l.Text() != "" || slices.ContainsFunc(l.Filters, func(f filter) bool { return f.Key != "sort" && f.Chosen != "" })
}

// addFilter adds a menu, unless it would offer no choice. Whatever the query has is among its options, so that the form never hides a filter.
func (l *list) addFilter(key, label, none string, options []filterOption) {
	chosen := l.address.Query().Get(key)
	if chosen != "" && !slices.ContainsFunc(options, func(o filterOption) bool { return o.Value == chosen }) {
		options = append(options, filterOption{chosen, chosen})
	}
	if len(options) > 0 {
		l.Filters = append(l.Filters, filter{key, label, chosen, append([]filterOption{{"", none}}, options...)})
	}
}

// addSortMenu offers each column in both directions. A phone shows no headings to click.
func (l *list) addSortMenu(usual string, columns []filterOption) {
	var options []filterOption
	for _, column := range columns {
		options = append(options, filterOption{column.Value, column.Label + " ↑"}, filterOption{"-" + column.Value, column.Label + " ↓"})
	}
	l.addFilter("sort", "Sort by", usual, options)
}

// sortHeading is the heading of a column, which sorts by it.
type sortHeading struct {
	Label, Link string
	// Sorted is "ascending" or "descending" if the list is sorted by it.
	Sorted  string
	Numbers bool
}

// Heading gives the heading of a column. Its link sorts by the column, or reverses the order if that is so already.
func (l *list) Heading(column, label string, numbers bool) sortHeading {
	heading, next := sortHeading{Label: label, Numbers: numbers}, column
	switch cmp.Or(l.address.Query().Get("sort"), l.usualSort) {
	case column:
		heading.Sorted, next = "ascending", "-"+column
	case "-" + column:
		heading.Sorted = "descending"
	}
	heading.Link = withQuery(l.address, "sort", next, "after", "")
	return heading
}

// fetchPage calls fetch, which gives the number of matches, for the page that the query asks for. If the list has
// become too short for that page, it takes the last one. A search that is refused leaves its message in Problem.
func (l *list) fetchPage(v *pageRequest, fetch func(after int) (matches int, err error)) (status int, _ error) {
	after := v.number("after", 0, math.MaxInt32)
	matches, err := fetch(after)
	if err == nil && after >= matches && after > 0 {
		after = lastPage(matches)
		matches, err = fetch(after)
	}
	l.Paging = pagingAt(l.address, after, matches)
	status, l.Problem, err = filterProblem(err)
	return status, err
}

// filterProblem parts a refusal of a form's values, which is shown beside the form, from other errors.
func filterProblem(err error) (status int, problem string, other error) {
	if refusal, known := errors.AsType[*api.Error](err); known && refusal.Code == api.CodeInvalid {
		return statusOf(err), sentence(refusal.Message), nil
	}
	return http.StatusOK, "", err
}

// count says how many rows of a kind the list has, as in "3 of 2,000 tasks".
func (l *list) count(matches, total int, noun string) {
	l.Count = wording.Count(total, noun)
	if l.Narrowed() {
		l.Count = wording.Number(matches) + " of " + l.Count
	}
}
