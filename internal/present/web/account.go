package web

import (
	"cmp"
	"io"
	"net/url"
	"slices"
	"strconv"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/present/wording"
	"github.com/gridbroker/gridbroker/units"
)

// entriesPerPage makes about a page of lines, since an entry with a charge has two.
const entriesPerPage = 2 * rowsPerPage / 3

type accountPage struct {
	accountRow
	Holders []api.Status
	Revenue []api.Revenue
	Earned  units.Credits

	HasEntries bool
	Pick       client.StatementQuery
	// Problem says why the broker refused Pick.
	Problem string
	// Lines has the newest first.
	Lines  []api.Entry
	Paging paging
	CSV    string
}

// Narrowed reports whether the statement is filtered.
func (p accountPage) Narrowed() bool { return p.Pick != client.StatementQuery{} }

// SomeWaiting gives as many of the applications that wait for storage as are worth a link.
func (p accountPage) SomeWaiting() []string { return p.Use.Waiting[:min(len(p.Use.Waiting), 10)] }

func daysIn(query url.Values) api.Days {
	return api.Days{From: api.Date(query.Get("from")), To: api.Date(query.Get("to"))}
}

func statementQueryIn(query url.Values) client.StatementQuery {
	return client.StatementQuery{Application: query.Get("application"), Days: daysIn(query)}
}

func showAccount(v *pageRequest) (err error) {
	name := v.PathValue("name")
	page := accountPage{Pick: statementQueryIn(v.URL.Query())}
	page.CSV = withQuery(v.URL.JoinPath("statement.csv"), "after", "", "before", "")
	unfiltered, err := v.broker.Statement(v.Context(), name, client.StatementQuery{Limit: 1})
	if err != nil {
		return err
	}
	page.Account, page.HasEntries = unfiltered.Account, len(unfiltered.Entries) > 0
	var status int
	if status, page.Problem, err = filterProblem(page.readStatement(v)); err != nil {
		return err
	}
	if page.Revenue, err = v.broker.Revenue(v.Context(), name); err != nil {
		return err
	}
	for _, cluster := range page.Revenue {
		page.Earned += cluster.Amount
	}
	quotas, err := v.broker.Quotas(v.Context(), name)
	if err := cmp.Or(err, page.findHolders(v)); err != nil {
		return err
	}
	page.Use = quotas[0]
	return v.showAs(status, "account", "accounts", name, page)
}

// readStatement reads the entries that are older than the query's "after", or newer than its "before".
// Both are IDs of entries, so a page stays put as the ledger grows.
func (p *accountPage) readStatement(v *pageRequest) error {
	const largestID = 1<<53 - 1
	pick := p.Pick
	pick.Limit, pick.NewestFirst, pick.After = entriesPerPage, true, int64(v.number("after", 0, largestID))
	if v.URL.Query().Has("before") {
		pick.NewestFirst, pick.After = false, int64(v.number("before", 0, largestID))
	}
	read, err := v.broker.Statement(v.Context(), p.Name, pick)
	if err != nil {
		return err
	}
	hasNewer, hasOlder := read.Next != 0, pick.After != 0
	if pick.NewestFirst {
		slices.Reverse(read.Entries)
		hasNewer, hasOlder = hasOlder, hasNewer
	}
	link := func(key string, id int64) string {
		return withQuery(v.URL, "after", "", "before", "", key, strconv.FormatInt(id, 10))
	}
	p.Paging.ByAge = true
	if last := len(read.Entries) - 1; last >= 0 && hasNewer {
		p.Paging.First, p.Paging.Previous = withQuery(v.URL, "after", "", "before", ""), link("before", read.Entries[last].ID)
	}
	if len(read.Entries) > 0 && hasOlder {
		p.Paging.Next, p.Paging.Last = link("after", read.Entries[0].ID), link("before", 0)
	}
	p.Lines = wording.StatementLines(read.Entries)
	slices.Reverse(p.Lines)
	return nil
}

// findHolders lists the applications that hold credits. They are nearly always among the newest, so the search ends early.
func (p *accountPage) findHolders(v *pageRequest) error {
	query := client.ApplicationQuery{Account: p.Name, NewestFirst: true}
	for left := p.Held; left > 0 && len(p.Holders) < rowsPerPage; {
		listed, err := v.broker.ApplicationPage(v.Context(), query)
		if err != nil {
			return err
		}
		for _, status := range listed.Applications {
			if status.Held > 0 {
				p.Holders, left = append(p.Holders, status), left-status.Held
			}
		}
		query.After = listed.Next
		if listed.Next == "" {
			break
		}
	}
	return nil
}

func sendStatement(v *pageRequest) error {
	whole, err := v.broker.WholeStatement(v.Context(), v.PathValue("name"), statementQueryIn(v.URL.Query()))
	if err != nil {
		return err
	}
	return v.downloadText("statement.csv", wording.StatementCSV(whole.Entries))
}

func (v *pageRequest) downloadText(name, text string) error {
	return v.download(name, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}
