package oar

import (
	"cmp"
	"slices"

	"github.com/gridbroker/gridbroker/oar/internal/selection"
	"github.com/gridbroker/gridbroker/units"
)

// fits reports whether a request has room in what is free.
func (c *cluster) fits(r *request, free []units.Resources) bool {
	for _, f := range c.fabricsFor(r) {
		missing := max(r.Switches, 1)
		for _, nodes := range f.groupsFor(r) {
			if c.measure(r, nodes, free) >= r.partsInGroup() {
				missing--
			}
		}
		if missing <= 0 {
			return true
		}
	}
	return false
}

// choose gives a request its shares of what is free, or nil. It sees to fabrics,
// labels, switches and the threshold, so that a selector need not.
func (c *cluster) choose(r *request, free []units.Resources) shares {
	for _, f := range c.fabricsFor(r) {
		if chosen := c.chooseIn(f, r, free); chosen != nil {
			return chosen
		}
	}
	return nil
}

func (c *cluster) chooseIn(f fabric, r *request, free []units.Resources) shares {
	var found []shares
	wanted, byPenalty := max(r.Switches, 1), c.selector == LessConsume && r.part().Bandwidth > 0
	for _, nodes := range f.groupsFor(r) {
		if c.measure(r, nodes, free) < r.partsInGroup() {
			continue
		}
		var picks []selection.Pick
		if byPenalty {
			picks = c.leastPenalty(r, free)
		} else {
			picks = c.rule.Choose(r.partsInGroup(), c.rooms, r.salt)
		}
		chosen := make(shares, len(picks))
		for i, pick := range picks {
			chosen[i] = c.shareOf(r, pick.Node, pick.Parts)
		}
		if r.Switches == 0 {
			return chosen
		}
		found = append(found, chosen)
		if len(found) == wanted && !byPenalty {
			break
		}
	}
	if len(found) < wanted {
		return nil
	}
	if byPenalty {
		slices.SortStableFunc(found, func(a, b shares) int { return cmp.Compare(c.worstPenalty(a, free), c.worstPenalty(b, free)) })
	}
	return slices.Concat(found[:wanted]...)
}

// chooseShortest takes the shortest of a job's shapes that u has room for.
func (c *cluster) chooseShortest(e *entry, u *usage) (*request, shares) {
	for i := range e.requests {
		r := &e.requests[i]
		if chosen := c.choose(r, c.roomFor(r, u)); chosen != nil {
			return r, chosen
		}
	}
	return nil, nil
}

// fabricsFor gives the sets of nodes of which a request must stay within one.
func (c *cluster) fabricsFor(r *request) []fabric {
	if len(c.fabrics) == 0 || r.Nodes+r.Cores == 1 {
		return c.all[:]
	}
	return c.fabrics
}

// byCount reports whether any cores will do for a request.
func (c *cluster) byCount(r *request) bool {
	return r.Cores > 0 && r.Switches == 0 && len(r.labels) == 0 && r.part() == units.Resources{Cores: 1} && len(c.fabrics) == 0
}

// groupsFor gives the sets of nodes among which a request's parts are divided.
func (f fabric) groupsFor(r *request) [][]int {
	if r.Switches == 0 {
		return f.whole
	}
	return f.switches
}

// measure leaves in c.rooms how many parts of a request each of the nodes can
// take, and gives their sum.
func (c *cluster) measure(r *request, nodes []int, free []units.Resources) (sum int) {
	clear(c.rooms)
	part := r.part()
	for _, node := range nodes {
		room := free[node]
		if !room.Holds(part) || !c.hasLabels(node, r.labels) {
			continue
		}
		parts := 1
		if r.Cores > 0 {
			parts = room.Count(part)
		}
		if part.Bandwidth > 0 {
			spare := c.sizes[node].Bandwidth.Allows(r.threshold) - c.demandOn(node, free)
			parts = int(min(units.Bandwidth(parts), max(spare/part.Bandwidth, 0)))
		}
		c.rooms[node], sum = selection.Room{Parts: parts, FreeCores: room.Cores}, sum+parts
	}
	return sum
}

func (c *cluster) hasLabels(node int, labels []string) bool {
	for _, label := range labels {
		if !slices.Contains(c.nodes[node].Labels, label) {
			return false
		}
	}
	return true
}

func (c *cluster) shareOf(r *request, node, parts int) share {
	s := share{node: node, Resources: r.part().Times(parts)}
	if has := c.sizes[node].Bandwidth; s.Bandwidth > 0 && has > 0 && r.tolerance > 0 {
		s.ceiling = has.Allows(r.tolerance)
	}
	return s
}
