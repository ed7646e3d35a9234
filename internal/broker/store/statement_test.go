package store

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/market"
)

func TestStatementShowsEachAccountItsOwnSide(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, open opener) {
		ledger := market.NewLedger(nil, nil)
		check(t, ledger.Issue("lab", 100))
		check(t, ledger.Issue("Lab", 5))
		check(t, ledger.Hold(market.Hold{Lease: 4, Payer: "lab", Amount: 30}))
		check(t, ledger.Settle(4, "seller", 20))
		s, at := open.leading(t), time.Date(2027, 1, 15, 9, 0, 0, 123, time.UTC)
		check(t, s.Commit(t.Context(), at, core.Changes{
			Applications: []*core.Application{{ID: 7, Account: "lab"}},
			Leases: []*core.Lease{{
				ID: 4, Application: 7, Site: core.SiteID{Name: "lyon"}, Cluster: "c", BilledCores: 2, Price: 10, Elapsed: time.Hour, Hold: 30, Charge: 20,
			}},
			Transfers: ledger.TakeTransfers(),
		}))

		issue := api.Entry{ID: 1, At: at, Kind: "issue", Amount: 100, Explanation: "granted"}
		const rate = "2 cores of c at 0.00001 a core-hour"
		hold := api.Entry{ID: 3, At: at, Kind: "hold", Amount: -30, Lease: "4", Site: "lyon", Application: "7"}
		charge := api.Entry{ID: 4, At: at, Kind: "charge", Amount: 20, Lease: "4", Site: "lyon"}
		release := api.Entry{ID: 5, At: at, Kind: "release", Amount: 10, Lease: "4", Site: "lyon", Application: "7"}
		hold.Explanation, charge.Explanation = "set aside for "+rate, "earned 0.00002 for 1h on "+rate
		release.Explanation = "left of a hold of 0.00003, which paid 0.00002 for 1h on " + rate
		issue.Balance, hold.Balance, charge.Balance, release.Balance = 100, 70, 20, 80
		release.Charge, release.ChargeExplanation = 20, "1h on "+rate
		for _, page := range []struct {
			account     market.Account
			after, next int64
			limit       int
			entries     []api.Entry
		}{
			{account: "lab", limit: 3, entries: []api.Entry{issue, hold, release}},
			{account: "lab", limit: 2, entries: []api.Entry{issue, hold}, next: 3},
			{account: "lab", after: 3, limit: 2, entries: []api.Entry{release}},
			{account: "seller", limit: 9, entries: []api.Entry{charge}},
			{account: "nobody", limit: 9, entries: []api.Entry{}},
		} {
			entries, next, err := s.Statement(t.Context(), StatementQuery{Account: page.account, After: page.after, Limit: page.limit}, time.UTC)
			check(t, err)
			same(t, "entries", entries, page.entries)
			same(t, "next", next, page.next)
		}
	})
}
