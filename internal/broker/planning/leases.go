package planning

import (
	"cmp"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/ga"
)

// draft is the work of one lease, open or to be bought.
type draft struct {
	pool, slots int
	state       slotState
	// node is the lease's number, for an open one.
	node int
	// until is when its node is wanted back, or zero.
	ready, end, until time.Duration
	// counts has the tasks of each kind, on all its slots together.
	counts []int
	// longestTask is the slowest of its tasks, by each measure.
	longestTask taskTime
}

func (d draft) tasks() (total int) {
	for _, count := range d.counts {
		total += count
	}
	return total
}

// length is the paid time that it should use from now on.
func (d draft) length() time.Duration {
	if d.state == started {
		return d.end
	}
	return d.end - d.ready
}

// join adds the slots and the work of other.
func (d *draft) join(other draft) {
	for k, count := range other.counts {
		d.counts[k] += count
	}
	d.slots, d.end, d.longestTask = d.slots+other.slots, max(d.end, other.end), d.longestTask.orLonger(other.longestTask)
}

// drafts cuts a plan into the work of the open leases that it uses, and the leases that it would buy.
func (plan *stagePlan) drafts() (open, wanted []draft, _ error) {
	byLease := map[int]int{}
	for _, l := range plan.loads {
		seated, err := plan.by.seat(l)
		if err != nil {
			return nil, nil, err
		}
		for _, d := range seated {
			at, known := byLease[d.node]
			switch last := len(wanted) - 1; {
			case d.state < vacant && known:
				open[at].join(d)
			case d.state < vacant:
				byLease[d.node], open = len(open), append(open, d)
			case last >= 0 && plan.by.canJoin(wanted[last], d, l):
				wanted[last].join(d)
			default:
				wanted = append(wanted, d)
			}
		}
	}
	return open, wanted, nil
}

// canJoin reports whether two drafts of a load can be one lease. They must lie on one node and start together.
// They must end nearly together too, unless the cluster or its limit on jobs calls for wide leases.
func (p *planner) canJoin(a, b draft, l load) bool {
	pl, idle := p.pools[a.pool], (a.end - b.end).Abs()
	together := a.pool == b.pool && a.node == b.node && a.ready == b.ready && a.state == b.state
	return together && a.slots+b.slots <= l.width && (pl.narrowest(l.bought) > 1 || idle.Seconds() <= p.jobTime(b.length().Seconds()))
}

// seat shares a load's tasks among its slots, longest first, and puts those on nodes.
func (p *planner) seat(l load) (seated []draft, _ error) {
	pl := p.pools[l.pool]
	problem := ga.Problem{Pools: make([]ga.Pool, 1)}
	for k, count := range l.counts {
		problem.Kinds = append(problem.Kinds, ga.Kind{Tasks: count, Times: []float64{p.slotTime(k, l.pool)}})
	}
	var groups []group
	l.usable(pl, func(g *group, slots int) {
		groups, problem.Pools[0].Slots = append(groups, *g), append(problem.Pools[0].Slots, ga.Slots{Count: slots, Ready: g.start})
		groups[len(groups)-1].seats = slices.Clone(g.seats)
	})
	placed, err := ga.Solve(problem, noLimits().goal(ga.Time), ga.Options{Algorithm: ga.HEFT})
	if err != nil {
		return nil, err
	}
	// The lanes of a group come longest first, so slots with like ends come to share a node.
	for _, lane := range placed.Lanes[0] {
		g := &groups[lane.Group]
		for left := lane.Slots; left > 0; {
			s := &g.seats[0]
			d := draft{pool: l.pool, slots: min(left, s.slots, l.width), state: g.state, node: s.node, ready: g.ready, end: fromSeconds(lane.End), until: s.until}
			for k, count := range lane.Counts {
				d.counts = append(d.counts, count*d.slots)
				if count > 0 {
					d.longestTask = d.longestTask.orLonger(p.times[k][l.pool])
				}
			}
			seated, left, s.slots = append(seated, d), left-d.slots, s.slots-d.slots
			if s.slots == 0 {
				g.seats = g.seats[1:]
			}
		}
	}
	return seated, nil
}

// purchaseOf gives the lease that a draft needs, but for its length and its quotas.
func (p *planner) purchaseOf(d draft) Purchase {
	pl := p.pools[d.pool]
	return Purchase{
		Site: pl.site, Offer: pl.Offer, Class: pl.class, Shape: pl.shape, Members: pl.members, Penalty: pl.penalty, Slots: d.slots,
		StartsIn: d.ready, Preparation: pl.Queue + pl.StartDelay, Share: Share{End: d.end},
	}
}

// worstTime is what hardly any task of a kind takes.
func (p *planner) worstTime(task taskTime) time.Duration {
	if walltime := taskLimit(p.Stage); walltime > 0 {
		return walltime
	}
	return max(scale(task.expected, logNormal(-p.scatter*p.scatter/2, p.taskDoubt())(1-normalAbove(p.Policy.WorstCase))), task.upper)
}

// share gives the quotas of a draft whose lease has so much time left, of so much in all.
func (p *planner) share(d draft, left, limit time.Duration) Share {
	share := Share{End: d.end}
	for k, count := range d.counts {
		task := p.times[k][d.pool]
		// A task starts only where it would end even in the worst case, unless that would leave much of the lease unused.
		needs := min(p.worstTime(task), limit/2)
		if spare := left - d.length(); spare >= 0 && !p.pools[d.pool].topsUp() {
			needs = min(needs, task.expected+spare*3/4)
		} else if walltime := taskLimit(p.Stage); walltime <= limit {
			needs = cmp.Or(walltime, needs)
		}
		needs = min(max(needs, task.expected), limit)
		if p.Stage.Checkpoint != nil {
			needs = min(p.leastRoom(needs), limit/2)
		}
		share.Quotas = append(share.Quotas, Quota{Tasks: count, Needs: needs})
	}
	return share
}
