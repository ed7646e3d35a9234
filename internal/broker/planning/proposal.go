package planning

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/units"
)

// Proposal is a plan as the committer takes it. Its times count from the snapshot.
type Proposal struct {
	// Parts goes with the snapshot's Works. That of a stage which is not Ready is empty.
	Parts []Part
	// Resume, if set, is how long no more tasks should start, as prices then fall.
	Resume time.Duration
	// Displaces says that its purchases count on the room of leases that must give way.
	Displaces bool
	Verdict
}

// Part is the plan of one stage.
type Part struct {
	// Kinds share out the unfinished tasks, longest first.
	Kinds     []taskset.Set
	Placement Placement
	Model     *predict.Model
	// Stragglers lists the running tasks that are worth a second copy.
	Stragglers []int
	// Shares has an entry for each of its leases.
	Shares    []Share
	Purchases []Purchase
	Verdict
}

// Verdict is what a plan has to say of the work.
type Verdict struct {
	// Outlook is nil when nothing can be said of the end.
	Outlook *Outlook
	// OutOfBudget says that the free money cannot buy one more task anywhere.
	OutOfBudget bool
	// NoCluster says that no cluster will take the tasks now.
	NoCluster bool
	// Reason says why work is held back. It is empty when none is.
	Reason   string
	Clusters []api.Verdict
}

// Share is the work meant for one lease.
type Share struct {
	// Quotas has an entry for each kind, or none for a lease with nothing to do.
	Quotas []Quota
	End    time.Duration
	// Drop takes a lease off its queue.
	Drop bool
}

// Quota is how many tasks of a kind a lease may start.
type Quota struct {
	Tasks int
	// Needs is the paid time that must be left for one to start.
	Needs time.Duration
}

// Purchase is a lease to buy.
type Purchase struct {
	Site     string
	Offer    market.Offer
	Shape    wire.Shape
	Slots    int
	Paid     time.Duration
	StartsIn time.Duration
	// Longest, if it is more, is how far top-ups may take Paid.
	Longest time.Duration
	// Bid is the factor on its price that it offers in an auction. Zero is 1.
	Bid float64
	// Members, if set, are the leases that it stands for, all reserved for the same instant.
	Members []Member
	// Penalty is the slowdown that its tasks are expected to meet.
	Penalty units.Slowdown
	Terms
	Share
}

func (p Purchase) hold() units.Credits { return LeaseRate(p.Offer, p.Shape, p.Slots).Cost(p.Paid) }

// part funds a schedule, and gives each open lease its share of it.
func (p *planner) part(chosen schedule) Part {
	part := Part{Placement: p.placement(chosen), Model: p.model, Stragglers: p.stragglers(), Shares: make([]Share, len(p.Leases)), Verdict: Verdict{Clusters: p.verdicts(chosen)}}
	for _, k := range p.kinds {
		part.Kinds = append(part.Kinds, k.members)
	}
	if p.placeable() == p.Unstarted.Len() {
		part.Outlook = chosen.outlook()
	} else {
		part.NoCluster, part.Reason = true, p.whyUnsupplied()
	}
	short := p.fund(chosen, &part)
	for i, lease := range p.Leases {
		d := chosen.leases[i]
		// A last resort that is all there is must get tasks. Released idle, it would only be bought again.
		onlyHope := lease.LastResort && d.tasks() == 0 && len(p.Leases) == 1 && len(part.Purchases) == 0
		if pool := slices.IndexFunc(p.pools, lease.in); pool >= 0 && (onlyHope || short && (lease.LastResort || p.outgrows(d, lease))) {
			d = p.whateverFits(pool, lease.StartsIn, lease.Left, 0)
		}
		part.Shares[i] = p.share(d, lease.Left, lease.Terms)
		// A pilot's length was a guess. Ending it frees money that the plan needs.
		if short && lease.Pilot && lease.Held > lease.Rate.Cost(2*d.upper) && !p.inDoubt() {
			part.Shares[i].Quotas = nil
		}
	}
	p.dropQueued(chosen, part.Shares, short)
	return part
}

// outgrows reports whether an open lease has been given only tasks that it has no time for.
func (p *planner) outgrows(d draft, lease Lease) bool {
	for k, count := range d.counts {
		if count > 0 && p.times[k][d.pool].least <= lease.Left {
			return false
		}
	}
	return d.tasks() > 0
}

// dropQueued gives up queued leases that have no work. One keeps its place while
// the plan leans on another that has not started, which may prove no quicker;
// unless it is stuck, and holds money that the plan needs.
func (p *planner) dropQueued(s schedule, shares []Share, short bool) {
	leansOnQueue := len(s.wanted) > 0
	for i, lease := range p.Leases {
		leansOnQueue = leansOnQueue || !lease.Started && shares[i].Quotas != nil
	}
	for i, lease := range p.Leases {
		stuck := lease.Overdue && lease.StartsIn > soon
		shares[i].Drop = !lease.Started && shares[i].Quotas == nil && (!leansOnQueue || short && stuck)
	}
}

// share gives the quotas of a draft that has so much paid time to run them in.
func (p *planner) share(d draft, paid time.Duration, terms Terms) Share {
	share := Share{End: d.end}
	if d.tasks() == 0 {
		return share
	}
	for k, count := range d.counts {
		task := p.times[k][d.pool]
		needs := task.worst()
		if spare := paid - d.length; spare >= 0 && !(p.Protected && p.reserve() > 0) {
			// With a thin margin, insisting on the upper bound would strand the last tasks. A promise on a busy grid cannot afford a cut.
			needs = min(needs, task.expected+spare*3/4)
		}
		if terms.CoversWalltime {
			needs = max(needs, p.Stage.Walltime.Duration())
		}
		share.Quotas = append(share.Quotas, Quota{Tasks: count, Needs: min(needs, max(paid, task.expected))})
	}
	return share
}
