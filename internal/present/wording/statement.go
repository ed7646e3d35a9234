package wording

import (
	"cmp"
	"encoding/csv"
	"strconv"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/cell"
	"github.com/gridbroker/gridbroker/units"
)

// StatementLines writes entries as a card's statement would: when a lease ends its whole hold comes back, and its charge
// is a line of its own. So each line's balance is that of the line before, plus its amount.
func StatementLines(entries []api.Entry) (lines []api.Entry) {
	for _, entry := range entries {
		balance := entry.Balance - entry.Amount
		add := func(kind string, amount units.Credits, explanation string) {
			balance += amount
			lines = append(lines, api.Entry{
				ID: entry.ID, At: entry.At, Kind: kind, Amount: amount, Balance: balance,
				Lease: entry.Lease, Site: entry.Site, Application: entry.Application, Explanation: explanation,
			})
		}
		rest := entry.Amount
		if entry.Charge > 0 {
			hold := entry.Charge
			if entry.Kind == "release" {
				hold, rest = hold+rest, 0
			}
			add("release", hold, "the lease has ended, so its hold comes back")
			add("charge", -entry.Charge, entry.ChargeExplanation)
		}
		if rest != 0 {
			add(cmp.Or(map[string]string{"issue": "grant", "charge": "revenue"}[entry.Kind], entry.Kind), rest, entry.Explanation)
		}
	}
	return lines
}

// StatementCSV gives entries for a spreadsheet.
func StatementCSV(entries []api.Entry) string {
	rows := [][]string{{"time", "kind", "credits", "balance", "application", "site", "lease", "explanation", "charge"}}
	for _, e := range entries {
		rows = append(rows, []string{e.At.Format(time.RFC3339), e.Kind, e.Amount.String(), e.Balance.String(), e.Application, e.Site, e.Lease, e.Explanation, e.Charge.String()})
	}
	return csvOf(rows)
}

// SpendingCSV gives spending for a spreadsheet.
func SpendingCSV(spending api.Spending) string {
	rows := [][]string{{"from", "to", "account", "site", "leases", "credits"}}
	for _, r := range spending.Rows {
		rows = append(rows, []string{string(r.Period.From), string(r.Period.To), r.Account, r.Site, strconv.Itoa(r.Leases), r.Amount.String()})
	}
	return csvOf(rows)
}

func csvOf(rows [][]string) string {
	for _, row := range rows {
		for i := range row {
			row[i] = cell.Text(row[i])
		}
	}
	var text strings.Builder
	_ = csv.NewWriter(&text).WriteAll(rows) // A Builder cannot fail.
	return text.String()
}

// Days names a range of days.
func Days(days api.Days) string {
	switch {
	case days == api.Days{}:
		return "all time"
	case days.From == "":
		return "up to " + string(days.To)
	case days.To == "":
		return "since " + string(days.From)
	case days.From == days.To:
		return string(days.From)
	}
	return string(days.From + " to " + days.To)
}
