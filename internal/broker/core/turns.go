package core

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

// A lease may last for all of its application, and a site's manager starts leases in the order of their purchase. So
// the broker shares a busy cluster out itself. Queued leases step back, and running ones end with their running
// tasks, until the parties' shares are even. Where the leases are too large for that, they take turns. A stage that
// has not begun goes first, so a short run gets through at once. Plans and quotes foresee this by the same rules.

const (
	// A lease gives way to one that has waited for turnDelay. It does so after shortTurn for a stage that has not
	// begun, or to even the shares, and else after longTurn.
	turnDelay, shortTurn, longTurn = time.Second, 5 * time.Second, time.Minute
	// A long turn also lasts for this many tasks in a row, as slots stand idle while its last tasks end.
	tasksInLongTurn = 10
)

// stepsBack lists the queued leases that leave the queue for the claimant's lease next, or for a new one if that is nil.
// A place in a queue may have been hard to get, so they do this only if they are well past their share.
func (t *contest) stepsBack(next *lease) (leases []*lease) {
	ahead := map[party]int{}
	for _, l := range t.leases {
		if !l.queued() || next != nil && l.ID >= next.ID {
			continue
		}
		ours, theirs := t.shares(l.app)
		wellPast := l.app.party() == t.app.party() ||
			float64(theirs+ahead[l.app.party()])*t.use.weight(l.app) > 2*float64(ours+ahead[t.app.party()])*t.use.weight(t.app)
		// It would otherwise get the cores that its application's running leases give up.
		retakes := t.ofApp[l.app] > 0 && t.evens(l.app, l.Cores)
		// A lease that is about to start may have begun its tasks.
		mayRun := len(l.Assignments) > 0 && l.aboutToStart(t.now)
		if (wellPast || retakes) && l.Lead == 0 && !mayRun && t.mayYield(l.app) {
			leases = append(leases, l)
		} else {
			ahead[l.app.party()] += l.Cores
		}
	}
	return leases
}

// holders lists the running leases that may give way. Tasks of one core get those that would do so much sooner, then those of the
// largest shares, then the narrowest. Wider tasks need their cores together, and get the leases of the nodes that can be emptied most.
func (t *contest) holders() (leases []*lease) {
	for _, l := range t.leases {
		if l.started() && l.takesCores() && l.Lead == 0 && t.mayYield(l.app) && l.affordsTurn() && l.group.hasUnstarted() {
			leases = append(leases, l)
		}
	}
	if len(leases) == 0 {
		return nil
	}
	type key struct {
		wait  int
		share float64
	}
	keys, free, clearsIn := map[*lease]key{}, t.freeByNode(), map[string]time.Duration{}
	for _, l := range leases {
		wait := l.tasksEndIn(t.now)
		keys[l] = key{bits.Len64(uint64(wait/longTurn)) / 2, float64(t.ofParty[l.app.party()]) * t.use.weight(l.app)}
		free[l.firstNode()] += l.Cores / l.Shape.Nodes
		clearsIn[l.firstNode()] = max(clearsIn[l.firstNode()], wait)
	}
	wide := slices.ContainsFunc(t.app.stages, func(s *stage) bool { return s.open() && s.taskCores() > 1 })
	slices.SortStableFunc(leases, func(a, b *lease) int {
		if x, y := a.firstNode(), b.firstNode(); wide && x != y {
			return cmp.Or(cmp.Compare(free[y], free[x]), cmp.Compare(clearsIn[x], clearsIn[y]), cmp.Compare(x, y))
		}
		return cmp.Or(cmp.Compare(keys[a].wait, keys[b].wait), cmp.Compare(keys[b].share, keys[a].share), cmp.Compare(a.Cores, b.Cores))
	})
	return leases
}

// firstNode is empty until the lease's site has said where it runs.
func (l *lease) firstNode() string {
	if nodes := l.nodeNames(); len(nodes) > 0 {
		return nodes[0]
	}
	return ""
}

// affordsTurn keeps a turn from costing an application the last of its budget. The slots that it leaves idle cost
// at most a task each. An open application has no forecast to keep to, and one that will run out anyway has nothing to keep.
func (l *lease) affordsTurn() bool {
	budget, expected := l.app.Budget, l.app.plan.expectedCost
	return budget == nil || l.app.Open || expected != nil && (*expected > *budget || *expected+l.taskCost()*units.Credits(l.Slots) <= *budget)
}

// tasksEndIn is how long a lease's running tasks should still take. One that is past its time is taken to be two thirds done.
func (l *lease) tasksEndIn(now time.Time) (longest time.Duration) {
	usual := time.Duration(float64(l.stage.taskTime()) / l.learnedSpeed())
	for _, ran := range l.runTimes(now) {
		if ran > usual {
			longest = max(longest, ran/2)
		}
		longest = max(longest, usual-ran)
	}
	return longest
}

// takeTurns makes room on every cluster for the applications that have less than their share of it.
func (c *Core) takeTurns(now time.Time) {
	c.noteUse(now)
	for _, grid := range slices.Sorted(maps.Keys(c.grids)) {
		for _, s := range c.grids[grid] {
			for _, offer := range s.catalogue.Offers {
				for _, waiting := range s.waitingLeases(now, offer.Cluster) {
					c.giveTurn(c.newContest(now, waiting[0].app, s, offer), waiting)
				}
			}
			s.advanceLines(now)
		}
	}
}

// waitingLeases gives the leases that wait on a cluster with work to do, by application and in order.
func (s *site) waitingLeases(now time.Time, cluster string) (all [][]*lease) {
	if s.away(now) {
		return nil
	}
	at, boughtBy := map[*application]int{}, now.Add(-turnDelay)
	for _, l := range s.leases {
		if !l.queued() || l.Cluster != cluster || l.Lead != 0 {
			continue
		}
		hasWork := l.app.Open || l.hasQuota() || len(l.Assignments) > 0
		if !hasWork || !l.app.buying() || l.Bought.After(boughtBy) {
			continue
		}
		if _, known := at[l.app]; !known {
			at[l.app], all = len(all), append(all, nil)
		}
		all[at[l.app]] = append(all[at[l.app]], l)
	}
	return all
}

// giveTurn has leases give way to those of one application that wait on a cluster. They end their running tasks, so no work is lost.
func (c *Core) giveTurn(t *contest, waiting []*lease) {
	if !slices.ContainsFunc(t.leases, func(l *lease) bool { return t.mayYield(l.app) }) {
		return
	}
	if t.coming(waiting[0]) < waiting[0].Cores {
		for _, l := range t.stepsBack(waiting[0]) {
			c.giveWay(l)
		}
	}
	holders := t.holders()
	if len(holders) == 0 {
		return
	}
	for _, l := range t.leases {
		if l.ID < waiting[0].ID && l.queued() && l.app.party() == t.app.party() {
			t.count(l.app, l.Cores)
		}
	}
	for _, next := range waiting {
		short := next.Cores - t.coming(next)
		var giving []*lease
		for _, l := range holders {
			if short > 0 && l.takesCores() && t.turnIsOver(l, next) {
				giving, short = append(giving, l), short-l.Cores
			}
		}
		var wait time.Duration
		for _, l := range giving {
			t.count(l.app, -l.Cores)
			c.giveWay(l)
			wait = max(wait, l.tasksEndIn(t.now))
		}
		if short > 0 {
			return
		}
		if len(giving) > 0 {
			next.expectedStart = earlier(next.expectedStart, t.now.Add(wait+t.offer.StartDelay))
		}
		t.count(t.app, next.Cores)
	}
}

func (c *Core) giveWay(l *lease) {
	c.drain(l)
	c.use.gaveWay[queueID{l.site, lineID{l.Cluster, l.app.Account}}] = c.use.at
	l.app.plan.requestReplan(soon)
}

// coming counts the cores that are idle or about to be, less those that the leases before a queued one will take.
func (t *contest) coming(next *lease) int {
	idle, ending, ahead := t.site.coresOnSale(t.offer), 0, 0
	room := t.offer.NodeSize.Times(len(t.offer.Nodes)).Minus(next.resources())
	for _, l := range t.leases {
		switch preempted := l.Class == market.BestEffort && next.Class != market.BestEffort; {
		case l.queued() && l.ID < next.ID && l.site == next.site && classOrder(l.Class) <= classOrder(next.Class):
			ahead += l.Cores
		case !l.started():
		case preempted || !l.takesCores():
			idle, ending = idle-l.Cores, ending+l.Cores
		default:
			idle, room = idle-l.Cores, room.Minus(l.resources())
		}
	}
	// Idle cores are of no help to a lease that waits for something else: for memory or GPUs, for a site's limit, or for a
	// machine that other grids use too. One that is overdue waits for what the broker cannot see.
	lacks := room.GPUs < 0 || room.Memory < 0 && t.offer.NodeSize.Memory > 0 || t.site.limitHolds(next)
	overdue := next.lateness(t.now) > t.site.startMargin() && t.site.catalogue.Manager == string(sites.Builtin)
	if lacks || overdue || slices.ContainsFunc(t.leases, func(l *lease) bool { return l.site != next.site }) {
		idle = 0
	}
	free := max(idle, 0) + ending
	if perNode := next.Cores / next.Shape.Nodes; perNode > 1 && free-ahead >= next.Cores {
		together := 0
		for _, cores := range t.freeByNode() {
			together += max(cores, 0) / perNode * perNode
		}
		free = min(free, together+ahead)
	}
	return free - ahead
}

// resources gives what a lease's tasks ask for, on all its nodes.
func (l *lease) resources() units.Resources { return l.Shape.Resources.Times(l.Slots * l.Shape.Nodes) }

// limitHolds reports whether the leases before a queued one leave it no room under the site's limits on cores and jobs.
func (s *site) limitHolds(next *lease) bool {
	cores, jobs := 0, 0
	for _, l := range s.leases {
		if l.started() || l.ID <= next.ID && l.takesCores() {
			cores, jobs = cores+l.Cores, jobs+1
		}
	}
	return cores > cmp.Or(s.catalogue.MaxCores, cores) || jobs > cmp.Or(s.catalogue.MaxJobs, jobs)
}

// turnIsOver reports whether a running lease gives way to one of the claimant's now.
func (t *contest) turnIsOver(l, next *lease) bool {
	ours, _ := t.shares(l.app)
	switch {
	case l.Elapsed < shortTurn:
		return false
	case t.evens(l.app, next.Cores), ours == 0 && next.stage.Done+next.stage.Failed == 0:
		return true
	}
	// The claimant would get more than its share. A party that has used more has shorter turns.
	tasks := float64(tasksInLongTurn*l.Slots) * t.use.weight(t.app) / t.use.weight(l.app)
	return (ours == 0 || t.evens(l.app, next.coresPerSlot())) && l.Elapsed >= longTurn && float64(l.Attempts) >= tasks
}

func (l *lease) coresPerSlot() int { return max(l.Cores/l.Slots, 1) }

// queued reports whether a lease waits for its cores, and still wants them.
func (l *lease) queued() bool { return !l.started() && l.takesCores() }
