package store

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// books stores settled leases, and notes each charge for the test to check against.
type books struct {
	*Store
	t       *testing.T
	ledger  *market.Ledger
	charges []bookedCharge
}

type bookedCharge struct {
	at     time.Time
	payer  market.Account
	site   string
	amount units.Credits
}

// payers are in the order of their applications. Each site is owned by the account of its name, so "lyon" also pays itself.
var payers = []market.Account{"lab", "Lab", "lyon"}

func newBooks(t *testing.T, open opener) *books {
	b := &books{Store: open.leading(t), t: t, ledger: market.NewLedger(nil, nil)}
	var changes core.Changes
	for i, payer := range payers {
		check(t, b.ledger.Issue(payer, units.Credit))
		changes.Applications = append(changes.Applications, &core.Application{ID: core.ApplicationID(i + 1), Account: payer})
	}
	changes.Transfers = b.ledger.TakeTransfers()
	check(t, b.Commit(t.Context(), time.Unix(1e9, 0), changes))
	return b
}

// settle commits leases that each had a hold of 3.
func (b *books) settle(at time.Time, charges ...bookedCharge) {
	var changes core.Changes
	for _, charge := range charges {
		charge.at = at
		b.charges = append(b.charges, charge)
		id := market.LeaseID(len(b.charges))
		check(b.t, b.ledger.Hold(market.Hold{Lease: id, Payer: charge.payer, Amount: 3}))
		check(b.t, b.ledger.Settle(id, market.Account(charge.site), charge.amount))
		application := core.ApplicationID(slices.Index(payers, charge.payer) + 1)
		changes.Leases = append(changes.Leases, &core.Lease{ID: id, Application: application, Site: core.SiteID{Name: charge.site}, Hold: 3, Charge: charge.amount})
	}
	changes.Transfers = b.ledger.TakeTransfers()
	check(b.t, b.Commit(b.t.Context(), at, changes))
}

func (b *books) statement(q StatementQuery) (all []api.Entry) {
	for q.Limit = 97; ; {
		entries, next, err := b.Statement(b.t.Context(), q, time.UTC)
		check(b.t, err)
		all, q.After = append(all, entries...), next
		if next == 0 {
			return all
		}
	}
}

func TestStatementsAndSpendingAddUpToTheLedger(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, open opener) {
		b, random := newBooks(t, open), rand.New(rand.NewPCG(1, 2))
		for round := range 8 {
			charges := make([]bookedCharge, 100)
			for i := range charges {
				charges[i] = bookedCharge{payer: payers[random.IntN(3)], site: []string{"lyon", "nancy"}[random.IntN(2)], amount: units.Credits(random.IntN(4))}
			}
			b.settle(time.Date(2027, 1, 25, 0, 0, 0, 0, time.UTC).Add(time.Duration(round)*40*time.Hour), charges...)
			if round == 1 {
				b.statement(StatementQuery{Account: "lab"}) // Later entries must go on from these.
			}
		}
		spent, paid := map[string]units.Credits{}, map[market.Account]int{}
		for _, charge := range b.charges {
			spent[string(charge.payer)] += charge.amount
			paid[charge.payer] += min(int(charge.amount), 1)
		}

		for _, account := range append(payers, "nancy") {
			entries := b.statement(StatementQuery{Account: account})
			var balance, charged units.Credits
			lines := 0
			for _, entry := range entries {
				balance, charged, lines = balance+entry.Amount, charged+entry.Charge, lines+min(int(entry.Charge), 1)
				same(t, "the running balance", entry.Balance, balance)
				if entry.Application != "" && entry.Application != fmt.Sprint(slices.Index(payers, account)+1) {
					t.Fatalf("%s sees another's application: %+v", account, entry)
				}
			}
			same(t, "the balance", balance, b.ledger.Balance(account))
			same(t, "the sum of the charges", charged, spent[string(account)])
			same(t, "the entries with a charge", lines, paid[account])
			slices.Reverse(entries)
			same(t, "the statement backwards", b.statement(StatementQuery{Account: account, NewestFirst: true}), entries)
		}

		filtered := b.statement(StatementQuery{Account: "lyon", Application: 3, Days: api.Days{From: "2027-01-26", To: "2027-01-30"}})
		same(t, "the filtered statement", filtered, slices.DeleteFunc(b.statement(StatementQuery{Account: "lyon"}), func(e api.Entry) bool {
			return e.Application != "3" || api.DateOf(e.At) < "2027-01-26" || api.DateOf(e.At) > "2027-01-30"
		}))

		for _, q := range []api.SpendingQuery{{}, {Per: api.Daily, BySite: true}, {Per: api.Weekly}, {Per: api.Monthly, Days: api.Days{From: "0001-01-01", To: "9999-12-31"}}} {
			spending, err := b.Spending(t.Context(), q, time.UTC)
			check(t, err)
			got := map[string]units.Credits{}
			for _, row := range spending.Rows {
				got[row.Account] += row.Amount
			}
			same(t, "spending by account", got, spent)
			same(t, "the total", spending.Total, spent["lab"]+spent["Lab"]+spent["lyon"])
		}
	})
}

func TestSpendingFollowsTheCalendarOfItsZone(t *testing.T) {
	zone, err := time.LoadLocation("America/Havana") // Its clocks jump from midnight to one on Sunday 2027-03-14.
	check(t, err)
	onEachDatabase(t, func(t *testing.T, open opener) {
		b, jump := newBooks(t, open), time.Date(2027, 3, 14, 5, 0, 0, 0, time.UTC)
		b.settle(jump.Add(-1), bookedCharge{payer: "lab", site: "lyon", amount: 1})
		b.settle(jump, bookedCharge{payer: "lab", site: "nancy", amount: 3}, bookedCharge{payer: "Lab", site: "lyon", amount: 2})
		b.settle(jump.Add(23*time.Hour), bookedCharge{payer: "lab", site: "lyon", amount: 2})
		for q, want := range map[api.SpendingQuery]string{
			{}:                                   "[{{ } lab  3 0.000006} {{ } Lab  1 0.000002}]",
			{BySite: true, Sort: api.ByAccount}:  "[{{ } Lab lyon 1 0.000002} {{ } lab lyon 2 0.000003} {{ } lab nancy 1 0.000003}]",
			{Account: "Lab", Per: api.Monthly}:   "[{{2027-03-01 2027-03-31} Lab  1 0.000002}]",
			{Account: "lab", Per: api.Weekly}:    "[{{2027-03-15 2027-03-21} lab  1 0.000002} {{2027-03-08 2027-03-14} lab  2 0.000004}]",
			{Days: api.Days{From: "2027-03-16"}}: "[]",
			{Account: "lab", Per: api.Daily, Sort: api.ByCredits}:                                    "[{{2027-03-14 2027-03-14} lab  1 0.000003} {{2027-03-15 2027-03-15} lab  1 0.000002} {{2027-03-13 2027-03-13} lab  1 0.000001}]",
			{Account: "lab", Per: api.Monthly, Days: api.Days{From: "2027-03-14", To: "2027-03-14"}}: "[{{2027-03-14 2027-03-14} lab  1 0.000003}]",
		} {
			spending, err := b.Spending(t.Context(), q, zone)
			check(t, err)
			same(t, fmt.Sprintf("%+v", q), fmt.Sprint(spending.Rows), want)
		}
	})
}
