package core

import (
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// SetAllowance replaces an account's, and refills it now.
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

// startPeriods refills the accounts whose period has ended. One that was missed is not made up for.
func (c *Core) startPeriods(now time.Time) {
	for _, name := range slices.Sorted(maps.Keys(c.allowances)) {
		if a := c.allowances[name]; a.Every > 0 && !now.Before(a.Next) {
			a.Next = now.Add(a.Every.Duration() - now.Sub(a.Next)%a.Every.Duration())
			c.saveAllowance(name, a)
			c.refill(name)
		}
	}
}

// giveBack refills an account whose credits return once they are spent.
func (c *Core) giveBack(name market.Account) {
	if a := c.allowances[name]; a.Level > 0 && a.Every == 0 {
		c.ledger.Refill(name, a.Level)
	}
}

func (c *Core) refill(name market.Account) {
	if c.ledger.Refill(name, c.allowances[name].Level) {
		c.noteCredits(name)
	}
}

// awaitsRefill gives when an account will next have more than now, or zero.
func (c *Core) awaitsRefill(name market.Account) time.Time {
	if a := c.allowances[name]; a.Level > c.ledger.Balance(name) {
		return a.Next
	}
	return time.Time{}
}
