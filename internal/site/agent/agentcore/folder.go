package agentcore

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

const (
	// maxEventsPerRead is the most events in one read of a journal.
	maxEventsPerRead = 256
	// maxFolderFailures is how many reads, or writes, of a lease's folder may fail
	// in a row, over a few seconds, before the lease is given up.
	maxFolderFailures = 6
	probeInterval     = 5 * time.Second
)

// spoolState is what concerns the spool as a whole.
type spoolState struct {
	polledAt time.Time
	// problem is the latest error. It stands until a probe succeeds.
	problem   error
	probing   bool
	nextProbe time.Time
	// allReadAt is the time of the last poll that took in every queued lease.
	allReadAt time.Time
}

// folderState is what a lease's folder holds.
type folderState struct {
	busy        bool
	created     bool
	attempted   bool
	endRecorded bool
	fed         record.Fed

	// unread says that the journal has not been read by this incarnation.
	unread bool
	// stale says that the journal may have more than has been read.
	stale bool
	// lastRead says that the read under way began after the worker was gone.
	lastRead bool
	// drained says that all that the worker will ever write has been read.
	drained bool

	reads, writes retry
}

// Each poll that finds events costs the broker a commit. So the time between polls is multiplied by how often
// every slot has tasksPerPoll tasks queued, up to mostRelaxed. No worker gets through those in less than a poll.
const tasksPerPoll, mostRelaxed = 96, 8

// standbySpoolPoll is the time between polls while a lease stands by.
const standbySpoolPoll = 20 * time.Millisecond

// pollsInStock gives the number of polls that the worker's queued tasks are sure to last, and at least one.
func (l *lease) pollsInStock() int {
	const eventsPerTask = 2
	if l.stop {
		return 1
	}
	begun := (l.backlog.after + len(l.backlog.events)) / eventsPerTask
	return max((int(l.folder.fed.Ticket)-begun)/max(l.contract.Terms.Slots, 1)/tasksPerPoll, 1)
}

// scheduleSpoolActions gives each lease's folder its next action.
func (a *Agent) scheduleSpoolActions() {
	buffered, watched, interval := 0, false, mostRelaxed*a.pace.SpoolPoll
	for _, l := range a.unsteady {
		buffered += l.backlog.bytes
	}
	for _, l := range a.leases {
		watched = watched || l.watched()
		if l.watched() {
			interval = min(interval, time.Duration(l.pollsInStock())*a.pace.SpoolPoll)
		}
		if watched && interval == a.pace.SpoolPoll {
			break
		}
	}
	interval = a.eager(a.hurried(interval, standbySpoolPoll), a.spool.polledAt)
	poll := watched && a.due(a.nextPollAfter(a.spool.polledAt, interval))
	if poll {
		a.spool.polledAt = a.now
		a.due(a.nextPollAfter(a.now, interval))
	}
	if poll {
		a.actions = slices.Grow(a.actions, len(a.leases))
		a.markStale()
		a.findUnsteady()
	}
	for _, l := range a.unsteady {
		if l.folder.busy {
			continue
		}
		action := a.nextWrite(l)
		if action == nil && l.backlog.hasRoom(buffered) {
			action = a.nextRead(l)
		}
		if action != nil {
			l.folder.busy = true
			a.do(action)
		}
	}
	if a.spool.problem != nil && !a.spool.probing && a.due(a.spool.nextProbe) {
		a.spool.probing = true
		a.do(Probe{})
	}
}

// watched reports whether a worker may have written what the agent has yet to read.
func (l *lease) watched() bool {
	if l.claim == claimOpen {
		return l.folder.attempted || l.folder.unread
	}
	return l.claim == claimedByWorker && !l.folder.drained && !l.settled
}

func (a *Agent) nextWrite(l *lease) Action {
	switch {
	case !a.due(l.folder.writes.at):
		return nil
	case l.claim == claimOpen && !l.folder.created:
		return Create{Tag: l.tag, Contract: l.contract}
	case l.claim == claimOpen && l.withdrawal != nil:
		return Revoke{Tag: l.tag}
	case l.settled && l.over() && !l.job.mayExist():
		return Remove{Tag: l.tag}
	case l.agentEnd != nil && !l.folder.endRecorded:
		return SetEnd{Tag: l.tag, End: *l.agentEnd}
	case l.admitted && !l.folder.attempted:
		return MarkAttempted{Tag: l.tag}
	case !l.unfed.Empty() && !l.feedable().Empty() && !l.over() && l.fault == nil:
		return Feed{Tag: l.tag, Feed: l.feedable()}
	}
	return nil
}

func (a *Agent) nextRead(l *lease) Action {
	f := &l.folder
	if !l.watched() || !(f.stale || f.unread || l.job.workerGone) || !a.due(f.reads.at) {
		return nil
	}
	f.stale, f.lastRead = false, l.job.workerGone
	return ReadJournal{Tag: l.tag, Limit: maxEventsPerRead, Last: f.lastRead}
}

func (a *Agent) journalRead(l *lease, read JournalRead) {
	f, journal := &l.folder, read.Journal
	f.busy, f.unread, f.reads = false, false, retry{}
	if !journal.Claimed {
		l.noteUnclaimed()
		f.drained = f.lastRead
		return
	}
	if l.claim == claimOpen || journal.End != nil {
		a.noteJobActivity()
	}
	if l.claim == claimOpen {
		delete(a.strikes, l.kind())
	}
	if l.heardAt.IsZero() || journal.Elapsed > l.elapsed {
		l.heardAt = a.now
	}
	l.start()
	l.elapsed, l.workerEnd, l.job.output = journal.Elapsed, journal.End, read.Output
	if journal.Hosts != nil {
		l.hosts = journal.Hosts
	}
	if !l.settled {
		l.backlog.add(journal.Events)
	}
	f.stale = f.stale || journal.More
	f.drained = journal.End != nil || f.lastRead && !journal.More
}

// noteUnclaimed records that no worker had the lease just now. A later worker
// reads the recalls first, so the tasks recalled so far can never start.
func (l *lease) noteUnclaimed() { l.withheld = min(l.folder.fed.Recall, l.folder.fed.Ticket) }

func (a *Agent) readFailed(l *lease, err error) {
	f := &l.folder
	f.busy, f.unread, f.stale = false, false, true
	f.reads.fail(a.now)
	if f.reads.failures < maxFolderFailures {
		return
	}
	a.giveUp(l, err)
	f.drained = f.lastRead
}

// giveUp ends a lease, started or not, for an error of the spool.
func (a *Agent) giveUp(l *lease, err error) {
	a.spoolFailed(err)
	l.abandon(err)
}

// abandon ends a lease that the site cannot go on with.
func (l *lease) abandon(err error) {
	l.withdraw(wire.EndRefused, err.Error())
	if l.claim == claimedByWorker {
		// An end that an earlier incarnation recorded would hide that events are lost.
		l.fault, l.agentEnd = err, nil
	}
}

// wrote ends a write to a lease's folder, and reports whether it succeeded.
func (a *Agent) wrote(l *lease, err error) bool {
	l.folder.busy = false
	if err != nil {
		a.spoolFailed(err)
		l.folder.writes.fail(a.now)
		return false
	}
	l.folder.writes = retry{}
	return true
}

func (a *Agent) created(l *lease, err error) {
	l.folder.created = a.wrote(l, err)
	if !l.folder.created {
		l.lose(wire.End{Cause: wire.EndRefused, Detail: err.Error()})
	}
}

func (a *Agent) marked(l *lease, err error) {
	l.folder.attempted = a.wrote(l, err)
	if !l.folder.attempted {
		a.giveUp(l, err)
	}
}

func (a *Agent) fed(l *lease, feed record.Feed, err error) {
	if a.wrote(l, err) {
		l.folder.fed.Add(feed)
		l.unfed = l.folder.fed.News(l.unfed)
		if !l.folder.attempted {
			l.noteUnclaimed()
		}
	} else if l.folder.writes.failures >= maxFolderFailures {
		a.giveUp(l, err)
	}
}

func (a *Agent) revoked(l *lease, outcome Revoked) {
	a.wrote(l, nil)
	if l.claim != claimOpen {
		return
	}
	a.noteJobActivity()
	if !outcome.Won {
		l.start()
		l.folder.stale = true
		return
	}
	l.claim, l.agentEnd = claimedByAgent, l.withdrawal
	if l.agentEnd.Cause == wire.EndRefused {
		l.agentEnd.Detail = withOutput(l.agentEnd.Detail, outcome.Output)
	}
	l.job.toCancel = l.job.live
}

// revokeFailed tries again while a job could take the claim. After that the
// lease is lost, and what keeps it from running is the end of its jobs.
func (a *Agent) revokeFailed(l *lease, err error) {
	a.wrote(l, err)
	if !l.folder.attempted || l.folder.writes.failures >= maxFolderFailures {
		l.lose(*l.withdrawal)
	}
}

// endRecorded goes on even if the record failed: the broker can still be told.
func (a *Agent) endRecorded(l *lease, err error) {
	a.wrote(l, err)
	l.folder.endRecorded = true
}

func (a *Agent) removed(l *lease, err error) {
	if a.wrote(l, err) {
		a.forget(l)
	}
}

func (a *Agent) spoolFailed(err error) {
	a.spool.problem, a.spool.nextProbe = err, a.now.Add(probeInterval)
}

func (a *Agent) probed(err error) {
	a.spool.probing = false
	a.spool.problem = nil
	if err != nil {
		a.spoolFailed(err)
	}
}
