package agentcore

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// While its leases only run or wait, an agent rests: it reads, lists and reports once in each Pace.Rest.
// A worker's bell and the broker's news end that at once.

const (
	// RestAfter is how long nothing must have happened.
	RestAfter = time.Second
	// Where workers have no bell, the pause between reads grows to this fraction of the quiet time, and to half of a rest.
	quietShare = 32
	// topUpLead is how long before the end of a lease's paid time the broker may top it up, which it does at a report.
	topUpLead = 8 * time.Second
)

// restState follows whether the agent can rest.
type restState struct {
	resting  bool
	activeAt time.Time
	// news is that of the latest orders, and zero from when there is later news until the next orders.
	news      int64
	listening bool
	retry     retry
}

// noteEvent ends the rest at any event but those of the rest's own rounds.
func (a *Agent) noteEvent(event Event) {
	switch event := event.(type) {
	case Answered, Heard, Listed, Described:
		return
	case JournalRead:
		if len(event.Journal.Events) == 0 && event.Journal.Hosts == nil {
			return
		}
	case Failed:
		if _, is := event.Action.(AwaitNews); is {
			return
		}
	}
	a.rest.activeAt = a.now
}

func (a *Agent) quietFor() time.Duration {
	return min(a.now.Sub(a.rest.activeAt), a.now.Sub(a.manager.activityAt))
}

func (a *Agent) decideRest() {
	a.rest.resting = a.pace.Rest > 0 && a.quietFor() >= RestAfter && !slices.ContainsFunc(a.leases, a.needsAttention)
}

// needsAttention reports whether something is about to happen to a lease that no bell and no news would tell of.
func (a *Agent) needsAttention(l *lease) bool {
	terms := &l.contract.Terms
	switch {
	case l.stop || l.over() || l.job.status.Suspended:
		return true
	case l.claim == claimOpen:
		return l.job.mayExist() && l.job.status.State != agent.JobQueued
	case terms.HeartbeatTimeout > 0 && terms.HeartbeatTimeout < 8*a.pace.Rest:
		return true
	}
	paid := max(terms.Paid, l.folder.fed.Paid)
	return paid < terms.Longest && paid-l.elapsed-a.now.Sub(l.heardAt) < topUpLead+terms.Program.Checkpoint.Notice()
}

// endOfRest gives the end of the rest in which a moment lies. All rounds end together, so that the agent wakes once for them.
func (a *Agent) endOfRest(moment time.Time) time.Time {
	return moment.Add(moment.Truncate(a.pace.Rest).Add(a.pace.Rest).Sub(moment))
}

// nextPollAfter gives the time of the next read of the journals, from that of the last and the usual pause.
func (a *Agent) nextPollAfter(last time.Time, pause time.Duration) time.Time {
	switch {
	case !a.rest.resting:
	case a.bell != "" && !slices.ContainsFunc(a.leases, func(l *lease) bool { return l.contract.Bell != a.bell }):
		return a.endOfRest(last)
	default:
		pause = max(pause, min((a.quietFor()-a.now.Sub(last))/quietShare, a.pace.Rest/2))
	}
	return last.Add(pause)
}

// listen has the broker tell when it has news. A site with an auction does not wait for that, since its reports drive the rounds.
func (a *Agent) listen() {
	r := &a.rest
	auctions := func(c sites.Cluster) bool { return c.Tariff.Auction > 0 }
	if r.resting && r.news != 0 && !r.listening && !slices.ContainsFunc(a.site.Clusters, auctions) && a.due(r.retry.at) {
		r.listening = true
		a.do(AwaitNews{After: r.news})
	}
}

func (a *Agent) heard(news int64) {
	r := &a.rest
	r.listening, r.retry = false, retry{}
	if news != r.news {
		r.news = 0
	}
}

func (a *Agent) listeningFailed() {
	a.rest.listening = false
	a.rest.retry.fail(a.now)
}
