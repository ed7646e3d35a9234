package api

import (
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// AdminAccount is the account of admins and of embedded runs. It is issued what it spends.
const AdminAccount = "admin"

// Account is who pays for applications, or is paid for a site.
type Account struct {
	Name string `json:"name"`
	// Balance is what it can still spend. Held is already taken off.
	Balance   units.Credits `json:"balance"`
	Held      units.Credits `json:"held"`
	Allowance Allowance     `json:"allowance,omitzero"`
}

// Allowance refills an account, so that its balance and its holds come to a level. A zero Level is none.
type Allowance struct {
	Level units.Credits `json:"level"`
	// Every is the period of the refills. Zero gives credits back as soon as they are spent.
	Every units.Seconds `json:"every_s,omitempty"`
	// Next is when the next period starts. The broker sets it.
	Next time.Time `json:"next,omitzero"`
}

// NewAccount asks for an account with no credits.
type NewAccount struct {
	Name string `json:"name"`
}

// Grant issues new credits to an account.
type Grant struct {
	Amount units.Credits `json:"amount"`
}

// StatementPage is a page of an account's ledger entries, oldest first.
type StatementPage struct {
	Account Account `json:"account"`
	Entries []Entry `json:"entries"`
	// Next is the "after" of the next page, and zero on the last.
	Next int64 `json:"next,omitempty"`
}

// Entry is one movement of an account's money.
type Entry struct {
	ID int64     `json:"id"`
	At time.Time `json:"at"`
	// Kind is "issue" (a grant), "refill" (by its allowance), "hold", "release" (what a hold did not use) or "charge" (a site's revenue).
	Kind string `json:"kind"`
	// Amount is negative for money that leaves the account.
	Amount units.Credits `json:"amount"`
	Lease  string        `json:"lease,omitempty"`
	Site   string        `json:"site,omitempty"`
	// Application is given only to the account that it belongs to.
	Application string `json:"application,omitempty"`
	// Explanation says in plain words what the amount is made of.
	Explanation string `json:"explanation"`
	// Balance is what the account could spend after this entry.
	Balance units.Credits `json:"balance"`
	// Charge is what the account paid for the lease, on the entry that settles it. It comes out of the hold, so it is
	// not part of Amount. A lease that uses its whole hold has a "release" of zero.
	Charge            units.Credits `json:"charge,omitempty"`
	ChargeExplanation string        `json:"charge_explanation,omitempty"`
}

// Revenue is what an account has earned from one cluster.
type Revenue struct {
	Site    string        `json:"site"`
	Cluster string        `json:"cluster"`
	Leases  int           `json:"leases"`
	Amount  units.Credits `json:"amount"`
}
