package planning

import (
	"cmp"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// fewPilots is how many tasks are tried first, unless one node takes more.
	fewPilots = 4
	// pilotLength is the longest lease bought on a guess. A task that it cuts gets twice as much.
	pilotLength = 12 * time.Hour
	// ampleLength is a lease long enough that it is better to buy more slots than more time.
	ampleLength = 10 * time.Minute
	// soon is the longest wait in a queue that is worth a lower price to a pilot.
	soon = time.Minute
	// wideningPeriod is how often, for the earliest end, the first number of pilots is added again.
	wideningPeriod = 2 * time.Second
)

// pilot proposes to measure: it runs a few tasks, and more if those prove long.
func (p *planner) pilot() Part {
	part := Part{Kinds: []taskset.Set{p.Unfinished}, Verdict: Verdict{
		Reason: "nothing is known of these tasks yet; the first few are measured before the rest are planned", Clusters: p.unusable,
	}}
	if p.OnTrial {
		part.Reason = "it is on trial: a few tasks are measured before the broker says whether it can end in time"
	}
	var worst CutTask
	for _, task := range p.Cut {
		worst.Ran, worst.Outlived = max(worst.Ran, task.Ran), max(worst.Outlived, task.Outlived)
	}
	vacancies := p.pilotVacancies(worst)
	atLeast, busy, open := worst.Ran, 0, 0
	for _, lease := range p.Leases {
		share := Share{End: lease.StartsIn + lease.Left}
		if !lease.Closed {
			share.Quotas = p.pilotQuotas(lease.Terms)
			if lease.StartsIn <= soon || len(vacancies) == 0 || vacancies[0].ready > soon {
				open += lease.Slots
			}
		}
		for _, task := range lease.Running {
			atLeast, busy = max(atLeast, task.For), busy+1
		}
		part.Shares = append(part.Shares, share)
	}
	if len(vacancies) == 0 {
		if len(p.Leases) == 0 {
			part.NoCluster, part.Reason = true, p.whyUnsupplied()
		}
		return p.withEvenShares(part)
	}
	wanted := min(p.pilotWidth(atLeast), busy+p.Unstarted.Len()) - open
	part.Purchases = p.buyPilots(vacancies, wanted, worst)
	part.OutOfBudget = wanted > 0 && len(part.Purchases) == 0 && len(p.Leases) == 0
	return p.withEvenShares(part)
}

// withEvenShares limits the pilots of detached sites, of which the first would otherwise take every task into its stock.
func (p *planner) withEvenShares(part Part) Part {
	slots := 0
	for _, lease := range p.Leases {
		if !lease.Closed {
			slots += lease.Slots
		}
	}
	for _, purchase := range part.Purchases {
		slots += purchase.Slots
	}
	limit := func(site string, own int, quotas []Quota) {
		if len(quotas) > 0 && slices.ContainsFunc(p.pools, func(pl *pool) bool { return pl.site == site && pl.Detached }) {
			quotas[0].Tasks = divideUp(p.Unstarted.Len()*own, slots)
		}
	}
	for i, lease := range p.Leases {
		limit(lease.Site, lease.Slots, part.Shares[i].Quotas)
	}
	for _, purchase := range part.Purchases {
		limit(purchase.Site, purchase.Slots, purchase.Quotas)
	}
	return part
}

func (p *planner) pilotQuotas(terms Terms) []Quota {
	return []Quota{{Tasks: p.Unfinished.Len(), Needs: p.walltimeIf(terms.CoversWalltime)}}
}

// pilotOrder puts first the pools that pilots should try first.
func (p *planner) pilotOrder(a, b *pool) int {
	byPrice := cmp.Or(cmp.Compare(a.workPrice(), b.workPrice()), cmp.Compare(p.Carried[b.site], p.Carried[a.site]))
	if p.Optimize == api.OptimizeTime && !p.Capped {
		return cmp.Or(cmp.Compare(b.speed, a.speed), byPrice)
	}
	return byPrice
}

// pilotVacancies lists the slots on sale, best first.
func (p *planner) pilotVacancies(worst CutTask) []vacancy {
	var found []vacancy
	for _, pl := range p.pools {
		for _, g := range pl.groups {
			if g.lease == noLease && !g.later && pl.longest() > worst.Outlived {
				for _, s := range g.seats {
					found = append(found, vacancy{pl, g.ready, s})
				}
			}
		}
	}
	slices.SortStableFunc(found, func(a, b vacancy) int {
		return cmp.Or(cmp.Compare(max(a.ready, soon), max(b.ready, soon)), p.pilotOrder(a.pool, b.pool))
	})
	return found
}

// pilotWidth gives how many slots to measure on, once tasks are known to take at least so long.
func (p *planner) pilotWidth(atLeast time.Duration) int {
	supplied := slices.DeleteFunc(slices.Clone(p.pools), func(pl *pool) bool { return len(pl.groups) == 0 })
	first := slices.MinFunc(supplied, p.pilotOrder)
	slots := 0
	for _, g := range first.groups {
		slots += g.slots()
	}
	width := min(slots, max(fewPilots, first.slotsIn(first.NodeSize)/first.shape.Nodes))
	if p.OnTrial {
		width = max(width, min(slots, trialSlots))
	}
	if p.Optimize != api.OptimizeCost {
		width *= 1 + int(atLeast/wideningPeriod)
	}
	if left := p.limit.time; left != noDeadline {
		// A task that has run for some time is expected to run as long again, unless an estimate says less.
		task := max(2*atLeast, leastTime)
		if estimate := p.Evidence.Estimate; p.OnTrial && estimate > 0 {
			task = min(task, max(estimate, scale(atLeast, 1.25)))
		}
		rounds := max(1, int(left/task))
		width = max(width, (p.Unfinished.Len()+rounds-1)/rounds)
	}
	return width
}

// buyPilots buys up to wanted slots on the first vacancies.
func (p *planner) buyPilots(vacancies []vacancy, wanted int, worst CutTask) (purchases []Purchase) {
	left := p.Free
	for _, v := range vacancies {
		if wanted <= 0 {
			break
		}
		paid, terms, ok := p.pilotTerms(v.pool, wanted, worst)
		slots := min(v.slots, wanted)
		if gap := v.until - v.ready - 2*cushion; gap > 0 {
			paid = min(paid, max(gap, worst.Needs()))
		}
		longest := p.trialLength(v, terms)
		if longest > 0 {
			paid = min(paid, v.pool.leastPaid())
		}
		for slots > 0 && v.pool.rate(slots).Cost(paid) > left {
			slots--
		}
		if !ok || slots == 0 {
			continue
		}
		left, wanted = left-v.pool.rate(slots).Cost(paid), wanted-min(v.slots, wanted)
		purchases = append(purchases, Purchase{
			Site: v.pool.site, Offer: v.pool.Offer, Shape: v.pool.shape, Members: v.pool.members, Penalty: v.pool.penalty, Slots: slots, Paid: paid, StartsIn: v.ready,
			Longest: longest, Terms: terms, Share: Share{Quotas: p.pilotQuotas(terms), End: v.ready + paid},
		})
	}
	return purchases
}

// pilotTerms gives the length of a pilot lease that shares the money with slots
// in all, and whether the money buys one that is worth having.
func (p *planner) pilotTerms(pl *pool, slots int, worst CutTask) (time.Duration, Terms, bool) {
	all := min(pl.slotRate.Time(p.Free), units.MaxDuration)
	least := min(2*pl.startup()+worst.Needs(), pl.longest())
	if all < least || all == 0 {
		return 0, Terms{}, false
	}
	// Pilots hold a quarter of the money, so that the plan after them finds the
	// rest free; but each gets a few times what an average task can afford.
	paid := max(all/time.Duration(4*slots), scale(all, 3/float64(p.Unfinished.Len())))
	if evenly := all / time.Duration(slots); evenly >= ampleLength {
		paid = min(paid, evenly)
	}
	// A manager lets short jobs go first, and nothing is gained past the deadline.
	paid = min(paid, pilotLength, max(p.limit.time/2, ampleLength))
	terms := Terms{Pilot: true}
	if walltime := p.Stage.Walltime.Duration(); walltime > 0 && walltime+2*pl.startup() <= all {
		terms.CoversWalltime = true
		paid = max(min(paid, 2*walltime+cushion), walltime+2*pl.startup())
	}
	paid = min(max(paid, least), all, pl.longest())
	terms.AtLimit = paid == pl.MaxPaid
	return paid, terms, true
}

// trialLength is how far a trial's lease may be topped up, as a task that is cut tells little.
func (p *planner) trialLength(v vacancy, terms Terms) time.Duration {
	if !p.OnTrial || p.Evidence.Estimate == 0 || terms.CoversWalltime || terms.AtLimit || !v.pool.topsUp() {
		return 0
	}
	return min(max(scale(p.Evidence.Estimate, 6/v.pool.speed), p.limit.time), cmp.Or(v.until, noDeadline)-v.ready, v.pool.longest())
}
