package core

import (
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/units"
)

// Changes is what must be stored, in one transaction. It points into the core,
// and so is good only until the core is next used.
type Changes struct {
	Applications []*Application
	Leases       []*Lease
	Attempts     []Attempt
	Added        []*AddedTask
	Transfers    []market.Transfer
	// Balances has the new balance of each account that is new, or that Transfers names.
	Balances   map[market.Account]units.Credits
	Histories  map[Program]*predict.History
	Lessons    []Lesson
	Allowances map[market.Account]api.Allowance
	Quotas     map[market.Account]api.QuotaChange
	Samples    []Sample
	// Freed lists files to delete once the rest is stored.
	Freed []FreedCheckpoint
}

// Empty reports whether there is nothing to store.
func (c Changes) Empty() bool {
	return len(c.Applications)+len(c.Leases)+len(c.Attempts)+len(c.Balances)+len(c.Histories)+len(c.Lessons)+len(c.Allowances)+len(c.Quotas)+len(c.Samples) == 0
}

// unsaved gathers what has changed since TakeChanges.
type unsaved struct {
	applications []*application
	leases       []*lease
	attempts     []Attempt
	added        []*AddedTask
	accounts     []market.Account
	histories    map[Program]*predict.History
	lessons      []Lesson
	allowances   map[market.Account]api.Allowance
	quotas       map[market.Account]api.QuotaChange
	samples      []Sample
	freed        []FreedCheckpoint
}

func (c *Core) saveApplication(app *application) {
	c.wake(app)
	if !app.unsaved {
		app.unsaved, c.unsaved.applications = true, append(c.unsaved.applications, app)
	}
}

func (c *Core) saveLease(l *lease) {
	if !l.unsaved {
		l.unsaved, c.unsaved.leases = true, append(c.unsaved.leases, l)
	}
}

func (c *Core) saveHistory(s *stage) {
	if s.undefined {
		return
	}
	if c.unsaved.histories == nil {
		c.unsaved.histories = map[Program]*predict.History{}
	}
	c.unsaved.histories[s.Program] = s.history
}

func (c *Core) saveAllowance(name market.Account, allowance api.Allowance) {
	if c.unsaved.allowances == nil {
		c.unsaved.allowances = map[market.Account]api.Allowance{}
	}
	c.allowances[name], c.unsaved.allowances[name] = allowance, allowance
}

// UnsavedAttempts tells how large the next commit is.
func (c *Core) UnsavedAttempts() int { return len(c.unsaved.attempts) }

// TakeChanges gives what has changed since the last call. After an error, or a
// failure to store the changes, the core must be opened anew from the store.
func (c *Core) TakeChanges() (Changes, error) {
	changes := Changes{
		Attempts: c.unsaved.attempts, Added: c.unsaved.added, Histories: c.unsaved.histories, Lessons: c.unsaved.lessons,
		Allowances: c.unsaved.allowances, Quotas: c.unsaved.quotas, Samples: c.unsaved.samples, Freed: c.unsaved.freed, Transfers: c.ledger.TakeTransfers(),
	}
	for _, app := range c.unsaved.applications {
		app.unsaved, changes.Applications = false, append(changes.Applications, &app.Application)
	}
	changes.Leases = slices.Grow(changes.Leases, len(c.unsaved.leases))
	for _, l := range c.unsaved.leases {
		l.unsaved, changes.Leases = false, append(changes.Leases, &l.Lease)
	}
	for _, transfer := range changes.Transfers {
		c.unsaved.accounts = append(c.unsaved.accounts, transfer.From, transfer.To)
	}
	changes.Balances = map[market.Account]units.Credits{}
	for _, account := range c.unsaved.accounts {
		changes.Balances[account] = c.ledger.Balance(account)
	}
	clear(c.unsaved.leases)
	c.unsaved = unsaved{leases: c.unsaved.leases[:0]}
	return changes, c.broken
}
