package planning

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// A lease's job asks for far more time than its work should take, so that no task is cut. Only a part
// of that need be paid for at first: the core tops it up from the free money as it runs.

// order is a draft with the time that is paid for, and the most that its job may last.
type order struct {
	draft
	rate          market.Rate
	paid, longest time.Duration
	// overhead is held too, but is no time for work.
	overhead time.Duration
}

func (o order) hold() units.Credits { return o.rate.Cost(o.paid + o.overhead) }

// topsUp reports whether a pool's leases hear from the broker as they run.
func (pl *pool) topsUp() bool { return pl.members == nil && !pl.Detached }

// longestFor gives the length to ask of the manager, for work that should end at some time, or worst times later.
func (p *planner) longestFor(d draft, end time.Duration, worst float64) time.Duration {
	slack := p.Policy.MeasuredSlack
	if p.unknown {
		slack = p.Policy.UnknownSlack
	} else if p.guessed() {
		slack = p.Policy.EstimateSlack
	}
	worstTime := p.worstTime(d.longestTask)
	slack = max(slack, worstTime, min(scale(d.longestTask.expected, max(10, longestOf(p.Unfinished.Len(), p.taskDoubt())(0.98))), p.Policy.UnknownSlack))
	if taskLimit(p.Stage) > 0 {
		slack = worstTime + time.Minute
	}
	// Like lengths are rounded alike, so that their jobs can go as one array.
	longest := rough(scale(end, worst) + slack + p.Stage.Checkpoint.Notice())
	// A lease that is longer than the gap before a booked job would have to wait for that job.
	if gap := d.until - d.ready - 2*time.Minute; gap > p.leastRoom(worstTime) {
		longest = min(longest, gap)
	}
	return min(longest, p.pools[d.pool].longest())
}

// leastPaid is the shortest time that is worth buying for a draft.
func (p *planner) leastPaid(d draft) time.Duration {
	pl := p.pools[d.pool]
	if pl.topsUp() {
		return max(min(2*pl.startup(), d.length()), leastTime)
	}
	return pl.startup() + p.shortestHope(d.longestTask)
}

// shortestHope is the least time in which a task has a fair chance of ending.
func (p *planner) shortestHope(task taskTime) time.Duration {
	return max(scale(task.expected, logNormal(0, p.taskDoubt())(p.Policy.FairChance)), task.afterCut)
}

// fundBySite buys the drafts of each site that has a cap within that cap, and with their share of the free money.
func (p *planner) fundBySite(wanted []draft, free units.Credits, spare credits) (purchases []Purchase, short bool) {
	money := p.purse()
	if money == nil {
		return p.fund(wanted, free, spare)
	}
	spare = min(spare, free.Float())
	bySite, costs, total := make([][]draft, len(money)), make([]credits, len(money)), 0.0
	for _, d := range wanted {
		pl := p.pools[d.pool]
		cost := pl.rate(d.slots).Cost(d.length()).Float()
		bySite[pl.siteIndex], costs[pl.siteIndex], total = append(bySite[pl.siteIndex], d), costs[pl.siteIndex]+cost, total+cost
	}
	for site, drafts := range bySite {
		if len(drafts) == 0 {
			continue
		}
		share := min(costs[site]/max(total, 1e-12), 1)
		own, ownSpare := min(fromCredits(free.Float()*share), free, p.freeFor(p.pools[drafts[0].pool])), spare*share
		if money.caps(site) {
			// The site's other leases, of any application, must not lack top-ups for holds that lie idle.
			ownSpare = min(ownSpare, max(p.Sites[site].limit().Free.Float()-(1-2*p.Policy.RiskShare)*money[site], 0))
		}
		bought, cut := p.fund(drafts, own, ownSpare)
		for _, purchase := range bought {
			free -= purchase.hold()
		}
		purchases, short, total, spare = append(purchases, bought...), short || cut, total-costs[site], spare*(1-share)
	}
	return purchases, short
}

// freeFor is the most that the sites' caps let a pool's new leases hold. In a co-allocation each site bears its part.
func (p *planner) freeFor(pl *pool) units.Credits {
	free := units.MaxCredits
	for _, site := range p.Sites {
		var rate market.Rate
		for _, m := range pl.members {
			if m.Site == site.Name {
				rate += LeaseRate(m.Offer, m.Shape, 1)
			}
		}
		switch limit := site.limit(); {
		case limit == nil:
		case site.Name == pl.site:
			free = min(free, limit.Free)
		case rate > 0:
			free = min(free, max(pl.rate(1).Cost(min(rate.Time(limit.Free), units.MaxDuration))-units.MicroCredit, 0))
		}
	}
	return free
}

// fund buys the drafts in order, as far as the free money goes. Half of spare may lengthen their holds.
func (p *planner) fund(wanted []draft, free units.Credits, spare credits) (purchases []Purchase, short bool) {
	var orders []order
	ends, worst := make([]time.Duration, len(p.pools)), min(p.level(0.9), 2)
	for _, d := range wanted {
		ends[d.pool] = max(ends[d.pool], d.end)
	}
	left := free
	for _, d := range wanted {
		pl := p.pools[d.pool]
		o := order{draft: d, longest: p.longestFor(d, ends[d.pool], worst), overhead: pl.Overhead}
		o.paid = min(p.leastPaid(d), o.longest)
		for o.slots > 0 && pl.rate(o.slots).Cost(o.paid+o.overhead) > left {
			o.slots, short = o.slots-1, true
		}
		if o.slots > 0 {
			o.rate = pl.rate(o.slots)
			orders, left = append(orders, o), left-o.hold()
		}
	}
	// First each lease gets the time until its first top-up, or all its work if it gets none.
	left -= lengthen(orders, left-left/8, func(o order) time.Duration {
		if pl := p.pools[o.pool]; pl.topsUp() {
			return pl.startup() + max(2*pl.StartDelay, 10*time.Second) + p.Stage.Checkpoint.Notice()
		}
		return o.length() + 2*p.pools[o.pool].startup() + p.Stage.Checkpoint.Notice()
	})
	// The rest lets it go on while the broker is away. A lease that must wait long holds no more.
	left -= lengthen(orders, left/4, func(o order) time.Duration {
		if o.ready > o.length()/4 {
			return 0
		}
		return o.length()
	})
	// Last, the holds grow towards the jobs' whole length, from money that the plan does not need.
	// A lease that gets no top-up has no other margin, and so takes more.
	margin := min(left, fromCredits(spare)) / 2
	if slices.ContainsFunc(orders, func(o order) bool { return !p.pools[o.pool].topsUp() }) {
		margin = left - left/4
	}
	lengthen(orders, margin, func(o order) time.Duration { return o.longest })
	for _, o := range orders {
		pl, purchase := p.pools[o.pool], p.purchaseOf(o.draft)
		purchase.Paid = o.paid
		// A detached lease must not count on top-ups, but it gets them while its link is up.
		if pl.members == nil {
			purchase.Longest = o.longest
		}
		limit := max(purchase.Paid, purchase.Longest)
		purchase.AtLimit, purchase.Share = limit == pl.MaxPaid, p.share(o.draft, limit, limit)
		purchases = append(purchases, purchase)
	}
	return purchases, short
}

// lengthen takes all orders the same part of the way to their goals, as far as some money goes, and gives what that took.
func lengthen(orders []order, money units.Credits, goal func(order) time.Duration) (used units.Credits) {
	extra := make([]time.Duration, len(orders))
	var price credits
	for i, o := range orders {
		extra[i] = max(min(goal(o), o.longest)-o.paid, 0)
		price += o.rate.Cost(extra[i]).Float()
	}
	for i := range orders {
		o := &orders[i]
		if price > money.Float() && o.rate > 0 {
			extra[i] = scale(extra[i], money.Float()/price)
		}
		before := o.hold()
		o.paid = max(o.paid, min(o.paid+extra[i], o.rate.Time(before+money-used)-o.overhead))
		used += o.hold() - before
	}
	return used
}
