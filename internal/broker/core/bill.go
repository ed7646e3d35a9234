package core

import (
	"cmp"
	"math"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// Where a local manager keeps accounts, its record is the bill. On a grid of the user's own that holds even at another
// rate than was offered, since it is what their allocation loses. A site that sells to a shared broker is held to its offer.

// ManagerRecord is what the local manager's accounts say of a lease.
type ManagerRecord struct {
	wire.Record
	// Rate is what Billed comes to at the lease's price, and OfferedRate is the rate at which the lease was bought.
	Rate        market.Rate `json:"rate"`
	OfferedRate market.Rate `json:"offered_rate"`
}

func (l *Lease) heldToOffer() bool { return l.Site.Grid == SharedGrid }

// raiseHold brings a lease's hold up to an amount. The money must be there.
func (c *Core) raiseHold(l *lease, hold units.Credits) {
	if more := hold - l.Hold; more > 0 {
		c.fundOwner(l.app, more)
		c.noteDefect(c.ledger.TopUp(l.ID, more))
		l.Hold, l.app.held = hold, l.app.held+more
	}
}

// mostHold is as far as a lease's hold could be raised now.
func (c *Core) mostHold(l *lease) units.Credits { return l.Hold + max(c.canHoldAt(l.app, l.site), 0) }

// applyRecord takes in the manager's record of an open lease.
func (c *Core) applyRecord(now time.Time, l *lease, record *wire.Record) {
	if record == nil || !(record.Billed >= 0 && record.Billed <= market.MaxBilled) || record.Elapsed < 0 || record.Elapsed > units.MaxDuration {
		return
	}
	// A running job's time is known better from its worker, so it alone is no news.
	if l.Record != nil && (l.Record.Record == *record || !record.Final && (l.Record.Final || l.Record.Billed == record.Billed)) {
		return
	}
	offered := cmp.Or(l.Record, &ManagerRecord{OfferedRate: l.Rate}).OfferedRate
	l.Record = &ManagerRecord{Record: *record, Rate: offered, OfferedRate: offered}
	if more := record.Billed - l.BilledCores; math.Abs(more) > 1e-6 {
		l.Record.Rate = max(offered+market.RateOf(l.Price, more), 0)
	}
	if !l.heldToOffer() && l.Record.Rate != l.Rate {
		c.changeRate(now, l, l.Record.Rate)
	}
	c.saveLease(l)
}

// changeRate lets a lease's hold run down at another rate. If that shortens its paid time, top-ups may restore it.
func (c *Core) changeRate(now time.Time, l *lease, rate market.Rate) {
	l.app.plan.requestReplan(soon)
	elapsed := l.elapsed(now)
	used := rate.Cost(elapsed + l.Overhead)
	if used > c.mostHold(l) {
		c.stop(l)
		return
	}
	c.raiseHold(l, used)
	l.app.rate, l.Rate = l.app.rate-l.Rate+rate, rate
	if covered := rate.Time(l.Hold) - l.Overhead; covered < l.Paid {
		l.Longest, l.Paid, l.Shortened = l.limit(), max(covered, elapsed), true
	}
}

// stopIfUnpaid ends a shortened lease by its paid time, since its worker was told of a longer one.
func (c *Core) stopIfUnpaid(now time.Time, l *lease) {
	if l.Shortened && l.elapsed(now) >= l.Paid-l.stage.spec.Checkpoint.NoticeWithin(l.Paid) {
		c.stop(l)
	}
}

// billedTime is the time that a lease is charged for. A manager counts whole seconds, so within its last second the worker's clock decides.
func (l *Lease) billedTime() time.Duration {
	if r := l.Record; r != nil && r.Final {
		return min(max(l.Elapsed, r.Elapsed), r.Elapsed+time.Second)
	}
	return l.Elapsed
}

// charge sets what a lease that has ended costs, and sees that its hold covers that.
func (c *Core) charge(l *lease, end wire.End) {
	switch {
	case l.Record == nil:
		l.Charge = l.Rate.Cost(l.Elapsed)
	case l.heldToOffer():
		l.Charge = min(min(l.Rate, l.Record.Rate).Cost(l.billedTime()), l.Hold)
	default:
		l.Charge = min(l.Record.Rate.Cost(l.billedTime()), c.mostHold(l))
		c.raiseHold(l, l.Charge)
		if l.InBillingUnits {
			return // A manager refunds nothing.
		}
	}
	switch end.Cause {
	case wire.EndSiteFault, wire.EndNoData, wire.EndNoWorkdir, wire.EndNoContainer:
		l.Refund = min(l.Rate.Cost(l.Destroyed/time.Duration(l.Slots)), l.Charge)
		if l.Attempts == 0 {
			l.Refund = l.Charge
		}
		l.Charge -= l.Refund
	}
	// A seller that ran no worker has delivered nothing.
	if l.heldToOffer() && !l.started() {
		l.Charge, l.Refund = 0, l.Refund+l.Charge
	}
}

// describeRecord gives the manager's record of a lease beside the broker's own, once it is final.
func (l *Lease) describeRecord() *api.ManagerRecord {
	r := l.Record
	if r == nil || !r.Final {
		return nil
	}
	return &api.ManagerRecord{Billed: r.Billed, Elapsed: units.Seconds(r.Elapsed), Cost: r.Rate.Cost(r.Elapsed), OwnCost: r.OfferedRate.Cost(l.Elapsed)}
}
