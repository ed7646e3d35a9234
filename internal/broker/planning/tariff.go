package planning

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga"
)

// cheaperStart gives the wait for lower prices that saves the most and keeps a margin on the deadline, or zero.
func (s Snapshot) cheaperStart() (best time.Duration, err error) {
	const worthwhile = 0.97
	waits := s.priceFalls()
	if len(waits) == 0 || s.Optimize != api.OptimizeCost {
		return 0, nil
	}
	g := newGraph(s.after(s.wait()))
	if g.unknown != nil {
		return 0, nil
	}
	chosen, err := choose(delayed{g.outliner(), s.wait()}, s.Optimize, s.limits())
	least := chosen.cost.Float()
	for _, wait := range waits {
		if err != nil {
			break
		}
		from := delayed{newGraph(s.withoutLeases().after(wait)).outliner(), wait}
		safe := s.limits().less(from.margin())
		chosen, err = from.solve(ga.Cost, safe)
		if cost := (chosen.cost + g.tailCost()).Float(); chosen.end <= safe.time && cost < worthwhile*least {
			best, least = wait, cost
		}
	}
	return best, err
}

// priceFalls gives the next few moments before the deadline at which a price falls below the present one.
func (s Snapshot) priceFalls() (waits []time.Duration) {
	const most = 4
	for _, site := range s.Sites {
		for _, cluster := range site.Clusters {
			lowest := cluster.PriceIn(cluster.Age + s.wait())
			for _, change := range cluster.Later {
				if wait := change.In - cluster.Age; wait > s.wait() && wait < s.limits().time && change.Price < lowest {
					// Offers of several sites name one moment a little differently.
					waits, lowest = append(waits, (wait+time.Second).Round(time.Second)), change.Price
				}
			}
		}
	}
	slices.Sort(waits)
	slices.Reverse(waits)
	waits = slices.CompactFunc(waits, func(a, b time.Duration) bool { return (a - b).Abs() < 10*time.Second })
	slices.Reverse(waits)
	return spaced(waits, most)
}

// withoutLeases gives the snapshot as if its running tasks had ended, and its leases with them.
func (s Snapshot) withoutLeases() Snapshot {
	s = s.after(0)
	s.Stages = slices.Clone(s.Stages)
	for i := range s.Stages {
		s.Stages[i].Leases, s.Stages[i].Unfinished = nil, s.Stages[i].Unstarted
	}
	s.eachCluster(func(c *Cluster) {
		c.Taken = slices.DeleteFunc(c.Taken, func(t Taken) bool { return t.Stage > 0 })
	})
	return s
}

// bid is the most that a purchase offers in an auction: its price, raised by as much of the
// spare money as the schedule uses of the time. With no budget, double the price is taken to be spare.
func (p *planner) bid(s schedule) float64 {
	const mostRaise, leastUrgency = 3, 0.1
	spare, urgency := 1.0, 1.0
	if p.limit.money != noBudget && s.cost > 0 {
		spare = min(max(p.limit.money.Float()/s.costAt(z90).Float()-1, 0), mostRaise)
	}
	if p.Optimize == api.OptimizeCost {
		urgency = min(max(float64(s.end)/float64(max(p.limit.time, 1)), leastUrgency), 1)
	}
	return 1 + spare*urgency
}
