package agentcore

import (
	"time"

	"github.com/gridbroker/gridbroker/sites/agent"
)

// managerState paces the calls to the driver.
type managerState struct {
	busy bool
	// freeAt is when the latest call ended, and listedAt when the latest listing did.
	freeAt, listedAt time.Time
	// listError is the error of that listing, if it failed.
	listError string
	// activityAt is the latest sign that a job is starting or ending.
	activityAt time.Time
}

func (a *Agent) noteJobActivity() { a.manager.activityAt = a.now }

func (a *Agent) callEnded() { a.manager.busy, a.manager.freeAt = false, a.now }

// callManager makes the most urgent call to the driver, if that is free and the site's poll allows.
func (a *Agent) callManager() {
	if a.manager.busy || !a.due(a.manager.freeAt.Add(a.site.Poll.Duration())) {
		return
	}
	if call := a.nextCall(); call != nil {
		a.manager.busy = true
		a.do(call)
	}
}

// nextCall puts the periodic calls first, so that a run of submissions cannot
// starve them. Each is timed from its last end, so they cannot starve the rest.
func (a *Agent) nextCall() Action {
	if a.due(a.nextDescribe()) {
		return Describe{}
	}
	if a.listingDue() {
		return a.listing()
	}
	for _, l := range a.unsteady {
		if job := &l.job; len(job.toCancel) > 0 {
			cancel := Cancel{Job: job.toCancel[0]}
			job.toCancel, job.cancelled = job.toCancel[1:], true
			return cancel
		}
	}
	return a.nextSubmission()
}

func (a *Agent) listingDue() bool {
	for _, l := range a.leases {
		switch {
		case !l.job.mayExist():
		case a.due(a.nextList(l)):
			return true
		case a.pace.WorkerSilence == 0 && a.pace.Eager == 0:
			return false // The time is then the same for every lease.
		}
	}
	return false
}

// nextDescribe is when to describe the clusters again.
func (a *Agent) nextDescribe() time.Time {
	c, pause := &a.catalogue, a.pace.QuietDescribe
	switch {
	case c.outdated:
		return a.now
	case c.wanted || pause == 0:
		pause = a.pace.Describe
	}
	if c.failure != nil && a.pace.QuietDescribe > 0 {
		pause = min(pause, max(c.triedAt.Sub(c.failingSince), 2*a.pace.ManagerPoll))
	}
	return c.triedAt.Add(pause)
}

// nextList is when a lease needs the jobs listed again. The longer nothing has
// happened, the longer the pause, so a quiet site puts little load on its manager.
func (a *Agent) nextList(l *lease) time.Time {
	listedAt := a.manager.listedAt
	var pause time.Duration
	switch {
	case a.pace.WorkerSilence == 0 || a.expectsChange(l):
		const share = 4
		pause = listedAt.Sub(a.manager.activityAt) / share
	case l.claim == claimOpen:
		// The spool will show its start, but not why it waits, nor that it was cancelled.
		pause = listedAt.Sub(l.job.submittedAt)
	default:
		// While the worker writes to its journal, this moment keeps moving away.
		silent := listedAt.Sub(l.heardAt)
		pause = max(a.pace.WorkerSilence-silent, silent)
		if leaveBy := l.job.leaveBy; !leaveBy.IsZero() {
			pause = min(pause, leaveBy.Sub(listedAt))
		}
	}
	pause = max(a.pace.ManagerPoll, min(pause, a.pace.QuietPoll))
	if l.workerEnd != nil {
		pause = a.eager(pause, listedAt)
	}
	next := listedAt.Add(pause)
	if a.rest.resting && a.pace.QuietPoll < a.pace.Rest {
		return a.endOfRest(next)
	}
	return next
}

// expectsChange reports whether a lease's job is about to appear, start or go, or has done so unlisted.
// Otherwise it waits in the queue, or runs the worker.
func (a *Agent) expectsChange(l *lease) bool {
	job := &l.job
	switch {
	case job.listingsLeft > 0 || job.mayBeUnlisted || l.over() || a.overstays(l):
		return true
	case l.claim == claimOpen:
		return job.status.State != agent.JobQueued
	}
	return job.status.Suspended && l.heardAt.After(a.manager.listedAt)
}
