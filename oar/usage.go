package oar

import (
	"slices"
	"sort"

	"github.com/gridbroker/gridbroker/units"
)

// share is what a job has of one node.
type share struct {
	node int
	units.Resources
	// ceiling is the most demand that other jobs may bring the node to. Zero is any.
	ceiling units.Bandwidth
}

type shares []share

// usage is the state of the nodes under a set of jobs that run together.
type usage struct {
	// free is by node. An amount is negative where the node is asked for more
	// bandwidth than it has, or where adopted or overdue jobs overfill it.
	free []units.Resources
	// bandwidthLimits holds the ceilings of those jobs, sorted by node and then by ceiling.
	bandwidthLimits []bandwidthLimit
}

type bandwidthLimit struct {
	node    int
	ceiling units.Bandwidth
}

func (u *usage) reset(free []units.Resources) {
	u.free, u.bandwidthLimits = append(u.free[:0], free...), u.bandwidthLimits[:0]
}

func (u *usage) copyFrom(other *usage) {
	u.reset(other.free)
	u.bandwidthLimits = append(u.bandwidthLimits, other.bandwidthLimits...)
}

func (u *usage) equal(other *usage) bool {
	return slices.Equal(u.free, other.free) && slices.Equal(u.bandwidthLimits, other.bandwidthLimits)
}

// hasRoomOf reports whether u sets no ceiling, and has on every node all that another has free.
func (u *usage) hasRoomOf(other *usage) bool {
	for node := range u.free {
		if mine, theirs := &u.free[node], &other.free[node]; *mine != *theirs && mine.Minus(*theirs).Negative() {
			return false
		}
	}
	return len(u.bandwidthLimits) == 0
}

func (u *usage) take(all ...share) {
	for _, s := range all {
		u.free[s.node] = u.free[s.node].Minus(s.Resources)
		if s.ceiling > 0 {
			u.bandwidthLimits = slices.Insert(u.bandwidthLimits, u.rank(s), bandwidthLimit{s.node, s.ceiling})
		}
	}
}

func (u *usage) giveBack(all ...share) {
	for _, s := range all {
		u.free[s.node] = u.free[s.node].Plus(s.Resources)
		if s.ceiling > 0 {
			at := u.rank(s)
			u.bandwidthLimits = slices.Delete(u.bandwidthLimits, at, at+1)
		}
	}
}

// rank is the index of a share's ceiling in bandwidthLimits.
func (u *usage) rank(s share) int {
	return sort.Search(len(u.bandwidthLimits), func(i int) bool {
		g := &u.bandwidthLimits[i]
		return g.node > s.node || g.node == s.node && g.ceiling >= s.ceiling
	})
}

// admits reports whether the shares of a request can join the jobs of u.
func (c *cluster) admits(u *usage, r *request, all ...share) bool {
	for _, s := range all {
		if !u.free[s.node].Holds(s.Resources) || c.exceedsThreshold(u, r, s) {
			return false
		}
	}
	return true
}

// exceedsThreshold reports whether a share would slow its own job, or one of u, more than it accepts.
func (c *cluster) exceedsThreshold(u *usage, r *request, s share) bool {
	if s.Bandwidth == 0 {
		return false
	}
	most := c.sizes[s.node].Bandwidth.Allows(r.threshold)
	if lowest := u.rank(share{node: s.node}); lowest < len(u.bandwidthLimits) && u.bandwidthLimits[lowest].node == s.node {
		most = min(most, u.bandwidthLimits[lowest].ceiling)
	}
	return c.demandOn(s.node, u.free)+s.Bandwidth > most
}

// narrow cuts room down to what u leaves for a request, and gives how many cores
// are left. It hides those that the request could use only by passing the
// ceiling of a job in u. This is the inner loop of planning by node.
func (c *cluster) narrow(room []units.Resources, u *usage, r *request) (cores int) {
	if part := r.part(); part.Bandwidth > 0 {
		for _, g := range u.bandwidthLimits {
			left := &room[g.node].Cores
			if spare := max(g.ceiling-c.demandOn(g.node, u.free), 0); spare < units.Bandwidth(*left)*part.Bandwidth {
				*left = min(*left, int(spare/part.Bandwidth)*part.Cores)
			}
		}
	}
	for node := range room {
		if left, free := &room[node], &u.free[node]; left.Cores > 0 {
			left.Cores, left.Memory = min(left.Cores, free.Cores), min(left.Memory, free.Memory)
			left.Bandwidth, left.Disk, left.GPUs = min(left.Bandwidth, free.Bandwidth), min(left.Disk, free.Disk), min(left.GPUs, free.GPUs)
			cores += max(left.Cores, 0)
		}
	}
	return cores
}

// roomFor gives what u leaves for a request. The result lasts until the next call.
func (c *cluster) roomFor(r *request, u *usage) []units.Resources {
	copy(c.room, u.free)
	c.narrow(c.room, u, r)
	return c.room
}

func (c *cluster) demandOn(node int, free []units.Resources) units.Bandwidth {
	return c.sizes[node].Bandwidth - free[node].Bandwidth
}
