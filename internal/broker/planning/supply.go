package planning

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// pool is the slots that one cluster can give the application.
type pool struct {
	site, name string
	// siteIndex is the place of its site in a purse.
	siteIndex int
	Cluster
	// speed is what the predictor makes of the site's claim.
	speed float64
	shape wire.Shape
	// class is the one whose prices its offer has.
	class market.Class
	// packed is the most slots that it puts on one node. With needsWholeLeases, one lease must have
	// them all: its manager would put too many narrow ones on a node, or bill them more.
	packed           int
	needsWholeLeases bool
	// jobs is how many more leases the stage may have there, and running counts its tasks there.
	jobs, running int
	// runningCost is what those tasks will still cost.
	runningCost credits
	// slotRate is the price of one slot alone, and packedRate that of one on a packed node.
	slotRate, packedRate market.Rate
	// penalty is how much a packed node's shortage of memory bandwidth slows the tasks. It is part of speed.
	penalty units.Slowdown
	upsets  *upsetDraws
	// groups is in order of start.
	groups []group
	// members is set for the pool of a co-allocation.
	members []Member
}

// slotState says whose a slot is.
type slotState int

const (
	// started and queued slots belong to an open lease of the stage.
	started slotState = iota
	queued
	// vacant slots can be bought now, and withheld ones only once some lease has ended.
	vacant
	withheld
)

// group is slots of one state that are ready at about the same time.
type group struct {
	state slotState
	// ready is when a lease could start on them, or when their own lease has them free. start adds the start of a worker.
	ready time.Duration
	start seconds
	slots int
	seats []seat
}

func (g *group) vacant() bool { return g.state >= vacant }

// seat is slots on one node, or of one open lease.
type seat struct {
	node, slots int
	// until is when a job of the site's own needs the node. Zero is never.
	until time.Duration
}

// slots counts all that it has, whenever they are ready.
func (pl *pool) slots() (count int) {
	for _, g := range pl.groups {
		count += g.slots
	}
	return count
}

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

// workPrice is what a second of work at speed 1 costs on a pool.
func (pl *pool) workPrice() credits { return perSecond(pl.packedRate) / pl.speed }

func (pl *pool) verdict(reason string) api.Verdict {
	return api.Verdict{Site: pl.site, Cluster: pl.Offer.Cluster, Reason: reason}
}

func (pl *pool) tooShortFor(task time.Duration) string {
	return fmt.Sprintf("a task would take %s, and a lease ends after %s",
		units.FormatDuration(task), units.FormatDuration(pl.longest()))
}

// add puts slots in their group, which it makes if need be.
func (pl *pool) add(state slotState, ready time.Duration, s seat) {
	g := pl.groupFor(state, ready)
	g.slots, g.seats = g.slots+s.slots, append(g.seats, s)
}

// addVacant adds vacancies of one moment.
func (pl *pool) addVacant(ready time.Duration, vacancies []vacancy) {
	g := pl.groupFor(vacant, ready)
	g.seats = slices.Grow(g.seats, len(vacancies))
	for _, v := range vacancies {
		g.slots, g.seats = g.slots+v.slots, append(g.seats, v.seat)
	}
}

func (pl *pool) groupFor(state slotState, ready time.Duration) *group {
	like := group{state: state, ready: ready, start: ready.Seconds()}
	if state != started {
		like.start += pl.startup().Seconds()
	}
	at, found := slices.BinarySearchFunc(pl.groups, like, func(a, b group) int { return cmp.Or(cmp.Compare(a.start, b.start), int(a.state-b.state)) })
	if !found {
		pl.groups = slices.Insert(pl.groups, at, like)
	}
	return &pl.groups[at]
}

var spareVacancies = sync.Pool{New: func() any { return new([]vacancy) }}

// addVacancies gives the pools of a site their vacancies.
func addVacancies(site Site, vacancies []vacancy) {
	// Each vacancy takes a job. They are counted by cluster, as it is not known yet which clusters the plan will want.
	jobs := map[*pool]int{}
	for len(vacancies) > 0 {
		first, alike := vacancies[0], 1
		for alike < len(vacancies) && vacancies[alike].pool == first.pool && vacancies[alike].ready == first.ready {
			alike++
		}
		pl, now, later := first.pool, alike, alike
		if site.MaxJobs > 0 {
			now, later = min(max(site.MaxJobs-site.Jobs-jobs[pl], 0), alike), min(max(site.MaxJobs-jobs[pl], 0), alike)
		}
		ready := first.ready + pl.StartDelay - pl.usualStartup()
		if now > 0 {
			pl.addVacant(ready, vacancies[:now])
		}
		for _, v := range vacancies[now:max(now, later)] {
			pl.add(withheld, max(ready, rough(site.JobEndsIn)), v.seat)
		}
		jobs[pl], vacancies = jobs[pl]+alike, vacancies[alike:]
	}
}

// findSupply makes a pool of each cluster that the tasks fit.
func (p *planner) findSupply() {
	p.tails = make([]time.Duration, len(p.Leases))
	spare := spareVacancies.Get().(*[]vacancy)
	vacancies := *spare
	for i, site := range p.Sites {
		vacancies = vacancies[:0]
		if site.Problem != "" && (len(p.Stage.Sites) == 0 || slices.Contains(p.Stage.Sites, site.Name)) {
			p.failing = append(p.failing, api.Verdict{Site: site.Name, Reason: site.Problem})
		}
		for _, cluster := range site.Clusters {
			cluster.Unavailable = cmp.Or(p.Refusals[ClusterName(site.Name, cluster.Cluster)], cluster.Unavailable)
			pl := &pool{site: site.Name, siteIndex: i, Cluster: cluster, shape: shapeOn(p.Stage, cluster.Offer), jobs: math.MaxInt32}
			if reason := p.whyBarred(site, cluster, p.Stage); reason != "" {
				p.unusable = append(p.unusable, pl.verdict(reason))
				continue
			}
			pl.class = p.classOn(p.Stage, pl.Offer)
			pl.Offer, pl.Queue = pl.For(pl.class, p.Stage.Spread.Exclusive), pl.Queue+p.sendingTime(site)
			if site.MaxJobs > 0 {
				// The rest is left to other applications, and to later plans.
				pl.jobs = max((site.MaxJobs-site.Jobs)/(1+len(site.Clusters)), 1)
			}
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
		addVacancies(site, p.withinCoreLimit(site, vacancies))
	}
	*spare = vacancies
	spareVacancies.Put(spare)
	slices.SortFunc(p.running, func(a, b runningTask) int { return cmp.Compare(a.ran/a.expected, b.ran/b.expected) })
	if len(p.pools) == 0 && p.Stage.CoAllocate && p.jointPool() == nil {
		p.unusable = append(p.unusable, api.Verdict{Site: JointSite, Cluster: JointCluster, Reason: "the clusters that take reservations have too few cores on sale together"})
	}
}

// whyBarred says why a stage cannot have a cluster at all, or nothing if it can.
func (p *planner) whyBarred(site Site, cluster Cluster, stage *api.Stage) string {
	if site.Exclusion == "" && !cluster.Sells(p.Class) {
		return fmt.Sprintf("its manager cannot enforce the class %s", p.Class)
	}
	return cmp.Or(site.Exclusion, p.Exclusions[site.Name], WhyNotFor(stage, cluster.Offer, site.offers, site.MaxCores))
}

// prepare prices and times a pool, and adds it with the slots of its open leases.
func (p *planner) prepare(pl *pool) {
	pl.name, pl.upsets = ClusterName(pl.site, pl.Offer.Cluster), p.quiet
	if pl.Contested() {
		pl.upsets = p.busy
	}
	pl.packed = pl.packing(p.atOnce(), p.model.MostMemory())
	pl.slotRate, pl.packedRate = pl.rate(1), pl.rate(pl.packed)/market.Rate(pl.packed)
	// Rounding alone makes a slot by itself a little dearer or cheaper.
	dearAlone := pl.WholeNodes || !pl.BillsShares() && pl.slotRate > pl.packedRate+pl.packedRate/50
	pl.needsWholeLeases = dearAlone || pl.shape.Resources.Bandwidth > 0 || pl.packed < pl.NodeSize.Count(pl.shape.Resources)
	if few := max(p.atOnce(), 1); (pl.WholeNodes || !pl.BillsShares()) && few < pl.packed {
		pl.packedRate = pl.rate(few) / market.Rate(few)
	}
	pl.penalty = pl.NodeSize.Bandwidth.Penalty(pl.shape.Resources.Times(pl.packed).Bandwidth)
	pl.speed = p.model.Speed(pl.name, pl.Speed) * p.gain / float64(pl.penalty)
	if len(p.pools) == 0 || pl.workPrice() < p.leastWorkPrice {
		p.leastWorkPrice = pl.workPrice()
	}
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

// addLeases adds the slots of the stage's open leases, each ready when its task should end. Their seats have the lease's number for a node.
func (p *planner) addLeases(pl *pool) {
	var ready []time.Duration
	for i, lease := range p.Leases {
		if !lease.in(pl) {
			continue
		}
		ready = ready[:0]
		for range lease.Slots - len(lease.Running) {
			ready = append(ready, lease.StartsIn)
		}
		pl.running += len(lease.Running)
		for _, task := range lease.Running {
			r := runningTask{p.predict(task.Index).Expected.Seconds() / pl.speed, task.For.Seconds(), perSecond(lease.Rate) / float64(lease.Slots)}
			left := p.timeAfter(r.expected, r.ran)
			if p.Stage.Checkpoint == nil {
				left = min(left, lease.Left.Seconds())
			}
			p.running, p.runningCost, p.runningEnd = append(p.running, r), p.runningCost+left*r.price, max(p.runningEnd, left)
			pl.runningCost += left * r.price
			ready, p.tails[i] = append(ready, fromSeconds(left)), max(p.tails[i], fromSeconds(left))
		}
		for _, at := range ready {
			switch {
			case !lease.Closed && lease.Started:
				pl.add(started, coarse(at), seat{node: i, slots: 1})
			case !lease.Closed:
				pl.add(queued, coarse(at), seat{node: i, slots: 1})
			case pl.Unavailable == "":
				pl.add(withheld, coarse(max(p.tails[i], pl.Queue))+pl.StartDelay, seat{node: -1 - i, slots: 1})
			}
		}
	}
}

// coarse rounds a time up by at most 6%, so that like slots fall into one group.
func coarse(d time.Duration) time.Duration { return leadingBits(d, 5) }

// rough does so by at most an eighth, for the ends of others' jobs, which are known no better.
func rough(d time.Duration) time.Duration { return leadingBits(d, 4) }

func leadingBits(d time.Duration, kept int) time.Duration {
	if d <= 0 {
		return 0
	}
	dropped := max(bits.Len64(uint64(d))-kept, 0)
	return ((d-1)>>dropped + 1) << dropped
}
