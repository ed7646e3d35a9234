package planning

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// vacancy is slots that no lease of ours is on.
type vacancy struct {
	pool  *pool
	ready time.Duration
	seat
}

// node is what is free on a node now, and the uses that will end.
type node struct {
	free   units.Resources
	ending []market.Use
	until  time.Duration
}

// usefulGap is the shortest time before a job that a site has booked in which leases are planned.
func (p *planner) usefulGap() time.Duration {
	gap := time.Hour
	if !p.Deadline.IsZero() {
		gap = p.Deadline.Sub(p.Now) * 2 / 3
	}
	if p.Unfinished.Len() > 0 {
		gap = max(gap, scale(p.leastRoom(p.predict(p.Unfinished.Nth(0)).Upper), 4))
	}
	return max(gap, 1)
}

// appendVacancies adds the slots of a pool that are free now, or will be when others are done, the first to be ready first.
// It leaves out those that are ready only after every task could have had one.
func (p *planner) appendVacancies(found []vacancy, pl *pool) []vacancy {
	if p.outlining && len(pl.Nodes) >= pl.shape.Nodes {
		return append(found, vacancy{pl, pl.Queue, seat{slots: 1}})
	}
	type part struct {
		ready time.Duration
		seat
	}
	parts := make([]part, 0, len(pl.Nodes))
	for i, n := range p.occupy(pl, p.usefulGap()) {
		if len(n.ending) > 1 {
			slices.SortStableFunc(n.ending, func(a, b market.Use) int { return cmp.Compare(a.For, b.For) })
		}
		var from time.Duration
		for counted, ending := 0, n.ending; ; ending = ending[1:] {
			if slots := pl.slotsIn(n.free); slots > counted {
				parts = append(parts, part{max(rough(from), pl.Queue), seat{i, slots - counted, n.until}})
				counted = slots
			}
			if len(ending) == 0 {
				break
			}
			n.free, from = n.free.Plus(ending[0].Resources), ending[0].For
		}
	}
	// There are few moments, and many nodes, which are in order already.
	var moments []time.Duration
	for _, part := range parts {
		if at, known := slices.BinarySearch(moments, part.ready); !known {
			moments = slices.Insert(moments, at, part.ready)
		}
	}
	first, wanted := len(found), p.Unfinished.Len()*pl.shape.Nodes*pl.packed
	for _, moment := range moments {
		for _, part := range parts {
			if part.ready == moment {
				found, wanted = append(found, vacancy{pl, moment, part.seat}), wanted-part.slots
			}
		}
		if wanted <= 0 {
			break
		}
	}
	if pl.shape.Nodes > 1 {
		found = append(found[:first], gangs(found[first:], pl.shape.Nodes)...)
		slices.SortStableFunc(found[first:], func(a, b vacancy) int { return cmp.Compare(a.ready, b.ready) })
	}
	return found
}

// gangs joins parts of different nodes into slots for tasks that span nodes.
// The nth part of each node is in layer n, so a gang from one layer has no node twice.
func gangs(parts []vacancy, nodes int) (joined []vacancy) {
	var layers [][]vacancy
	taken := map[int]int{}
	for _, part := range parts {
		for range part.slots {
			if taken[part.node] == len(layers) {
				layers = append(layers, nil)
			}
			layers[taken[part.node]] = append(layers[taken[part.node]], part)
			taken[part.node]++
		}
	}
	for _, layer := range layers {
		slices.SortStableFunc(layer, func(a, b vacancy) int { return cmp.Compare(a.ready, b.ready) })
		for last := nodes - 1; last < len(layer); last += nodes {
			// A seat of its own keeps each gang in a lease of its own.
			joined = append(joined, vacancy{layer[last].pool, layer[last].ready, seat{node: len(joined), slots: 1}})
		}
	}
	return joined
}

// owns reports whether a lease is of this stage. Its slots are planned with, and so never fall vacant.
func (p *planner) owns(taken Taken) bool { return taken.Stage == p.number+1 }

// occupy lays the site's own users and the broker's leases on a pool's nodes.
// A use that begins later counts from now, unless it leaves a gap of at least this length.
func (p *planner) occupy(pl *pool, gap time.Duration) []node {
	nodes, byName := make([]node, len(pl.Nodes)), make(map[string]int, min(len(pl.Taken), 1)*len(pl.Nodes))
	// Most nodes have one use or two, which so need no memory of their own.
	room := make([]market.Use, 2*len(nodes))
	for i, offered := range pl.Nodes {
		nodes[i].ending = room[2*i : 2*i : 2*i+2]
		nodes[i].free = pl.NodeSize
		if len(pl.Taken) > 0 {
			byName[offered.Name] = i
		}
		var freeFrom time.Duration
		for _, use := range offered.Busy {
			if use.After == 0 {
				freeFrom = max(freeFrom, use.For)
			}
		}
		for _, use := range offered.Busy {
			if use.After-max(freeFrom, pl.Age) >= max(gap, 1) {
				nodes[i].until = min(cmp.Or(nodes[i].until, use.After-pl.Age), use.After-pl.Age)
				continue
			}
			use.For = max(use.For-pl.Age, 0)
			nodes[i].free, nodes[i].ending = nodes[i].free.Minus(use.Resources), append(nodes[i].ending, use)
		}
	}
	if len(nodes) == 0 {
		return nil
	}
	lay := func(at int, lease *Taken) {
		nodes[at].free = nodes[at].free.Minus(lease.Resources)
		if !p.owns(*lease) {
			nodes[at].ending = append(nodes[at].ending, lease.Use)
		}
	}
	// Those whose node is known go first; the others go where a manager would put them.
	var unplaced []*Taken
	for i := range pl.Taken {
		if at, known := byName[pl.Taken[i].Node]; known {
			lay(at, &pl.Taken[i])
		} else {
			unplaced = append(unplaced, &pl.Taken[i])
		}
	}
	for _, lease := range unplaced {
		lay(likelyNode(nodes, lease.Resources), lease)
	}
	return nodes
}

// likelyNode gives the first node with room, or else the one with the least overbooking.
func likelyNode(nodes []node, use units.Resources) int {
	best := 0
	for i := range nodes {
		n := &nodes[i]
		if n.free.Holds(use) {
			return i
		}
		if n.free.Cores > nodes[best].free.Cores {
			best = i
		}
	}
	return best
}

// withinCoreLimit keeps the first vacancies that a site's limit on cores allows,
// and delays those that must wait for another application to give cores back.
func (p *planner) withinCoreLimit(site Site, vacancies []vacancy) []vacancy {
	if site.MaxCores == 0 && site.MaxJobs == 0 {
		return vacancies
	}
	slices.SortStableFunc(vacancies, func(a, b vacancy) int {
		return cmp.Or(cmp.Compare(a.ready, b.ready), cmp.Compare(a.pool.workPrice(), b.pool.workPrice()))
	})
	cores := cmp.Or(site.MaxCores, math.MaxInt32)
	var returning []Taken
	for _, cluster := range site.Clusters {
		for _, taken := range cluster.Taken {
			cores -= taken.Cores
			if !p.owns(taken) {
				returning = append(returning, taken)
			}
		}
	}
	slices.SortStableFunc(returning, func(a, b Taken) int { return cmp.Compare(a.For, b.For) })

	var allowed []vacancy
	var from time.Duration
	for _, v := range vacancies {
		for perSlot := v.pool.cores(1); v.slots > 0; {
			for ; cores < perSlot && len(returning) > 0; returning = returning[1:] {
				cores, from = cores+returning[0].Cores, coarse(returning[0].For)
			}
			if cores < perSlot {
				break
			}
			slots := min(v.slots, cores/perSlot)
			allowed = append(allowed, vacancy{v.pool, max(v.ready, from), seat{v.node, slots, v.until}})
			cores, v.slots = cores-slots*perSlot, v.slots-slots
		}
	}
	return allowed
}
