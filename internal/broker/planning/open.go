package planning

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

// Nobody knows which tasks an open application will get, so there is no end to forecast and no plan to search for.
// Each snapshot has a stage for the tasks of one request. Slots are bought for those that wait: the cheapest that start soon.

const (
	// openPatience is a wait that a lower price is worth.
	openPatience = 20 * time.Second
	// firstSlots is the most that are bought for tasks of whose time nothing is known.
	firstSlots = 16
	// Tasks longer than longTask get a lease each, as a wide lease is paid for until its last task ends.
	longTask = time.Minute
	// unknownLeases is how many leases share the slots for tasks that may turn out to be long.
	unknownLeases = 4
	// firstPaid is the least that a lease is bought for if there is money. Top-ups pay for the rest.
	firstPaid = 30 * time.Second
	// shortestTask is the least time that is worth buying for a task.
	shortestTask = 500 * time.Millisecond
)

// Request is what a task of an open application asks of a lease.
type Request struct {
	Cores   int          `json:"cores"`
	Memory  units.Bytes  `json:"memory,omitempty"`
	GPUs    int          `json:"gpus,omitempty"`
	Workdir string       `json:"workdir,omitempty"`
	Here    api.FolderID `json:"here,omitzero"`
	// Length is how long the lease should be able to last. Tasks start only in the first half of that.
	Length time.Duration `json:"length"`
}

// Serves reports whether a lease that was bought for r can run a task that asks for other. A task sees
// its lease's cores and GPUs, so those must be equal, but spare memory or time does it no harm.
func (r Request) Serves(other Request) bool {
	roomy := r.Length >= other.Length && r.Memory >= other.Memory && (other.Memory > 0 || r.Memory == 0)
	other.Length, other.Memory = r.Length, r.Memory
	return roomy && r == other
}

// Backlog is the tasks of an open application that ask for the same.
type Backlog struct {
	// Waiting counts those that no lease has, and Assigned the others.
	Waiting, Assigned int
	// TaskTime is what one should take. It is zero if that is not known.
	TaskTime time.Duration
	// Least is the time that the shortest of those that wait is known to need.
	Least time.Duration
	// Length is how long their leases should be able to last.
	Length time.Duration
}

func (s Snapshot) open() bool { return len(s.Stages) > 0 && s.Stages[0].Stage.Open }

// quoteOpen accepts any budget, as there is no work to price yet.
func (s Snapshot) quoteOpen() api.Quote {
	return api.Quote{
		Feasible: true, Optimize: s.Optimize, SiteBudgets: s.SiteBudgets, Plans: []api.Plan{},
		Basis: api.BasisUnknown, Note: "its tasks are not known yet",
	}
}

// proposeOpen serves the backlogs in their order. Money or a cluster is lacking only if it is so for all that wait.
func (s Snapshot) proposeOpen() Proposal {
	proposal := Proposal{Parts: make([]Part, len(s.Stages))}
	if s.wait() > 0 {
		proposal.Reason = "it may not start before " + s.NotBefore.Format(time.DateTime+" MST")
		return proposal
	}
	free, supplied := s.Free, false
	for i, belief := range s.beliefs() {
		if s.Stages[i].Backlog.Waiting == 0 {
			continue
		}
		b := &backlogBuyer{planner: &planner{Snapshot: s, StageSnapshot: s.Stages[i], belief: belief, number: i, gain: 1}, free: free}
		part := b.buy()
		proposal.Parts[i], free = part, b.free
		proposal.Reason, proposal.Clusters = cmp.Or(proposal.Reason, part.Reason), append(proposal.Clusters, part.Clusters...)
		proposal.OutOfBudget, supplied = proposal.OutOfBudget || part.OutOfBudget, supplied || !part.NoCluster
	}
	proposal.OutOfBudget, proposal.NoCluster = proposal.OutOfBudget && free == s.Free, !supplied && proposal.Reason != ""
	return proposal
}

// backlogBuyer chooses the leases for one backlog.
type backlogBuyer struct {
	*planner
	Part
	free units.Credits
	// slots counts those of its leases that take tasks, and queued those of them that have not started.
	slots, queued int
	// heldAt and jobsAt have what this plan has bought so far, by site and by pool.
	heldAt map[string]units.Credits
	jobsAt map[*pool]int
	// short says that money has kept it from a purchase.
	short bool
}

func (b *backlogBuyer) buy() Part {
	b.heldAt, b.jobsAt = map[string]units.Credits{}, map[*pool]int{}
	b.findSupply()
	imminent := false
	for _, lease := range b.Leases {
		if lease.Closed {
			continue
		}
		b.slots += lease.Slots
		if !lease.Started {
			b.queued, imminent = b.queued+lease.Slots, imminent || !lease.Overdue && lease.StartsIn < openPatience
		}
	}
	vacancies := b.rankVacancies()
	// Slots are bought in few large steps, so that a stream of tasks takes few batch jobs: those that come while a lease
	// is about to start are gathered, and so are short ones that would add little to the slots that there are.
	gathering := imminent && b.Backlog.Waiting < 2*b.queued
	if len(vacancies) > 0 && b.Backlog.TaskTime > 0 && b.Backlog.TaskTime < openPatience && 4*b.wanted(vacancies[0]) < b.slots {
		gathering = true
	}
	for i := 0; !gathering && i < len(vacancies) && b.wanted(vacancies[i]) > 0; i++ {
		b.buyFrom(vacancies[i])
	}
	b.explain()
	return b.Part
}

// rankVacancies gives the slots on sale, the best first. Those whose leases are too short for the tasks come last.
func (b *backlogBuyer) rankVacancies() (all []vacancy) {
	for _, pl := range b.pools {
		for _, g := range pl.groups {
			for i := 0; g.state == vacant && i < len(g.seats); i++ {
				all = append(all, vacancy{pl, g.ready, g.seats[i]})
			}
		}
	}
	room := func(v vacancy) time.Duration { return min(v.pool.longest(), 2*b.Backlog.Least) }
	slices.SortStableFunc(all, func(x, y vacancy) int {
		return cmp.Or(cmp.Compare(room(y), room(x)), cmp.Compare(max(x.ready, openPatience), max(y.ready, openPatience)),
			cmp.Compare(x.pool.workPrice(), y.pool.workPrice()), cmp.Compare(x.ready, y.ready))
	})
	return all
}

// wanted is how many more slots of a vacancy would help. A slot is of no use if the others end the work before it has started.
func (b *backlogBuyer) wanted(v vacancy) int {
	tasks, each := b.Backlog.Waiting+b.Backlog.Assigned, b.Backlog.TaskTime
	useful := min(tasks, firstSlots)
	if each > 0 {
		worthwhile := max(2*(v.ready+v.pool.startup()), time.Millisecond)
		// With a deadline to spare, a dearer cluster is used only as far as that needs it.
		if b.Optimize == api.OptimizeCost && v.pool.workPrice() > b.leastWorkPrice {
			worthwhile = max(worthwhile, min(b.Deadline.Sub(b.Now), units.MaxDuration)/2)
		}
		useful = min(tasks, 1+int(float64(tasks)*float64(each)/float64(worthwhile)))
	}
	// A lease that is stuck in a queue does not count against one that would start much sooner.
	stuck := 0
	for _, lease := range b.Leases {
		if !lease.Closed && !lease.Started && !lease.in(v.pool) && lease.StartsIn > 2*max(v.ready, openPatience) {
			stuck += lease.Slots
		}
	}
	return min(useful-b.slots, b.Backlog.Waiting-b.queued) + stuck
}

// width is the most slots that one lease should have, out of so many.
func (b *backlogBuyer) width(pl *pool, wanted int) int {
	width := wanted
	switch {
	case pl.needsWholeLeases:
	case b.Backlog.TaskTime == 0:
		width = divideUp(wanted, unknownLeases)
	case b.Backlog.TaskTime > longTask:
		width = 1
	}
	return max(width, divideUp(wanted, pl.jobs))
}

// buyFrom buys leases on a vacancy while they help, and there is money.
func (b *backlogBuyer) buyFrom(v vacancy) {
	pl, width := v.pool, b.width(v.pool, max(b.wanted(v), 1))
	longest := min(b.Backlog.Length, pl.longest())
	for v.slots > 0 && b.wanted(v) > 0 && b.jobsAt[pl] < pl.jobs {
		money := min(b.free, b.freeFor(pl)-b.heldAt[pl.site])
		least := min(pl.startup()+max(b.Backlog.Least, shortestTask), longest)
		ample := min(pl.startup()+max(2*b.Backlog.TaskTime, 2*b.Backlog.Least, firstPaid), longest)
		// Several slots on too little money would all be cut, where one could end its task.
		slots := min(v.slots, width, b.wanted(v))
		for slots > 0 && pl.rate(slots).Cost(ample+pl.Overhead) > money {
			slots, b.short = slots-1, true
		}
		if slots == 0 && (b.slots > 0 || pl.rate(1).Cost(least+pl.Overhead) > money) {
			return
		}
		purchase := b.purchaseOf(draft{pool: slices.Index(b.pools, pl), slots: max(slots, 1), ready: v.ready, end: v.ready + b.Backlog.TaskTime})
		purchase.Paid, purchase.Longest = min(ample, pl.rate(purchase.Slots).Time(money)-pl.Overhead), longest
		purchase.AtLimit = longest == pl.MaxPaid
		b.Purchases = append(b.Purchases, purchase)
		b.free, b.heldAt[pl.site], b.jobsAt[pl] = b.free-purchase.hold(), b.heldAt[pl.site]+purchase.hold(), b.jobsAt[pl]+1
		b.slots, b.queued, v.slots = b.slots+purchase.Slots, b.queued+purchase.Slots, v.slots-purchase.Slots
	}
}

// explain says what the plan makes of each cluster, and what holds the tasks back.
func (b *backlogBuyer) explain() {
	usable := false
	for i, pl := range b.pools {
		reason := b.whyUnfit(i)
		usable = usable || reason == ""
		if b.jobsAt[pl] > 0 || slices.ContainsFunc(b.Leases, func(l Lease) bool { return l.in(pl) }) {
			reason = "it has leases for the tasks"
		}
		b.Part.Clusters = append(b.Part.Clusters, pl.verdict(cmp.Or(reason, "not needed, or not affordable, for the tasks that wait")))
	}
	b.Part.Clusters = slices.Concat(b.Part.Clusters, b.failing, b.unusable)
	switch {
	case b.slots > 0 && b.short:
		b.Reason = "the money left holds fewer cores than its tasks could use"
	case b.slots > 0:
	case b.short:
		b.OutOfBudget, b.Reason = true, fmt.Sprintf("the %s credits that are free cannot buy a lease for its next task", b.free)
	case !usable:
		b.NoCluster, b.Reason = true, b.whyNoCluster()
	default:
		b.Reason = "its tasks wait for a site's limit on jobs or on cores"
	}
}
