package web

import (
	"fmt"
	"net/url"
	"strconv"

	"github.com/gridbroker/gridbroker/internal/present/wording"
)

// paging is what the template "paging" shows below a list. A link that leads nowhere is empty.
type paging struct {
	First, Previous, Next, Last string
	// ByAge calls the links Newest, Newer, Older and Oldest, for a list that starts with the newest.
	ByAge bool
	// Place says which rows the page shows.
	Place string
}

// pagingAt gives the links of the page that skips some rows of a list. The query's "after" counts the rows to skip.
func pagingAt(address *url.URL, after, rows int) paging {
	return pagingBy(rowsPerPage, address, after, rows)
}

// pagingBy is pagingAt for pages of any size.
func pagingBy(size int, address *url.URL, after, rows int) (p paging) {
	link := func(after int) string {
		if after <= 0 {
			return withQuery(address, "after", "")
		}
		return withQuery(address, "after", strconv.Itoa(after))
	}
	if after > 0 {
		p.First, p.Previous = link(0), link(after-size)
	}
	if after+size < rows {
		p.Next, p.Last = link(after+size), link((rows-1)/size*size)
	}
	p.Place = fmt.Sprintf("%s to %s of %s", wording.Number(after+1), wording.Number(min(after+size, rows)), wording.Number(rows))
	return p
}

// lastPage gives how many rows the last page of a list skips.
func lastPage(rows int) int { return max(rows-1, 0) / rowsPerPage * rowsPerPage }

// withQuery gives a page's address with some keys of its query set, from pairs of a key and a value. It leaves out empty values.
func withQuery(address *url.URL, pairs ...string) string {
	query := address.Query()
	for i := 0; i < len(pairs); i += 2 {
		query.Set(pairs[i], pairs[i+1])
	}
	for key := range query {
		if query.Get(key) == "" {
			query.Del(key)
		}
	}
	return (&url.URL{Path: address.Path, RawPath: address.RawPath, RawQuery: query.Encode()}).String()
}
