package agentcore

import "github.com/gridbroker/gridbroker/internal/transport/wire"

// Of a site's thousands of leases, nearly all only run or wait in the queue. They are steady: they need nothing of
// the agent until it learns more of them. Each call of Handle looks after the others only.

// isSteady reports whether the steps of Handle would neither change a lease nor act on it, but for its time to start by.
func (l *lease) isSteady() bool {
	f, job, in := &l.folder, &l.job, &l.inputs
	switch {
	case f.busy || f.stale || f.unread || f.drained || !f.created || !f.attempted || !f.writes.at.IsZero():
		return false
	case l.stop || l.settled || l.admitted || l.blockedBy != "" || l.fault != nil || l.agentEnd != nil || l.over():
		return false
	case job.submitting || len(job.toCancel) > 0 || len(l.bill.jobs) > 0 && !l.bill.rateNoted:
		return false
	case len(l.backlog.events) > 0 || !l.unfed.Empty():
		return false
	case !in.common || in.fetching || len(in.missing) > 0 || in.readyUpTo != max(in.listedUpTo, f.fed.Ticket):
		return false
	}
	return l.claim == claimedByWorker || l.wanted() && job.seen && job.mayExist()
}

// changing gives the lease that an event is about, or nil, and has the next pass look at it.
func (a *Agent) changing(tag wire.Tag) *lease {
	l := a.byTag[tag]
	if l != nil {
		l.steady = false
	}
	return l
}

// findUnsteady lists the leases that this pass looks after.
func (a *Agent) findUnsteady() {
	clear(a.unsteady)
	a.unsteady = a.unsteady[:0]
	for _, l := range a.leases {
		l.steady = l.steady || l.isSteady()
		if l.steady && l.claim == claimOpen && a.due(l.contract.StartBy) {
			l.steady = false
		}
		if !l.steady {
			a.unsteady = append(a.unsteady, l)
		}
	}
}
