package core

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/market"
)

// viewSite gives what a site has on sale for an application, with the turns that it would get.
// stageNumber counts from 1 among the groups being planned, and is 0 for a lease of any other.
func (c *Core) viewSite(now time.Time, s *site, app *application, stageNumber func(*lease) int) planning.Site {
	view := planning.Site{Name: s.id.Name, MaxCores: s.catalogue.MaxCores, Bandwidth: max(s.catalogue.Bandwidth, 0)}
	view.Jobs, view.MaxJobs = len(s.leases), s.catalogue.MaxJobs
	if view.Jobs > 0 {
		view.JobEndsIn = max(s.leases[view.Jobs/2].expectedEnd.Sub(now), 0)
	}
	view.Exclusion = s.whyBarred(app)
	if len(s.catalogue.Offers) == 0 {
		view.Problem = s.problem
	}
	for _, offer := range s.catalogue.Offers {
		cluster := planning.Cluster{
			Offer: s.current(now, offer), Age: now.Sub(s.offered), Unavailable: s.whyUnavailable(now, offer),
			Queue: s.queues.expect(now, offer.Cluster), Startup: s.startups.expect(now, offer.Cluster), Detached: s.catalogue.Detached,
		}
		t := c.newContest(now, app, s, offer)
		turns := t.foresee()
		cluster.Taken = slices.Grow(cluster.Taken, len(t.leases))
		for _, l := range t.leases {
			if turns[l] > 0 && !offer.Contested() {
				// The leases before it waited for each other, which it will not.
				cluster.Queue = 0
			}
			if turns[l] == l.Slots && l.site == s {
				view.Jobs--
			}
			// Sites of two grids are the same if they have the same name.
			if l.site.id.Name == s.id.Name && l.Cluster == offer.Cluster {
				cluster.Taken = t.appendTaken(cluster.Taken, l, stageNumber(l), turns[l])
			}
		}
		// A new lease would start no sooner than one that waits for its turn, so no plan gives that one's place up.
		if first := t.firstQueued(); first != nil && slices.ContainsFunc(t.leases, func(l *lease) bool { return l.started() && t.mayYield(l.app) }) {
			cluster.Queue = max(cluster.Queue, first.expectedStart.Sub(now))
		}
		cluster.Queue = max(cluster.Queue, c.waitInLine(now, s, app, offer))
		view.Clusters = append(view.Clusters, cluster)
	}
	// An application with no lease may have one wait at the agent, so that a job that ends does not go to whoever is planned next.
	if view.MaxJobs > 0 && view.Jobs >= view.MaxJobs && len(app.leases) == 0 {
		view.Jobs = view.MaxJobs - 1
		next := slices.MinFunc(s.leases, func(a, b *lease) int { return a.expectedEnd.Compare(b.expectedEnd) })
		for i := range view.Clusters {
			view.Clusters[i].Queue = max(view.Clusters[i].Queue, next.expectedEnd.Sub(now))
		}
	}
	return view
}

// appendTaken adds what a lease uses of each of its nodes, and how long the claimant would wait for that. It gives up some slots in a turn.
func (t *contest) appendTaken(all []planning.Taken, l *lease, stageNumber, givenUp int) []planning.Taken {
	taken := planning.Taken{Stage: stageNumber, Yields: t.mustYield(l)}
	if taken.Yields {
		taken.YieldsIn = l.yieldsIn()
	}
	switch {
	case l.stopping() || l.group.ended():
	case l.Class == market.BestEffort && t.app.class() != market.BestEffort:
		// The local manager kills a best-effort job to make room for any other class, so there is no wait.
	case l.draining():
		taken.For = min(max(l.expectedEnd.Sub(t.now), 0), l.tasksEndIn(t.now))
	default:
		taken.For = max(l.expectedEnd.Sub(t.now), 0)
	}
	all = l.appendSlots(all, taken, l.Slots-givenUp)
	if givenUp > 0 && l.started() {
		taken.For = min(taken.For, max(shortTurn-l.Elapsed, turnDelay)+l.tasksEndIn(t.now))
		all = l.appendSlots(all, taken, givenUp)
	}
	return all
}

// appendSlots adds an entry for so many slots on each node of a lease.
func (l *lease) appendSlots(all []planning.Taken, taken planning.Taken, slots int) []planning.Taken {
	if slots == 0 {
		return all
	}
	taken.Resources = l.Shape.Resources.Times(slots)
	taken.Cores = l.Cores / l.Shape.Nodes * slots / l.Slots
	for i := range l.Shape.Nodes {
		taken.Node = ""
		if i < len(l.Nodes) {
			taken.Node = l.Nodes[i]
		}
		all = append(all, taken)
	}
	return all
}

// foresee gives how many slots of each lease the claimant would get by buying more now.
func (t *contest) foresee() map[*lease]int {
	slots := map[*lease]int{}
	// A lease that it has queued already keeps its lead over any new one.
	if t.firstQueued() == nil {
		for _, l := range t.stepsBack(nil) {
			slots[l] = l.Slots
		}
	}
	for _, l := range t.leases {
		if l.queued() && slots[l] == 0 && l.app.party() == t.app.party() {
			t.count(l.app, l.Cores)
		}
	}
	// The first turn of a stage is a whole lease, or as many as one task needs. It is counted on if it can run all the tasks.
	firstTurn := 0
	for _, s := range t.app.stages {
		if s.open() && s.Done+s.Failed == 0 {
			firstTurn = max(firstTurn, s.taskCores())
		}
	}
	holders := t.holders()
	for _, l := range holders {
		if ours, _ := t.shares(l.app); ours == 0 && firstTurn > 0 && t.app.Total-t.app.Done <= tasksInLongTurn*l.Slots {
			slots[l], firstTurn = l.Slots, firstTurn-l.Cores
		}
	}
	for _, l := range holders {
		if slots[l] > 0 {
			t.count(l.app, -l.Cores)
			t.count(t.app, l.Cores)
		}
	}
	for _, l := range holders {
		for each := l.coresPerSlot(); slots[l] < l.Slots && t.evens(l.app, each); slots[l]++ {
			t.count(l.app, -each)
			t.count(t.app, each)
		}
	}
	return slots
}

// slotsDue counts the slots of running leases that the claimant would get by buying more now.
func (t *contest) slotsDue() (due int) {
	for l, slots := range t.foresee() {
		if l.started() {
			due += slots
		}
	}
	return due
}
