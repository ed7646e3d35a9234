package planning

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"sort"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// pool is the slots that one cluster can give the application.
type pool struct {
	site string
	Cluster
	// speed is what the predictor makes of the site's claim.
	speed float64
	shape wire.Shape
	// packed is the most slots that it puts on one node.
	packed int
	// slotRate is the price of one slot alone, and packedRate that of one on such a node.
	slotRate, packedRate market.Rate
	// penalty is how much such a node's shortage of memory bandwidth slows them. It is part of speed.
	penalty units.Slowdown
	groups  []group
	// members is set for the pool of a co-allocation.
	members []Member
}

const noLease = -1

// group is slots that are ready at the same time and in the same way.
type group struct {
	// ready is when a lease could start on them, or when their own lease has them free.
	ready time.Duration
	// lease is the index of the open lease that they belong to, or noLease.
	lease int
	// later marks slots that can be bought only once a lease of ours has left them.
	later bool
	seats []seat
}

// seat is slots on one node.
type seat struct {
	node, slots int
	// until is when a job of the site's own needs the node. Zero is never.
	until time.Duration
}

func (g group) slots() int {
	total := 0
	for _, s := range g.seats {
		total += s.slots
	}
	return total
}

func (pl *pool) name() string { return ClusterName(pl.site, pl.Offer.Cluster) }

func (pl *pool) rate(slots int) market.Rate { return LeaseRate(pl.Offer, pl.shape, slots) }

func (pl *pool) cores(slots int) int {
	return pl.shape.Nodes * LeaseUse(pl.Offer, pl.shape, slots).Cores
}

// packing gives the slots of a node for so many tasks. They slow each other only once every node has its share.
// Tasks that have used more memory than they ask for are given the room.
func (pl *pool) packing(tasks int, memory units.Bytes) int {
	task, node := pl.shape.Resources, pl.NodeSize
	if node.Memory > 0 {
		task.Memory = max(task.Memory, memory)
	}
	share := divideUp(tasks*pl.shape.Nodes, max(len(pl.Nodes), 1))
	return max(min(node.CountWithin(task, pl.shape.Threshold), max(node.CountWithin(task, 1), share)), 1)
}

// slotsIn gives how many slots fit in what is free of a node.
func (pl *pool) slotsIn(free units.Resources) int {
	task, node := pl.shape.Resources, pl.NodeSize
	if free.Cores < task.Cores {
		return 0
	}
	slots := min(free.Count(task), pl.packed)
	switch {
	case pl.Rounds():
		return sort.Search(slots, func(fewer int) bool {
			use := LeaseUse(pl.Offer, pl.shape, fewer+1)
			return use.Cores > free.Cores || use.GPUs > free.GPUs
		})
	case task.Bandwidth > 0 && node.Bandwidth > 0 && free.Bandwidth < node.Bandwidth:
		// Those who are there already may accept no slowdown.
		return min(slots, int(max(free.Bandwidth, 0)/task.Bandwidth))
	}
	return slots
}

// startup is the paid time that passes before a lease's first task starts, and the like wait for a word after its last.
func (pl *pool) startup() time.Duration {
	return max(pl.usualStartup(), min(pl.Startup+min(pl.Startup, pl.StartDelay), pl.longest()/2))
}

// usualStartup is the part of the offer's StartDelay that is paid for.
func (pl *pool) usualStartup() time.Duration { return min(pl.StartDelay, time.Second) }

// longest is the most paid time that one lease can have.
func (pl *pool) longest() time.Duration {
	return min(cmp.Or(pl.MaxPaid, units.MaxDuration), units.MaxDuration)
}

// workPrice orders pools by what the same work costs on them.
func (pl *pool) workPrice() float64 { return float64(pl.packedRate) / pl.speed }

func (pl *pool) verdict(reason string) api.Verdict {
	return api.Verdict{Site: pl.site, Cluster: pl.Offer.Cluster, Reason: reason}
}

func (pl *pool) tooShortFor(task time.Duration) string {
	return fmt.Sprintf("a task would take %s, and a lease ends after %s",
		units.FormatDuration(task), units.FormatDuration(pl.longest()))
}

// add puts slots in the last group if they are like it, or else in a new one.
func (pl *pool) add(like group, s seat) {
	if last := len(pl.groups) - 1; last >= 0 {
		if g := &pl.groups[last]; g.ready == like.ready && g.lease == like.lease && g.later == like.later {
			g.seats = append(g.seats, s)
			return
		}
	}
	like.seats = []seat{s}
	pl.groups = append(pl.groups, like)
}

// findSupply makes a pool of each cluster that the tasks fit.
func (p *planner) findSupply() {
	p.tails = make([]time.Duration, len(p.Leases))
	var vacancies []vacancy
	for _, site := range p.Sites {
		vacancies = vacancies[:0]
		for _, cluster := range site.Clusters {
			pl := &pool{site: site.Name, Cluster: cluster, shape: shapeOn(p.Stage, cluster.Offer)}
			if reason := p.whyBarred(site, cluster, p.Stage); reason != "" {
				p.unusable = append(p.unusable, pl.verdict(reason))
				continue
			}
			pl.Offer, pl.Queue = pl.For(p.Class, p.Stage.Spread.Exclusive), pl.Queue+p.sendingTime(site)
			for _, lease := range p.Leases {
				// A new lease would start no sooner than one of ours that is late in the same queue.
				if lease.in(pl) && lease.Overdue {
					pl.Queue = max(pl.Queue, lease.StartsIn)
				}
			}
			p.prepare(pl)
			if pl.Unavailable == "" {
				vacancies = p.appendVacancies(vacancies, pl)
			}
		}
		for _, v := range p.withinCoreLimit(site, vacancies) {
			v.pool.add(group{ready: v.ready + v.pool.StartDelay - v.pool.usualStartup(), lease: noLease}, v.seat)
		}
	}
	if len(p.pools) == 0 && p.Stage.CoAllocate && p.jointPool() == nil {
		p.unusable = append(p.unusable, api.Verdict{Site: JointSite, Cluster: JointCluster, Reason: "the clusters that take reservations have too few cores on sale together"})
	}
}

// whyBarred says why a stage cannot have a cluster at all, or nothing if it can.
func (p *planner) whyBarred(site Site, cluster Cluster, stage *api.Stage) string {
	if site.Exclusion == "" && !cluster.Sells(p.Class) {
		return fmt.Sprintf("its manager cannot enforce the class %s", p.Class)
	}
	return cmp.Or(site.Exclusion, p.Exclusions[site.Name], Misfit(stage, cluster.Offer, site.MaxCores))
}

// prepare prices and times a pool, and adds it with the slots of its open leases.
func (p *planner) prepare(pl *pool) {
	pl.packed = pl.packing(p.Unfinished.Len(), p.model.MostMemory())
	pl.slotRate, pl.packedRate = pl.rate(1), pl.rate(pl.packed)/market.Rate(pl.packed)
	if few := p.Unfinished.Len(); pl.WholeNodes && few < pl.packed {
		pl.packedRate = pl.slotRate / market.Rate(max(few, 1))
	}
	pl.penalty = pl.NodeSize.Bandwidth.Penalty(pl.shape.Resources.Times(pl.packed).Bandwidth)
	pl.speed = p.model.Speed(pl.name(), pl.Speed) * p.gain / float64(pl.penalty)
	p.pools = append(p.pools, pl)
	p.addLeases(pl)
}

// sendingTime is how long the inputs take to reach a site, which they must before a lease is queued.
func (p *planner) sendingTime(site Site) time.Duration {
	const usualBandwidth = 100 * units.MBps
	size := p.elsewhere(site.Name)
	if !slices.Contains(p.SitesWithInputs, site.Name) {
		size += p.InputSize
	}
	return fromSeconds(float64(size) / float64(cmp.Or(site.Bandwidth, usualBandwidth)))
}

// elsewhere is the size of the carried inputs that lie at other sites.
func (p *planner) elsewhere(site string) (size units.Bytes) {
	for _, each := range p.Carried {
		size += each
	}
	return size - p.Carried[site]
}

func (l Lease) in(pl *pool) bool { return l.Site == pl.site && l.Cluster == pl.Offer.Cluster }

// addLeases adds the slots of our own open leases, each ready when its task should end.
func (p *planner) addLeases(pl *pool) {
	for i, lease := range p.Leases {
		if !lease.in(pl) {
			continue
		}
		ready := slices.Repeat([]time.Duration{lease.StartsIn}, max(lease.Slots-len(lease.Running), 0))
		for _, task := range lease.Running {
			expected := scale(p.predict(task.Index).Expected, 1/pl.speed)
			overdue := task.For - expected + task.For/20
			ready = append(ready, min(coarse(max(expected-task.For, overdue)), lease.Left))
			p.tails[i] = max(p.tails[i], ready[len(ready)-1])
		}
		slices.Sort(ready)
		for _, at := range ready {
			switch {
			case !lease.Closed:
				pl.add(group{ready: at, lease: i}, seat{node: -1, slots: 1})
			case pl.Unavailable == "":
				pl.add(group{ready: max(p.tails[i], pl.Queue) + pl.StartDelay, lease: noLease, later: true}, seat{node: -1 - i, slots: 1})
			}
		}
	}
}

// coarse rounds a time up by at most 3%, so that like slots fall into one group.
func coarse(d time.Duration) time.Duration { return leadingBits(d, 6) }

// rough does so by at most an eighth, for the ends of others' jobs, which are known no better.
func rough(d time.Duration) time.Duration { return leadingBits(d, 4) }

func leadingBits(d time.Duration, kept int) time.Duration {
	if d <= 0 {
		return 0
	}
	dropped := max(bits.Len64(uint64(d))-kept, 0)
	return ((d-1)>>dropped + 1) << dropped
}
