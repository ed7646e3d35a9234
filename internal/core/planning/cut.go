package planning

import (
	"cmp"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// schedule is a plan cut into leases.
type schedule struct {
	// leases has an entry for each open lease of the snapshot.
	leases []draft
	// wanted lists the leases that it would buy.
	wanted []draft
	byPool []api.PlanShare
	cost   units.Credits
	// end and upperEnd count from the snapshot.
	end, upperEnd time.Duration
}

// draft is the work of one lease, open or to be bought.
type draft struct {
	pool, node, slots int
	later             bool
	ready, end        time.Duration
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
	d.longestTask.upper = max(d.longestTask.upper, other.longestTask.upper)
	d.longestTask.least = max(d.longestTask.least, other.longestTask.least)
}

func (p *planner) rate(pool, slots int) market.Rate { return p.pools[pool].rate(slots) }

// cut turns the lanes of a plan into leases, and prices them.
func (p *planner) cut(lanesByPool [][]ga.Lane) schedule {
	s := schedule{leases: make([]draft, len(p.Leases)), byPool: make([]api.PlanShare, len(p.pools))}
	for i, tail := range p.tails {
		s.leases[i] = draft{end: tail, length: tail, upper: tail}
	}
	for i, lanes := range lanesByPool {
		s.wanted = append(s.wanted, p.pack(p.seatLanes(i, lanes, s.leases))...)
	}
	for i, d := range s.leases {
		p.count(&s, d, p.Leases[i].Rate)
	}
	for _, d := range s.wanted {
		p.count(&s, d, p.rate(d.pool, d.slots))
	}
	return s
}

func (p *planner) count(s *schedule, d draft, rate market.Rate) {
	cost := min(rate.Cost(d.length), units.MaxCredits)
	s.cost = min(s.cost+cost, 2*units.MaxCredits)
	s.end, s.upperEnd = max(s.end, d.end), max(s.upperEnd, d.end+d.upper-d.length)
	if d.tasks() > 0 {
		share := &s.byPool[d.pool]
		share.Tasks, share.Cores, share.Cost = share.Tasks+d.tasks(), share.Cores+d.slots*p.pools[d.pool].slotCores(), share.Cost+cost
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
		for left := lane.Slots; left > 0; {
			s := &seats[lane.Group][0]
			d := p.draftOf(pool, lane, min(left, s.slots))
			d.node, left, s.slots = s.node, left-d.slots, s.slots-d.slots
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
			d.longestTask.upper, d.longestTask.least = max(d.longestTask.upper, task.upper), max(d.longestTask.least, task.least)
		}
	}
	d.length = work + pl.startup()
	if g.lease != noLease && p.Leases[g.lease].Started {
		d.length = work + g.ready
	}
	d.upper = d.length + scale(work, p.model.Margin()) + overrun
	return d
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
			if idle := packed[last].length - d.length; idle <= max(d.length/25, 2*p.pools[d.pool].StartDelay) {
				packed[last].join(d)
				continue
			}
		}
		packed = append(packed, d)
	}
	return packed
}
