package planning

import (
	"cmp"
	"math"
	"slices"
	"sync"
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

// part is slots of a node that are ready together. moment is the place of that time among those of all the parts.
type part struct {
	ready  time.Duration
	moment int
	seat
}

// nodeRoom is the memory in which the nodes of a pool are laid out. Each plan does that for every cluster, so it is used again.
type nodeRoom struct {
	nodes []node
	parts []part
	// indexes is by the name of a pool.
	indexes map[string]nodeIndex
}

// nodeIndex has the place of each name among the names of a cluster's nodes.
type nodeIndex struct {
	names  []string
	places map[string]int
}

var nodeRooms = sync.Pool{New: func() any { return newNodeRoom() }}

func newNodeRoom() *nodeRoom { return &nodeRoom{indexes: map[string]nodeIndex{}} }

// places gives that of each node of a pool, by its name. The names seldom change from one offer to the next.
func (r *nodeRoom) places(pl *pool) map[string]int {
	index := r.indexes[pl.name]
	if !slices.EqualFunc(index.names, pl.Nodes, func(name string, n market.Node) bool { return name == n.Name }) {
		index = nodeIndex{places: make(map[string]int, len(pl.Nodes))}
		for i, n := range pl.Nodes {
			index.names, index.places[n.Name] = append(index.names, n.Name), i
		}
		r.indexes[pl.name] = index
	}
	return index.places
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
	room := nodeRooms.Get().(*nodeRoom)
	defer nodeRooms.Put(room)
	parts := room.parts[:0]
	for i, n := range p.occupy(pl, p.usefulGap(), room) {
		if len(n.ending) > 1 {
			slices.SortStableFunc(n.ending, func(a, b market.Use) int { return cmp.Compare(a.For, b.For) })
		}
		var from time.Duration
		for counted, ending := 0, n.ending; ; ending = ending[1:] {
			if slots := pl.slotsIn(n.free); slots > counted {
				parts = append(parts, part{ready: max(rough(from), pl.Queue), seat: seat{i, slots - counted, n.until}})
				counted = slots
			}
			if len(ending) == 0 {
				break
			}
			n.free, from = n.free.Plus(ending[0].Resources), ending[0].For
		}
	}
	room.parts = parts
	// There are few moments, and many nodes, which are in order already.
	var moments []time.Duration
	for _, part := range parts {
		if at, known := slices.BinarySearch(moments, part.ready); !known {
			moments = slices.Insert(moments, at, part.ready)
		}
	}
	first, wanted := len(found), p.Unfinished.Len()*pl.shape.Nodes*pl.packed
	counts, slots := make([]int, len(moments)), make([]int, len(moments))
	for i := range parts {
		part := &parts[i]
		part.moment, _ = slices.BinarySearch(moments, part.ready)
		counts[part.moment]++
		slots[part.moment] += part.slots
	}
	// next has the place of the next vacancy of each moment that is wanted.
	next, end := counts[:0], first
	for moment, count := range counts {
		next, end, wanted = append(next, end), end+count, wanted-slots[moment]
		if wanted <= 0 {
			break
		}
	}
	found = slices.Grow(found, end-first)[:end]
	for _, part := range parts {
		if part.moment < len(next) {
			found[next[part.moment]] = vacancy{pl, part.ready, part.seat}
			next[part.moment]++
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
	last := 0
	for _, part := range parts {
		last = max(last, part.node)
	}
	taken := make([]int, last+1)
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
// The nodes are good until the room is next used.
func (p *planner) occupy(pl *pool, gap time.Duration, room *nodeRoom) []node {
	for len(room.nodes) < len(pl.Nodes) {
		room.nodes = append(room.nodes, node{})
	}
	nodes := room.nodes[:len(pl.Nodes)]
	for i, offered := range pl.Nodes {
		nodes[i].free, nodes[i].ending, nodes[i].until = pl.NodeSize, nodes[i].ending[:0], 0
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
	if len(nodes) == 0 || len(pl.Taken) == 0 {
		return nodes
	}
	lay := func(at int, lease *Taken) {
		nodes[at].free = nodes[at].free.Minus(lease.Resources)
		if !p.owns(*lease) {
			nodes[at].ending = append(nodes[at].ending, lease.Use)
		}
	}
	// Those whose node is known go first; the others go where a manager would put them.
	var unplaced []*Taken
	places := room.places(pl)
	for i := range pl.Taken {
		if at, known := places[pl.Taken[i].Node]; known {
			lay(at, &pl.Taken[i])
		} else {
			unplaced = append(unplaced, &pl.Taken[i])
		}
	}
	full := 0
	for i, lease := range unplaced {
		// Nodes only fill up, so those that had no room for a lease have none for the next of its size.
		if i == 0 || lease.Resources != unplaced[i-1].Resources {
			full = 0
		}
		for full < len(nodes) && !nodes[full].free.Holds(lease.Resources) {
			full++
		}
		if full < len(nodes) {
			lay(full, lease)
		} else {
			lay(leastOverbooked(nodes), lease)
		}
	}
	return nodes
}

func leastOverbooked(nodes []node) (best int) {
	for i := range nodes {
		if nodes[i].free.Cores > nodes[best].free.Cores {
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
