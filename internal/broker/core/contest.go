package core

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
)

// contest is the claim of one application to the cores of one cluster.
type contest struct {
	now   time.Time
	use   recentUse
	app   *application
	site  *site
	offer market.Offer
	// leases has all that compete for those cores, in order.
	leases []*lease
	// ofParty and ofApp count the cores of the running leases that are not about to end.
	ofParty map[party]int
	ofApp   map[*application]int
	// yielding remembers the answers of mayYield.
	yielding map[*application]bool
	// lastMust is the answer of mustMakeRoom for lastAsked.
	lastAsked *application
	lastMust  bool
}

func (c *Core) newContest(now time.Time, app *application, s *site, offer market.Offer) *contest {
	t := &contest{now: now, use: c.use, app: app, site: s, offer: offer, ofParty: map[party]int{}, ofApp: map[*application]int{}, yielding: map[*application]bool{}}
	t.leases = slices.Grow(c.leasesOfOtherGrids(s), len(s.leases))
	for _, l := range s.leases {
		if l.Cluster == offer.Cluster {
			t.leases = append(t.leases, l)
		}
	}
	for other, leases := range byApplication(t.leases) {
		cores := 0
		for _, l := range leases {
			if l.started() && l.takesCores() {
				cores += l.Cores
			}
		}
		if cores > 0 {
			t.ofApp[other] += cores
		}
	}
	for other, cores := range t.ofApp {
		t.ofParty[other.party()] += cores
	}
	return t
}

func (t *contest) count(app *application, cores int) {
	t.ofParty[app.party()] += cores
	t.ofApp[app] += cores
}

// shares gives the cores that count for the claimant and for another application: their parties', or within one party their own.
func (t *contest) shares(other *application) (ours, theirs int) {
	if other.party() == t.app.party() {
		return t.ofApp[t.app], t.ofApp[other]
	}
	return t.ofParty[t.app.party()], t.ofParty[other.party()]
}

// evens reports whether another application would still have no less than the claimant, once it has given it some cores.
func (t *contest) evens(other *application, cores int) bool {
	ours, theirs := t.shares(other)
	// A weight within a twentieth counts as equal, or a trace of use would decide who has the odd core.
	return float64(theirs-cores)*t.use.weight(other)*1.05 >= float64(ours+cores)*t.use.weight(t.app)
}

// mayYield reports whether the claimant can have cores of another application at all. Classes come before shares, and so do promises.
func (t *contest) mayYield(other *application) bool {
	may, known := t.yielding[other]
	if known {
		return may
	}
	switch ours, theirs := classOrder(t.app.class()), classOrder(other.class()); {
	case other == t.app, other.Interactive, t.offer.Auction > 0, theirs < ours:
	case other.party() == t.app.party() && !t.app.standing().overtakes(other.standing()):
	default:
		may = other.canWaitFor(t.now, t.app) || t.hardlyDelays(other)
	}
	t.yielding[other] = may
	return may
}

// canWaitFor reports whether an application would keep its deadline with ease, if it stood still while another has its cores.
// It can have them back when a task of the other ends, unless that has a deadline too.
func (a *application) canWaitFor(now time.Time, other *application) bool {
	var pause time.Duration
	for _, s := range other.stages {
		pause = max(pause, 2*s.taskTime())
		if s.taskTime() == 0 && s.open() {
			pause = max(pause, a.Deadline.Sub(now)/3)
		}
	}
	if !other.Deadline.IsZero() {
		pause = max(pause, other.Deadline.Sub(now))
	}
	return a.hasSlack(now.Add(pause))
}

// hardlyDelays reports whether the claimant is a newcomer so small that an application with little slack can still bear it.
// One with a deadline gets such cores only when that is in danger.
func (t *contest) hardlyDelays(other *application) bool {
	// These are a 32nd of the other's work at most, and an eighth of its cores for tasks of unknown length.
	const smallerBy, coresPart = 6, 8
	if !t.app.Deadline.IsZero() || t.app.Done > 0 || other.plan.bears == 0 || t.app.standing().size+smallerBy > other.standing().size {
		return false
	}
	unknown := 0
	for _, s := range t.app.stages {
		if s.taskTime() == 0 {
			unknown += s.unfinished.Len() * s.taskCores()
		}
	}
	return other.Admission != api.Admitted || unknown*coresPart <= t.ofApp[other]
}

// hasSlack reports whether an application could start the rest of its plan only at some time, take twice as long, and keep
// its deadline. So can one with no deadline left to keep. With no forecast and no promise, it can for the first half of its time.
func (a *application) hasSlack(from time.Time) bool {
	switch {
	case a.Deadline.IsZero() || a.Deadline.Before(a.plan.taken):
		return true
	case a.plan.expectedEnd.IsZero():
		return a.Admission != api.Admitted && a.Deadline.Sub(from) > a.Deadline.Sub(a.Submitted)/2
	}
	return a.Deadline.Sub(from)/2 > a.plan.expectedEnd.Sub(a.plan.taken)
}

// freeByNode counts the cores of each node that are idle or about to be, as far as it is known where the leases run.
func (t *contest) freeByNode() map[string]int {
	free := make(map[string]int, len(t.offer.Nodes))
	for _, node := range t.offer.Nodes {
		free[node.Name] = t.offer.NodeSize.Cores - node.BusyCores(t.offer.NodeSize)
	}
	for _, l := range t.leases {
		if l.started() && l.takesCores() && (l.Class != market.BestEffort || t.app.class() == market.BestEffort) {
			for _, node := range l.nodeNames() {
				free[node] -= l.Cores / l.Shape.Nodes
			}
		}
	}
	return free
}

// firstQueued gives the claimant's first lease in the queue, or nil.
func (t *contest) firstQueued() *lease {
	if at := slices.IndexFunc(t.leases, func(l *lease) bool { return l.app == t.app && l.queued() }); at >= 0 {
		return t.leases[at]
	}
	return nil
}
