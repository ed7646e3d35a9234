package core

import (
	"cmp"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// purse is the money that an application can still hold.
type purse struct {
	free units.Credits
	// capped is false when nothing limits it, and byBalance true when its account does, before its budget.
	capped, byBalance bool
}

func (c *Core) purse(app *application) purse {
	p := purse{free: units.MaxCredits - app.held}
	if app.Budget != nil {
		p = purse{free: *app.Budget - app.Spent - app.held, capped: true}
	}
	if app.Account == Owner {
		return p
	}
	if balance := max(c.ledger.Balance(app.Account)-c.setAside(app), 0); balance < p.free {
		p = purse{free: balance, capped: true, byBalance: true}
	}
	return p
}

// setAside is what the account's earlier promises may still need, beyond what they hold.
func (c *Core) setAside(app *application) (sum units.Credits) {
	for _, other := range c.active {
		earlier := other.ID < app.ID || app.Admission != api.Admitted
		if other != app && other.Account == app.Account && earlier && other.Admission == api.Admitted && other.buying() && other.Quoted != nil {
			upper := other.Quoted.CostUpper
			if other.Budget != nil {
				upper = min(upper, *other.Budget)
			}
			sum += max(upper-other.Spent-other.held, 0)
		}
	}
	return sum
}

// coverOwner issues what the owner lacks for a hold.
func (c *Core) coverOwner(app *application, hold units.Credits) {
	if shortfall := hold - c.ledger.Balance(app.Account); shortfall > 0 && app.Account == Owner {
		c.noteDefect(c.ledger.Issue(Owner, shortfall))
	}
}

// topUp pays for more of a lease that is about to run out with work in hand. So
// leases share one margin, where each would otherwise have to hold its own.
func (c *Core) topUp(now time.Time, l *lease) {
	least, left := 3*l.site.horizon(), l.Paid-l.elapsed(now)
	if l.Paid >= l.Longest || len(l.Assignments) == 0 || left > max(cmp.Or(l.step, l.Longest/8)/2, least) || !l.app.buying() {
		return
	}
	var all market.Rate
	for _, other := range l.app.leases {
		if other.started() && other.Paid < other.Longest {
			all += other.Rate
		}
	}
	// The less is free, the smaller the steps, so that it goes round.
	free := c.purse(l.app).free
	l.step = max(min(l.Longest/8, all.Time(free/4)), least)
	if left > max(l.step/2, least) {
		return
	}
	paid := min(l.Paid+l.step, l.Longest, l.Rate.Time(l.Hold+free))
	if more := l.Rate.Cost(paid) - l.Hold; paid > l.Paid {
		c.coverOwner(l.app, more)
		c.noteDefect(c.ledger.TopUp(l.ID, more))
		l.Paid, l.Hold, l.app.held = paid, l.Hold+more, l.app.held+more
		c.saveLease(l)
	}
	if free < all.Cost(least) {
		c.dropQueued(l.app)
	}
}

// dropQueued frees the holds of an application's leases that have not started.
func (c *Core) dropQueued(app *application) {
	for _, l := range app.leases {
		if !l.started() && l.Lead == 0 {
			c.stop(l)
		}
	}
}
