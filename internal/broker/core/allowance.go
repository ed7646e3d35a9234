package core

import (
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// SetAllowance replaces an account's allowance, and refills the account now.
func (c *Core) SetAllowance(now time.Time, name market.Account, allowance api.Allowance) error {
	if _, err := c.Account(name); err != nil {
		return err
	}
	switch every := allowance.Every.Duration(); {
	case allowance.Level < 0 || allowance.Level > units.MaxCredits:
		return refuse(api.CodeInvalid, "an allowance is from 0 to %s credits", units.MaxCredits)
	case every != 0 && (every < time.Second || every > units.MaxDuration):
		return refuse(api.CodeInvalid, "the period of an allowance is from 1s to %s", units.FormatDuration(units.MaxDuration))
	case allowance.Level == 0:
		allowance = api.Allowance{}
	case every > 0:
		allowance.Next = now.Add(every)
	default:
		allowance.Next = time.Time{}
	}
	c.saveAllowance(name, allowance)
	c.refill(name)
	return nil
}

// refillDue refills the accounts whose period has ended. A missed period brings no extra credits.
func (c *Core) refillDue(now time.Time) {
	for _, name := range slices.Sorted(maps.Keys(c.allowances)) {
		if a := c.allowances[name]; a.Every > 0 && !now.Before(a.Next) {
			a.Next = now.Add(a.Every.Duration() - now.Sub(a.Next)%a.Every.Duration())
			c.saveAllowance(name, a)
			c.refill(name)
		}
	}
}

// refillSpent refills an account whose allowance has no period, and so replaces credits as they are spent.
func (c *Core) refillSpent(name market.Account) {
	if a := c.allowances[name]; a.Level > 0 && a.Every == 0 {
		c.ledger.Refill(name, a.Level)
	}
}

func (c *Core) refill(name market.Account) {
	if c.ledger.Refill(name, c.allowances[name].Level) {
		c.noteCredits(name)
	}
}

// nextRefill gives when an allowance will next add to an account, or zero.
func (c *Core) nextRefill(name market.Account) time.Time {
	if a := c.allowances[name]; a.Level > c.ledger.Balance(name) {
		return a.Next
	}
	return time.Time{}
}
