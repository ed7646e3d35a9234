package planning

import "github.com/gridbroker/gridbroker/units"

// choose gives the plan to buy. If a shared broker's application is in danger, the plan may count on the cores of leases that must give way.
func (s Snapshot) choose() (*graph, *plan, error) {
	const worthwhile = 0.05
	g, chosen, err := s.chooseStart()
	if err != nil || !s.promising() || g.unknown() != nil || g.limits.time <= 0 || g.wait > 0 {
		return g, chosen, err
	}
	room, some := s.withRoom()
	if !some {
		return g, chosen, nil
	}
	chance, err := g.chance(chosen)
	if err != nil || chance >= s.Policy.TargetChance {
		return g, chosen, err
	}
	roomy := newGraph(room, 0)
	better, err := roomy.choose()
	if err != nil {
		return nil, nil, err
	}
	g.displaces, roomy.displaces = chance >= s.Policy.FairChance, true
	if roomyChance, err := roomy.chance(better); err != nil || roomyChance > chance+worthwhile {
		return roomy, better, err
	}
	return g, chosen, nil
}

// withRoom gives the snapshot as if the leases that must give way had been told to, and reports whether there are any.
func (s Snapshot) withRoom() (_ Snapshot, some bool) {
	s = s.after(0)
	s.eachCluster(func(c *Cluster) {
		for i, taken := range c.Taken {
			if taken.Yields && taken.YieldsIn < taken.For {
				c.Taken[i].For, some = taken.YieldsIn, true
			}
		}
	})
	return s, some
}

// bearable gives the cost of the largest application that this one can make room for. Its
// own tasks must then wait or run on dearer cores, which costs it up to half as much.
func (g *graph) bearable(o *Outlook) units.Credits {
	small := o.Cost / 4
	switch {
	case o.Chance < g.Policy.FairChance:
		return units.MaxCredits
	case o.Chance >= g.Policy.TargetChance:
		return min(max(fromCredits(2*(g.limits.money-o.CostUpper.Float())), small), o.Cost)
	case g.Protected:
		return 0
	}
	return small
}
