package planning

import "slices"

// proposeWithRoom plans as if the leases that must give way had left, and reports whether that helps.
func proposeWithRoom(snapshot Snapshot, without Proposal) (Proposal, bool, error) {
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
		return without, false, nil
	}
	with, err := proposeNow(snapshot)
	buys := slices.ContainsFunc(with.Parts, func(part Part) bool { return len(part.Purchases) > 0 })
	return with, err == nil && buys && with.Outlook != nil && with.Outlook.Chance > without.Outlook.Chance+worthwhile, err
}
