package planning

import (
	"cmp"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// cushion is added to a lease where money is plentiful. Unused time is not
// charged, whereas a task that is cut is paid for twice.
const cushion = time.Minute

// order is a draft with the paid time that it will be bought for.
type order struct {
	draft
	paid time.Duration
}

// lengthRule gives the paid time that a draft should have.
type lengthRule func(draft) time.Duration

// fund decides how long each wanted lease is, and how many of them the free
// money buys. It reports whether some had to wait for refunds.
func (p *planner) fund(s schedule, part *Part) (short bool) {
	wanted := slices.DeleteFunc(slices.Clone(s.wanted), func(d draft) bool { return d.later })
	slices.SortStableFunc(wanted, func(a, b draft) int {
		return cmp.Compare(p.pools[a.pool].workPrice(), p.pools[b.pool].workPrice())
	})
	rule, coversWalltime := p.shortestSafeLength(s, wanted)
	free := max(p.Free-p.owed(s), 0)
	orders, left, short := p.buy(wanted, rule, free)
	guessed := false
	if len(wanted) > 0 && !coversWalltime && p.canWait(s) {
		long, money := p.cautious(s, p.pools[wanted[0].pool], rule)
		few, rest, fewer := p.buy(wanted, long, money)
		// If half the money buys nothing, and no lease will tell more, all of it is needed.
		if len(few) > 0 || slices.ContainsFunc(p.Leases, Lease.working) {
			orders, left, short, guessed = few, rest, fewer, true
		}
	}
	if !guessed && p.rolls(s, wanted, coversWalltime) {
		part.Purchases = p.buyRolling(s, wanted)
		return false
	}
	if !short {
		left -= p.stretch(orders, left, func(o order) time.Duration { return o.upper + p.walltimeIf(coversWalltime) })
		p.stretch(orders, left/4, func(o order) time.Duration { return o.paid + cushion })
	}
	if !short && p.inDoubt() && (!p.Capped || len(p.Stages) == 1 && len(orders) == p.Unfinished.Len()) {
		// With no budget, or a lease for each task, money has no better use than to keep tasks from being cut.
		p.stretch(orders, free-p.holds(orders), func(o order) time.Duration { return max(scale(o.upper, 2), 4*p.overrun) })
	}
	lastResort := short && len(orders) == 0 && !p.holdsMoney()
	if lastResort {
		orders, coversWalltime = p.lastResort(), false
		part.OutOfBudget = len(orders) == 0
	}
	for _, o := range orders {
		pl := p.pools[o.pool]
		terms := Terms{Pilot: guessed && !lastResort, CoversWalltime: coversWalltime, LastResort: lastResort, AtLimit: o.paid == pl.MaxPaid}
		purchase := p.purchaseOf(o.draft)
		purchase.Paid, purchase.Terms, purchase.Bid = o.paid, terms, p.bid(s)
		switch {
		case terms.AtLimit || !pl.topsUp():
		case terms.Pilot && p.Shared:
			purchase.Paid, purchase.Longest = min(o.paid, pl.leastPaid()), max(o.paid, p.longest(o.draft))
		case !short:
			purchase.Longest = p.longest(o.draft)
		}
		purchase.Share = p.share(o.draft, max(purchase.Paid, purchase.Longest), terms)
		part.Purchases = append(part.Purchases, purchase)
	}
	if short {
		part.Reason = "the money left holds fewer cores than the plan could use; more are bought as holds return"
		if guessed {
			part.Reason = "the tasks' times are in doubt and money is tight, so few cores are bought until more is known"
		}
	}
	return short
}

func (p *planner) holds(orders []order) (sum units.Credits) {
	for _, o := range orders {
		sum += p.rate(o.pool, o.slots).Cost(o.paid)
	}
	return sum
}

func (p *planner) walltimeIf(covered bool) time.Duration {
	if covered {
		return p.Stage.Walltime.Duration()
	}
	return 0
}

// shortestSafeLength picks the most careful rule that the money can hold. With
// little money that means fewer cores, unless fewer would miss the deadline.
func (p *planner) shortestSafeLength(s schedule, wanted []draft) (rule lengthRule, coversWalltime bool) {
	startup := func(d draft) time.Duration { return p.pools[d.pool].startup() }
	expected := func(d draft) time.Duration {
		// A start that is a moment late must not cut the last task.
		return max(d.length, startup(d)+d.longestTask.least) + 2*p.pools[d.pool].usualStartup()
	}
	oneUpper := func(d draft) time.Duration { return max(expected(d), startup(d)+d.longestTask.upper) }
	walltime := func(d draft) time.Duration { return oneUpper(d) + p.Stage.Walltime.Duration() }

	affordable := func(rule lengthRule) bool {
		var hold float64
		for _, d := range wanted {
			hold += p.rate(d.pool, d.slots).Cost(p.capped(d, rule(d))).Float()
		}
		if hold <= p.Free.Float() {
			return true
		}
		oneSlot := p.rate(wanted[0].pool, 1).Cost(p.capped(wanted[0], rule(wanted[0])))
		waves := 1 + hold/p.Free.Float()
		return oneSlot <= p.Free && scale(s.end, waves) <= p.limit.time
	}
	switch {
	case p.Stage.Walltime > 0 && affordable(walltime):
		return walltime, true
	case affordable(oneUpper):
		return oneUpper, false
	}
	return expected, false
}

func (p *planner) capped(d draft, length time.Duration) time.Duration {
	// A lease that is longer than the gap before a booked job would have to wait for that.
	if gap := d.until - d.ready - 2*cushion; gap > d.longestTask.worst() {
		length = min(length, gap)
	}
	return min(length, p.pools[d.pool].longest())
}

// buy takes the drafts in order, with as many of their slots as the money holds.
func (p *planner) buy(wanted []draft, rule lengthRule, money units.Credits) (orders []order, left units.Credits, short bool) {
	left = money
	for _, d := range wanted {
		paid, slots := p.capped(d, rule(d)), d.slots
		for d.slots > 0 && p.rate(d.pool, d.slots).Cost(paid) > left {
			d.slots--
		}
		short = short || d.slots < slots
		if d.slots > 0 {
			left -= p.rate(d.pool, d.slots).Cost(paid)
			orders = append(orders, order{d, paid})
		}
	}
	return orders, left, short
}

// stretch lengthens all orders by the same part of the way to their goal, as
// far as the money goes, and gives what that took.
func (p *planner) stretch(orders []order, money units.Credits, goal func(order) time.Duration) (used units.Credits) {
	extra := make([]time.Duration, len(orders))
	var price float64
	for i, o := range orders {
		extra[i] = max(p.capped(o.draft, goal(o))-o.paid, 0)
		price += p.rate(o.pool, o.slots).Cost(extra[i]).Float()
	}
	for i := range orders {
		o, rate := &orders[i], p.rate(orders[i].pool, orders[i].slots)
		if price > money.Float() {
			extra[i] = scale(extra[i], money.Float()/price)
		}
		before := rate.Cost(o.paid)
		o.paid = max(o.paid, min(o.paid+extra[i], rate.Time(before+money-used)))
		used += rate.Cost(o.paid) - before
	}
	return used
}

// lastResort spends all the free money on one slot, where it buys the most of
// the cheapest kind. It gives nothing if it cannot buy one task anywhere.
func (p *planner) lastResort() []order {
	var best []order
	var bestCost units.Credits
	for i, pl := range p.pools {
		if len(pl.groups) == 0 {
			continue
		}
		paid := min(pl.slotRate.Time(p.Free), pl.longest())
		d, cheapest := p.whateverFits(i, pl.groups[0].ready, paid, pl.startup()), noBudget
		for k, count := range d.counts {
			if count > 0 {
				cheapest = min(cheapest, pl.slotRate.Cost(p.times[k][i].expected))
			}
		}
		if cheapest != noBudget && (best == nil || cheapest < bestCost) {
			best, bestCost = []order{{d, paid}}, cheapest
		}
	}
	return best
}

// whateverFits offers one slot every task that it has the time for.
func (p *planner) whateverFits(pool int, ready, paid, startup time.Duration) draft {
	d := draft{pool: pool, slots: 1, counts: make([]int, len(p.kinds)), ready: ready, length: paid, end: ready + paid}
	for k := range p.kinds {
		if task := p.times[k][pool]; task.fits && paid >= min(startup+task.least, p.pools[pool].longest()) {
			d.counts[k] = p.kinds[k].unstarted
		}
	}
	return d
}
