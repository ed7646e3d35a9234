package planning

import (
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
	// Parts goes with the snapshot's Stages. That of a stage which is not Ready is empty.
	Parts []Part
	// Resume, if set, is how long no more tasks should start, as prices then fall.
	Resume time.Duration
	// Displaces says that the leases which must give way should now make room for the queued ones of this application.
	Displaces bool
	// Sketches, if set, goes with the snapshot's Stages. They may serve as the Later of the next snapshots.
	Sketches []*Sketch
	// NeedsAllStages says that the snapshot's Later will not do. The rest of the proposal is then void.
	NeedsAllStages bool
	Verdict
}

// Part is the plan of one stage.
type Part struct {
	// Kinds share out the unfinished tasks, longest first.
	Kinds []taskset.Set
	// Placement has the tasks that each cluster gets, by its name.
	Placement map[string]int
	// FullSites names the sites whose caps pay for no more tasks than they get.
	FullSites []string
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
	// Outlook is nil when nothing can be said of the end, and for a snapshot with Later stages.
	Outlook *Outlook
	// OutOfBudget says that the free money cannot buy one more task anywhere.
	OutOfBudget bool
	// Advice has limits under which the work would end. It is set if the user's own budget is out and no lease
	// is open, if a sample has shown the chance to be low, and if it is low and no one limit would restore it.
	Advice []api.Advice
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
	// Migrate stops a lease, so that its tasks save their work and go on elsewhere.
	Migrate bool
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
	Class    market.Class
	Shape    wire.Shape
	Slots    int
	Paid     time.Duration
	StartsIn time.Duration
	// Preparation is the part of StartsIn that begins only once it is bought, such as the sending of its inputs.
	Preparation time.Duration
	// Longest, if it is more, is how far top-ups may take Paid.
	Longest time.Duration
	// Request is what it is bought for, in an open application.
	Request Request
	// Bid is the factor on its price that it offers in an auction. Zero is 1.
	Bid float64
	// Members, if set, are the leases that it stands for, all reserved for the same instant.
	Members []Member
	// Penalty is the slowdown that its tasks are expected to meet.
	Penalty units.Slowdown
	// AtLimit says that it may last as long as its cluster allows.
	AtLimit bool
	Share
}

func (p Purchase) hold() units.Credits {
	return LeaseRate(p.Offer, p.Shape, p.Slots).Cost(p.Paid + p.Offer.Overhead)
}
