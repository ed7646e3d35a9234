package planning

import (
	"cmp"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
)

// atOnce is the most tasks of the stage that could run side by side.
func (p *planner) atOnce() int {
	return min(p.Unfinished.Len(), cmp.Or(p.Stage.MaxRunning, p.Unfinished.Len()))
}

// keepMaxRunning leaves the pools only as many slots as the stage may have tasks running, so that plans,
// quotes and forecasts all reckon with that. Its open leases keep theirs, and the best of the others make up the rest.
func (p *planner) keepMaxRunning() {
	if p.Stage.MaxRunning == 0 {
		return
	}
	type candidate struct {
		*seat
		rank []float64
	}
	var candidates []candidate
	for i, pl := range p.pools {
		for _, g := range pl.groups {
			rank := p.rankSlots(i, g)
			for s := range g.seats {
				// A seat with no node is that of a closed lease, for the lease that will replace it.
				if g.vacant() && g.seats[s].node >= 0 {
					candidates = append(candidates, candidate{&g.seats[s], rank})
				}
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return slices.Compare(a.rank, b.rank) })
	room := p.Stage.MaxRunning
	for _, lease := range p.Leases {
		room -= lease.Slots
	}
	for _, c := range candidates {
		c.slots = min(c.slots, max(room, 0))
		room -= c.slots
	}
	for _, pl := range p.pools {
		had := len(pl.groups)
		pl.dropEmptySeats()
		if had > 0 && len(pl.groups) == 0 {
			pl.Unavailable = "not needed: other clusters have room for all the tasks that may run at once"
		}
	}
}

// rankSlots gives the key by which a group of slots is preferred, lowest first. Those come
// first that keep the limits if all the work ran on slots like them, and the objective decides among them.
func (p *planner) rankSlots(pool int, g group) []float64 {
	pl, work := p.pools[pool], p.work()
	task := work / float64(max(p.Unstarted.Len(), 1))
	end := rough(fromSeconds(g.start + max(task, work/float64(p.Stage.MaxRunning))/pl.speed)).Seconds()
	price := pl.workPrice()

	fits := slices.ContainsFunc(p.times, func(times []taskTime) bool { return times[pool].fits })
	siteCap := p.Sites[pl.siteIndex].limit()
	switch {
	case !fits || siteCap != nil && siteCap.Left.Float() <= 2*task*price:
		return []float64{3, price, end}
	case work*price > p.limits().money:
		return []float64{2, price, end}
	case end > p.timeLeft:
		return []float64{1, end, price}
	case p.Optimize == api.OptimizeCost:
		return []float64{0, price, end}
	case p.Optimize == api.OptimizeBalanced:
		return []float64{0, price * end, end}
	}
	return []float64{0, end, price}
}

func (pl *pool) dropEmptySeats() {
	for i := range pl.groups {
		g := &pl.groups[i]
		g.slots, g.seats = 0, slices.DeleteFunc(g.seats, func(s seat) bool { return s.slots == 0 })
		for _, s := range g.seats {
			g.slots += s.slots
		}
	}
	pl.groups = slices.DeleteFunc(pl.groups, func(g group) bool { return g.slots == 0 })
}
