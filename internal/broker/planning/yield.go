package planning

import "slices"

// proposeWithRoom plans as if the leases that must give way had left. It gives that proposal if it has a better chance.
func proposeWithRoom(snapshot Snapshot, without Proposal) (Proposal, error) {
	const worthwhile = 0.05
	snapshot, some := snapshot.after(0), false
	snapshot.eachCluster(func(c *Cluster) {
		for i, taken := range c.Taken {
			if taken.Yields && taken.YieldsIn < taken.For {
				c.Taken[i].For, some = taken.YieldsIn, true
			}
		}
	})
	if !some {
		return without, nil
	}
	g := newGraph(snapshot, 0)
	chosen, err := g.choose()
	if err != nil {
		return without, err
	}
	with, err := g.propose(chosen)
	buys := slices.ContainsFunc(with.Parts, func(part Part) bool { return len(part.Purchases) > 0 })
	if err != nil || !buys || with.Outlook == nil || with.Outlook.Chance <= without.Outlook.Chance+worthwhile {
		return without, err
	}
	with.Displaces = true
	return with, nil
}
