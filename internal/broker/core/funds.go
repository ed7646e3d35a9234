package core

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

// funds is the money that an application can still hold.
type funds struct {
	free units.Credits
	// capped is false when nothing limits it, and byBalance true when its account does, before its budget.
	capped, byBalance bool
}

func (c *Core) fundsOf(app *application) funds {
	p := funds{free: units.MaxCredits - app.held}
	if app.Budget != nil {
		p = funds{free: *app.Budget - app.Spent - app.held, capped: true}
	}
	if app.Account == Owner {
		return p
	}
	if balance := max(c.ledger.Balance(app.Account)-c.setAside(app), 0); balance < p.free {
		p = funds{free: balance, capped: true, byBalance: true}
	}
	return p
}

// setAside is what the account's earlier admitted applications may still need, beyond their holds.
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

// fundOwner issues the credits that the Owner account lacks for a hold.
func (c *Core) fundOwner(app *application, hold units.Credits) {
	if shortfall := hold - c.ledger.Balance(app.Account); shortfall > 0 && app.Account == Owner {
		c.noteDefect(c.ledger.Issue(Owner, shortfall))
	}
}

// canHold is the most that an application can hold now.
func (c *Core) canHold(app *application) units.Credits {
	if app.sampling() {
		return min(c.fundsOf(app).free, app.sampleMoney())
	}
	return c.fundsOf(app).free
}

// topUp buys more time for a lease that is about to run out while it has tasks. So the
// leases share one safety margin, and each need not hold its own.
func (c *Core) topUp(now time.Time, l *lease) {
	if l.app.Interactive {
		c.extendInteractive(l)
		return
	}
	if l.Paid >= l.Longest || len(l.Assignments) == 0 {
		return
	}
	// Tasks that can save are asked to, and leave, a grace before the paid time ends.
	notice, left := 3*l.site.prefetchTime(), l.Paid-l.elapsed(now)-l.stage.spec.Checkpoint.Notice()
	if left > max(l.topUpStep/2, notice) || !l.app.buying() {
		return
	}
	// The steps shrink with the free money under each cap, so that every lease can get some.
	total, atSite := headroom{c.canHold(l.app), l.app.rate}, c.siteHeadroom(l.app, l.site)
	free := total.free
	l.topUpStep = l.Longest/8 + notice
	for _, room := range append(atSite, total) {
		free = min(free, room.free)
		l.topUpStep = min(l.topUpStep, max(room.rate.Time(room.free/4), notice), max(room.rate.Time(room.free), l.Rate.Time(room.free/8)))
	}
	if paid := min(l.Paid+l.topUpStep, l.Longest, l.Rate.Time(l.Hold+free)-l.Overhead); paid > l.Paid {
		l.Paid = paid
		c.raiseHold(l, l.Rate.Cost(paid+l.Overhead))
		c.saveLease(l)
	}
	// Only a task that runs is worth the holds of the leases that wait.
	tight := func(room headroom) bool { return l.started() && room.free < room.rate.Cost(notice) }
	if tight(total) {
		c.dropQueued(l.app.leases)
	} else if slices.ContainsFunc(atSite, tight) {
		c.dropQueued(slices.DeleteFunc(slices.Clone(l.app.leases), func(other *lease) bool { return other.site != l.site }))
	}
}

// dropQueued frees the holds of those leases that have not started.
func (c *Core) dropQueued(leases []*lease) {
	for _, l := range leases {
		if !l.started() && l.Lead == 0 {
			c.stop(l)
		}
	}
}
