package api

import (
	"fmt"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// Date is a day in the broker's time zone, written as 2027-01-31.
type Date string

// DateOf gives the day of a moment, in the moment's own zone.
func DateOf(at time.Time) Date { return Date(at.Format(time.DateOnly)) }

// Days is a range of days that includes both of its ends. An empty end is no limit.
type Days struct {
	From Date `json:"from,omitempty"`
	To   Date `json:"to,omitempty"`
}

// Check reports an end that is no date, or a range that runs backwards.
func (d Days) Check() error {
	for _, end := range []Date{d.From, d.To} {
		if _, err := time.Parse(time.DateOnly, string(end)); err != nil && end != "" {
			return &Error{Code: CodeInvalid, Message: fmt.Sprintf("%.40q is not a date; write the year, month and day, as in 2027-01-31", end)}
		}
	}
	if d.To != "" && d.To < d.From {
		return &Error{Code: CodeInvalid, Message: fmt.Sprintf("the last day, %s, is before the first, %s", d.To, d.From)}
	}
	return nil
}

// Interval is the length of the periods that spending is added up in.
type Interval string

const (
	// WholeRange makes one period of all the days.
	WholeRange Interval = ""
	Daily      Interval = "day"
	// Weekly periods start on Mondays.
	Weekly  Interval = "week"
	Monthly Interval = "month"
)

// SpendingOrder is the order of the rows of [Spending].
type SpendingOrder string

const (
	// ByPeriod puts the latest period first, and within it the largest amount. It is the default.
	ByPeriod  SpendingOrder = "period"
	ByAccount SpendingOrder = "account"
	// ByCredits puts the largest amount first.
	ByCredits SpendingOrder = "credits"
)

// SpendingQuery says which charges to add up, and how. The zero value gives each account's total.
type SpendingQuery struct {
	// Account keeps only one account. A caller who is not an admin gets their own.
	Account string
	Days
	Per Interval
	// BySite gives each site a row of its own.
	BySite bool
	Sort   SpendingOrder
}

// Check reports a query that cannot be answered.
func (q SpendingQuery) Check() error {
	switch {
	case q.Per != WholeRange && q.Per != Daily && q.Per != Weekly && q.Per != Monthly:
		return &Error{Code: CodeInvalid, Message: fmt.Sprintf("spending is added up per day, week or month, not per %.40q", q.Per)}
	case q.Sort != "" && q.Sort != ByPeriod && q.Sort != ByAccount && q.Sort != ByCredits:
		return &Error{Code: CodeInvalid, Message: fmt.Sprintf("spending is sorted by period, account or credits, not by %.40q", q.Sort)}
	}
	return q.Days.Check()
}

// Spending adds up charges. A lease counts on the day that it was charged, and holds do not count.
type Spending struct {
	Rows  []SpendingRow `json:"rows"`
	Total units.Credits `json:"total"`
}

// SpendingRow is what one account was charged in one period. There is none for a period with no charge.
type SpendingRow struct {
	// Period is cut to the days that were asked for.
	Period  Days   `json:"period"`
	Account string `json:"account"`
	// Site is set if the query asks for it.
	Site   string        `json:"site,omitempty"`
	Leases int           `json:"leases"`
	Amount units.Credits `json:"amount"`
}
