package planning

import (
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// Where the money pays for a plan but cannot hold every lease's margin, leases
// are bought for a part of their length, and topped up as they run.

// longest is the length to ask of the manager. Time that is not used is free,
// and lets a lease take the work of others that are late.
func (p *planner) longest(d draft) time.Duration {
	spare := min(d.length/2, max(p.limit.time-d.end, 0))
	return p.capped(d, max(d.upper, d.length+spare)+d.longestTask.worst()-d.longestTask.expected+min(d.length, cushion))
}

// rolls reports whether a schedule's leases are to be bought in that way.
func (p *planner) rolls(s schedule, wanted []draft, coversWalltime bool) bool {
	var whole float64
	for _, d := range wanted {
		if pl := p.pools[d.pool]; !pl.topsUp() || p.longest(d) == pl.MaxPaid {
			return false
		}
		whole += p.rate(d.pool, d.slots).Cost(p.longest(d)).Float()
	}
	return !coversWalltime && whole > 0.75*p.Free.Float() && s.costAt(-z95) <= p.limit.money && (p.holdsMoney() || p.firstHold(wanted[0]) <= p.Free/2)
}

func (pl *pool) topsUp() bool { return pl.members == nil && !pl.Detached }

// leastPaid bridges the time until the first top-up.
func (pl *pool) leastPaid() time.Duration { return pl.startup() + max(2*pl.StartDelay, 10*time.Second) }

func (p *planner) leastPaid(d draft) time.Duration {
	return min(p.longest(d), p.pools[d.pool].leastPaid())
}

// owed is what the stage's open leases will yet need of the free money.
func (p *planner) owed(s schedule) (sum units.Credits) {
	for i, lease := range p.Leases {
		sum += max(lease.Rate.Cost(min(s.leases[i].upper, lease.Left))-lease.Held, 0)
	}
	return sum
}

func (p *planner) firstHold(d draft) units.Credits {
	return p.rate(d.pool, d.slots).Cost(p.leastPaid(d))
}

// buyRolling holds a quarter of the free money, or half if the least holds take that. A lease that must wait holds the least.
func (p *planner) buyRolling(s schedule, wanted []draft) (purchases []Purchase) {
	orders, left, _ := p.buy(wanted, p.leastPaid, p.Free/2)
	p.stretch(orders, max(left-p.Free/4, 0), func(o order) time.Duration {
		if o.ready > o.length/4 {
			return 0
		}
		return o.length
	})
	for _, o := range orders {
		purchase := p.purchaseOf(o.draft)
		purchase.Paid, purchase.Longest, purchase.Bid = o.paid, p.longest(o.draft), p.bid(s)
		purchase.Share = p.share(o.draft, purchase.Longest, Terms{})
		purchases = append(purchases, purchase)
	}
	return purchases
}
