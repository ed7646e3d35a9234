package agentcore

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
)

const (
	// maxSubmissions is how often a lease is submitted with no job appearing before it is given up.
	maxSubmissions = 3
	// maxStrikes is how many leases of one kind, each submitted after the last had failed, make a refusal.
	maxStrikes = 3
	// longestHold is the most time between two tries at a manager that takes no jobs for now.
	longestHold = time.Minute
)

// hold keeps submissions to a cluster back after one has failed, so that one lease tries for all.
type hold struct {
	// inDoubt is the lease whose job is being looked for, after a submission that may have queued it.
	inDoubt *lease
	// reason is the manager's latest answer, if that was to try later. Such answers began at since.
	reason       string
	since, until time.Time
}

// jobKind is what the leases that a manager would treat alike have in common.
type jobKind struct {
	cluster string
	shape   wire.Shape
}

func (l *lease) kind() jobKind {
	return jobKind{l.contract.Terms.Cluster, l.contract.Terms.Program.Shape}
}

// strikes counts the leases of one kind that the manager has not run, since it last ran one.
type strikes struct {
	count  int
	latest time.Time
}

// hasRules reports whether the manager may refuse what the site offers. The built-in one takes
// all of it, so its failures are faults that pass.
func (a *Agent) hasRules() bool { return a.site.Manager != sites.Builtin }

// held reports whether a lease's submission must wait because another has failed.
func (a *Agent) held(l *lease) bool {
	h := a.holds[l.contract.Terms.Cluster]
	return !a.due(h.until) || h.inDoubt != nil && h.inDoubt.job.listingsLeft > 0 && !h.inDoubt.job.seen
}

// submitted takes in the manager's answer to the submission of a lease.
func (a *Agent) submitted(l *lease, err error) {
	job := &l.job
	job.submitting, job.submittedAt = false, a.now
	a.callEnded()
	a.noteJobActivity()
	refused, temporary := errors.Is(err, agent.ErrRefused), errors.Is(err, agent.ErrTemporary)
	if a.hasRules() {
		a.updateHold(l, err)
	}
	switch {
	case refused && temporary:
		job.tries--
	case refused && errors.Is(err, agent.ErrOutdated):
		a.catalogue.outdated = true
		// While descriptions fail, as when every queue is closed, no offer can be renewed, and the lease is not at fault.
		if a.catalogue.failure == nil {
			a.strike(l, err.Error())
		} else {
			l.withdraw(wire.EndRefused, err.Error())
		}
	case refused:
		asked := a.jobOf(l)
		a.refuse(l, err.Error(), func(other *lease) bool { return alike(a.jobOf(other), asked) })
	case temporary:
		job.listingsLeft, job.excused = listingsToAppear, job.excused+1
	case err != nil:
		if !wire.SameWords(err.Error(), job.submitError) {
			job.sameErrors = 0
		}
		job.listingsLeft, job.submitError, job.sameErrors = listingsToAppear, err.Error(), job.sameErrors+1
	default:
		// Even a job that was acknowledged can be lost, so only a listing is proof.
		job.listingsLeft, job.submitError = listingsToAppear, ""
	}
}

func (a *Agent) updateHold(l *lease, err error) {
	cluster := l.contract.Terms.Cluster
	last := a.holds[cluster]
	h := hold{since: last.since, until: last.until}
	if err != nil && !errors.Is(err, agent.ErrRefused) {
		h.inDoubt = l
	}
	if errors.Is(err, agent.ErrTemporary) {
		// A limit that lets a job through now and then is still the same limit.
		if a.now.Sub(last.until) > longestHold {
			h.since = a.now
		}
		h.reason = strings.TrimPrefix(err.Error(), agent.ErrRefused.Error()+": ")
		h.until = a.now.Add(max(min(a.now.Sub(h.since), longestHold), 2*a.pace.ManagerPoll))
	}
	a.holds[cluster] = h
}

// liftHolds lets the next submission try at once, since one of our jobs has left room under the manager's limits.
func (a *Agent) liftHolds() {
	for cluster, h := range a.holds {
		if h.until.After(a.now) {
			h.until = a.now
			a.holds[cluster] = h
		}
	}
}

// refuse ends a lease that the manager will not run, and tells the broker to buy no more like it.
// The leases that would get the same answer go with it, unless the manager has taken them.
func (a *Agent) refuse(l *lease, detail string, sameAnswer func(*lease) bool) {
	if !l.wanted() {
		return
	}
	// A reservation is refused for its time, and the next will have another.
	end := wire.End{Cause: wire.EndRefused, Detail: detail, Lasting: a.hasRules() && l.contract.Terms.Reserved == 0}
	l.withdrawal = new(end)
	if !end.Lasting {
		return
	}
	delete(a.strikes, l.kind())
	for _, other := range a.leases {
		taken := other.job.seen || other.job.tries > other.job.excused && other.job.submitError == ""
		if !taken && other.wanted() && other.kind() == l.kind() && sameAnswer(other) {
			other.withdrawal = new(end)
		}
	}
}

// strike ends a lease that the manager did not run, for a cause that may not come again.
func (a *Agent) strike(l *lease, detail string) {
	s := a.strikes[l.kind()]
	// Jobs that were queued together may have met one accident.
	if !l.job.submittedAt.Before(s.latest) && l.job.status.State != agent.JobLost {
		s = strikes{count: s.count + 1, latest: a.now}
		a.strikes[l.kind()] = s
	}
	if s.count >= maxStrikes {
		a.refuse(l, detail, anyLease)
	}
	l.withdraw(wire.EndRefused, detail)
}

// giveUpSubmitting ends a lease whose submissions have made no job.
func (a *Agent) giveUpSubmitting(l *lease) {
	detail := explain(fmt.Sprintf("no job appeared after %d submissions", l.job.tries), l.job.submitError)
	if l.job.sameErrors >= maxSubmissions {
		a.refuse(l, detail, anyLease)
	} else {
		a.strike(l, detail)
	}
}

func anyLease(*lease) bool { return true }
