package web

import (
	"net/url"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/present/wording"
	"github.com/gridbroker/gridbroker/units"
)

type spendingPage struct {
	*list
	Query api.SpendingQuery
	Rows  []spendingRow
	Total units.Credits
	At    time.Time
	// Range names the days of the query.
	Range, CSV string
}

type spendingRow struct {
	api.SpendingRow
	When string
	// Bar is full for the largest row.
	Bar meter
	// Statement is the address of the lines that the row adds up.
	Statement string
}

func spendingQueryIn(query url.Values) api.SpendingQuery {
	return api.SpendingQuery{
		Account: query.Get("account"), Days: daysIn(query), Per: api.Interval(query.Get("per")),
		BySite: query.Get("by_site") != "", Sort: api.SpendingOrder(query.Get("sort")),
	}
}

func showSpending(v *pageRequest) error {
	query := spendingQueryIn(v.URL.Query())
	page := spendingPage{list: &list{address: v.URL}, Query: query, At: time.Now(), Range: wording.Days(query.Days)}
	page.CSV = withQuery(&url.URL{Path: "/spending.csv", RawQuery: v.URL.RawQuery}, "after", "")
	if err := page.addAccountMenu(v, "Account", "All accounts"); err != nil {
		return err
	}
	page.addFilter("per", "A row for each", "whole range", optionsOf([]api.Interval{api.Daily, api.Weekly, api.Monthly}))
	page.addFilter("by_site", "Sites", "together", []filterOption{{"true", "apart"}})
	page.addFilter("sort", "Sort by", "period", optionsOf([]api.SpendingOrder{api.ByAccount, api.ByCredits}))

	spending, err := v.broker.Spending(v.Context(), query)
	var status int
	if status, page.Problem, err = filterProblem(err); err != nil {
		return err
	}
	var largest units.Credits
	for _, row := range spending.Rows {
		largest = max(largest, row.Amount)
	}
	page.Total = spending.Total
	spending.Rows, page.Paging = pageOf(v, spending.Rows, rowsPerPage)
	for _, row := range spending.Rows {
		page.Rows = append(page.Rows, spendingRow{
			SpendingRow: row, When: sentence(wording.Days(row.Period)), Bar: meter{Label: "against the largest row"}.with("busy", share(row.Amount, largest)),
			Statement: withQuery(&url.URL{Path: "/accounts/" + row.Account}, "from", string(row.Period.From), "to", string(row.Period.To)),
		})
	}
	return v.showAs(status, "spending", "accounts", "Spending", page)
}

func sendSpending(v *pageRequest) error {
	spending, err := v.broker.Spending(v.Context(), spendingQueryIn(v.URL.Query()))
	if err != nil {
		return err
	}
	return v.downloadText("spending.csv", wording.SpendingCSV(spending))
}
