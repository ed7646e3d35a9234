package planning

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

// chooseStart gives a plan that starts as soon as it may, or when prices fall if that is safe and saves enough.
func (s Snapshot) chooseStart() (*graph, *plan, error) {
	best := newGraph(s, s.wait())
	chosen, err := best.choose()
	if err != nil || s.Optimize != api.OptimizeCost || s.Sampling || best.unknown() != nil {
		return best, chosen, err
	}
	running := best.runningCost()
	for _, wait := range s.priceFalls() {
		g := newGraph(s.withoutLeases(), wait)
		later, err := g.choose()
		if err != nil {
			return nil, nil, err
		}
		if g.safe(later) && later.cost()+running < chosen.cost()*(1-s.Policy.WorthwhileGain) {
			best, chosen = g, later
		}
	}
	return best, chosen, nil
}

// priceFalls gives the next few moments before the deadline at which a price falls below the present one.
func (s Snapshot) priceFalls() (waits []time.Duration) {
	const most = 4
	for _, site := range s.Sites {
		for _, cluster := range site.Clusters {
			lowest := cluster.PriceIn(cluster.Age + s.wait())
			for _, change := range cluster.Later {
				if wait := change.In - cluster.Age; wait > s.wait() && wait.Seconds() < s.limits().time && change.Price < lowest {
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
	s.Free += s.held()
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
// spare money as the plan uses of the time. With no budget, double the price is taken to be spare.
func (g *graph) bid(pl *plan) float64 {
	const mostRaise, leastUrgency = 3, 0.1
	spare, urgency := 1.0, 1.0
	if cost := pl.play(paced).cost.quantile(g.Policy.TargetChance); g.Capped && cost > 0 {
		spare = min(max(g.limits.money/cost-1, 0), mostRaise)
	}
	if g.Optimize == api.OptimizeCost {
		urgency = min(max(pl.end()/max(g.limits.time, 1e-9), leastUrgency), 1)
	}
	return 1 + spare*urgency
}
