package planning

import (
	"cmp"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/ga/stages"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// schedule is a plan cut into leases.
type schedule struct {
	summary
	// outline is set for a graph of stages, and all the rest for one stage.
	outline stages.Plan

	by *planner
	// counts has the tasks by kind, then pool.
	counts [][]int
	// leases has an entry for each open lease of the stage, and wanted lists those that it would buy.
	leases, wanted []draft
}

// draft is the work of one lease, open or to be bought.
type draft struct {
	pool, node, slots int
	later             bool
	// until is when its node is wanted back, or zero.
	ready, end, until time.Duration
	// counts has the tasks of each kind, on all its slots together.
	counts []int
	// length is the paid time that it should use, and upper what it may.
	// Past the cluster's limit, both stand for several leases in a row.
	length, upper time.Duration
	// longestTask is the slowest of its tasks, by each measure.
	longestTask taskTime
}

func (d draft) tasks() int {
	total := 0
	for _, count := range d.counts {
		total += count
	}
	return total
}

// join adds the slots and the work of other, which lies on the same node.
func (d *draft) join(other draft) {
	if d.counts == nil {
		d.counts = make([]int, len(other.counts))
	}
	for k, count := range other.counts {
		d.counts[k] += count
	}
	d.pool, d.slots = other.pool, d.slots+other.slots
	d.end, d.length, d.upper = max(d.end, other.end), max(d.length, other.length), max(d.upper, other.upper)
	d.longestTask = d.longestTask.orLonger(other.longestTask)
}

func (p *planner) rate(pool, slots int) market.Rate { return p.pools[pool].rate(slots) }

// cut turns the lanes of a plan into leases, and prices them.
func (p *planner) cut(plan ga.Plan, goal ga.Goal) schedule {
	s := schedule{by: p, counts: plan.Counts, leases: make([]draft, len(p.Leases))}
	s.quality = qualityOf(goal, plan.Cost, plan.Makespan, plan.Bound, plan.Gap)
	if p.Stage.Spread.MaxRanks > 0 {
		s.ranks = p.Stage.Spread.Ranks
	}
	for _, pl := range p.pools {
		s.byPool = append(s.byPool, api.PlanShare{Site: pl.site, Cluster: pl.Offer.Cluster})
	}
	for i, tail := range p.tails {
		s.leases[i] = draft{end: tail, length: tail, upper: tail}
	}
	for i, lanes := range plan.Lanes {
		s.wanted = append(s.wanted, p.pack(p.seatLanes(i, lanes, s.leases))...)
	}
	for i, d := range s.leases {
		p.count(&s, d, p.Leases[i].Rate)
	}
	for _, d := range s.wanted {
		rate := p.rate(d.pool, d.slots)
		p.count(&s, d, rate)
		s.slowStarts += rate.Cost(3 * p.pools[d.pool].usualStartup())
	}
	s.risk = p.risk(p.tail(s))
	return s
}

// tail is how long after a schedule's end the slowest of its last tasks should end.
func (p *planner) tail(s schedule) time.Duration {
	var scatter time.Duration
	slots := 0
	for _, drafts := range [][]draft{s.leases, s.wanted} {
		for _, d := range drafts {
			if own := p.scatter(d.longestTask); d.end+own >= s.end {
				scatter, slots = max(scatter, own), slots+d.slots
			}
		}
	}
	return scale(scatter, slowestOf(max(slots, 1)))
}

func (p *planner) count(s *schedule, d draft, rate market.Rate) {
	if d.tasks() > 0 {
		idle := p.idle(d, d.slots)
		d.length, d.upper = d.length+idle, d.upper+idle
	}
	cost := min(rate.Cost(d.length), units.MaxCredits)
	s.cost, s.upperCost = addCredits(s.cost, cost), addCredits(s.upperCost, rate.Cost(d.upper))
	s.end, s.upperEnd = max(s.end, d.end), max(s.upperEnd, d.end+d.upper-d.length)
	if d.tasks() > 0 {
		share := &s.byPool[d.pool]
		share.Tasks, share.Cores, share.Cost = share.Tasks+d.tasks(), share.Cores+p.pools[d.pool].cores(d.slots), share.Cost+cost
	}
}

// seatLanes gives the lanes on open leases to those, and puts the others on nodes.
func (p *planner) seatLanes(pool int, lanes []ga.Lane, open []draft) (seated []draft) {
	groups := p.pools[pool].groups
	seats := make([][]seat, len(groups))
	// Longest first, so that slots with like ends come to share a node.
	lanes = slices.SortedStableFunc(slices.Values(lanes), func(a, b ga.Lane) int { return cmp.Compare(b.End, a.End) })
	for _, lane := range lanes {
		g := groups[lane.Group]
		if g.lease != noLease {
			open[g.lease].join(p.draftOf(pool, lane, lane.Slots))
			continue
		}
		if seats[lane.Group] == nil {
			seats[lane.Group] = slices.Clone(g.seats)
		}
		widest := p.widest(p.draftOf(pool, lane, 1))
		for left := lane.Slots; left > 0; {
			s := &seats[lane.Group][0]
			d := p.draftOf(pool, lane, min(left, s.slots, widest))
			d.node, d.until, left, s.slots = s.node, s.until, left-d.slots, s.slots-d.slots
			if s.slots == 0 {
				seats[lane.Group] = seats[lane.Group][1:]
			}
			seated = append(seated, d)
		}
	}
	return slices.DeleteFunc(seated, func(d draft) bool { return d.tasks() == 0 })
}

// draftOf times some of a lane's slots.
func (p *planner) draftOf(pool int, lane ga.Lane, slots int) draft {
	pl := p.pools[pool]
	g := pl.groups[lane.Group]
	d := draft{pool: pool, slots: slots, later: g.later, ready: g.ready, end: fromSeconds(lane.End)}
	var work, overrun time.Duration
	for k, count := range lane.Counts {
		d.counts = append(d.counts, count*slots)
		if task := p.times[k][pool]; count > 0 {
			work = scale(work+scale(task.expected+pl.restarts(task, pl.startup()), float64(count)), 1)
			overrun = max(overrun, task.upper-task.expected)
			d.longestTask = d.longestTask.orLonger(task)
		}
	}
	d.length = work + pl.startup()
	if g.lease != noLease && p.Leases[g.lease].Started {
		d.length = work + g.ready
	}
	d.upper = d.length + scale(work, p.excess()) + overrun
	return d
}

// purchaseOf gives the lease that a draft needs, but for its length and its quotas.
func (p *planner) purchaseOf(d draft) Purchase {
	pl := p.pools[d.pool]
	return Purchase{Site: pl.site, Offer: pl.Offer, Shape: pl.shape, Members: pl.members, Penalty: pl.penalty, Slots: d.slots, StartsIn: d.ready, Share: Share{End: d.end}}
}

// restarts gives one task's part of a loss that comes with each lease of the longest length.
func (pl *pool) restarts(task taskTime, loss time.Duration) time.Duration {
	return loss / max(1, (pl.longest()-pl.startup()-task.upper)/task.expected+1)
}

// pack joins the drafts of a node that start together and end nearly together.
// A lease is billed whole until its last task ends, but each one is a job to queue.
func (p *planner) pack(drafts []draft) (packed []draft) {
	slices.SortStableFunc(drafts, func(a, b draft) int {
		return cmp.Or(cmp.Compare(a.node, b.node), cmp.Compare(a.ready, b.ready), cmp.Compare(b.length, a.length))
	})
	for _, d := range drafts {
		if last := len(packed) - 1; last >= 0 && packed[last].node == d.node && packed[last].ready == d.ready {
			pl := p.pools[d.pool]
			if idle := packed[last].length - d.length; (pl.WholeNodes || idle <= max(d.length/25, 2*pl.StartDelay)) && packed[last].slots+d.slots <= p.widest(d) {
				packed[last].join(d)
				continue
			}
		}
		packed = append(packed, d)
	}
	return packed
}
