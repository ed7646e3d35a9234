package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

// Spending adds up charges for a query that has been checked. Days are those of a zone.
// The databases know zones only with tables that may be missing, so each period that has a charge gets a query of its own.
func (s *Store) Spending(ctx context.Context, q api.SpendingQuery, zone *time.Location) (api.Spending, error) {
	spending := api.Spending{Rows: []api.SpendingRow{}}
	if err := s.updateEntries(ctx); err != nil {
		return spending, err
	}
	charges, site, group := ` FROM entries `+fmt.Sprintf(s.dialect.useIndex, "entries_by_time")+` WHERE at_ns >= ? AND at_ns < ? AND charge > 0 AND ? IN ('', account)`, `''`, `account`
	if q.BySite {
		site, group = `site`, `account, site`
	}
	for from, until := boundsOf(q.Days, zone); from < until; {
		var first int64
		err := s.db.QueryRowContext(ctx, `SELECT at_ns`+charges+` ORDER BY at_ns LIMIT 1`, from, until, q.Account).Scan(&first)
		if err == sql.ErrNoRows {
			break
		} else if err != nil {
			return spending, err
		}
		row := api.SpendingRow{Period: periodAround(api.DateOf(time.Unix(0, first).In(zone)), q.Per, q.Days)}
		_, end := boundsOf(row.Period, zone)
		// Where the clocks go back across midnight, a day comes round again after its end.
		end = max(end, first+1)
		query := `SELECT account, ` + site + `, COUNT(*), SUM(charge)` + charges + ` GROUP BY ` + group
		if err := eachRow(ctx, s.db, query, []any{from, end, q.Account}, func(rows *sql.Rows) error {
			err := rows.Scan(&row.Account, &row.Site, &row.Leases, (*int64)(&row.Amount))
			spending.Rows, spending.Total = append(spending.Rows, row), spending.Total+row.Amount
			return err
		}); err != nil {
			return spending, err
		}
		from = end
	}
	sortSpending(spending.Rows, q.Sort)
	return spending, nil
}

func sortSpending(rows []api.SpendingRow, order api.SpendingOrder) {
	slices.SortFunc(rows, func(a, b api.SpendingRow) int {
		period, amount, account := cmp.Compare(b.Period.From, a.Period.From), cmp.Compare(b.Amount, a.Amount), cmp.Compare(a.Account, b.Account)
		first := period
		switch order {
		case api.ByAccount:
			first = account
		case api.ByCredits:
			first = amount
		}
		return cmp.Or(first, period, amount, account, cmp.Compare(a.Site, b.Site))
	})
}
