package agentcore

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites/agent"
)

const (
	// listingsToAppear is how many listings must show nothing of a submitted job
	// before it is taken not to exist.
	listingsToAppear = 3
	maxSubmissions   = 3
)

// managerState paces the calls to the driver.
type managerState struct {
	busy         bool
	nextDescribe time.Time
	listedAt     time.Time
	// activityAt is the latest sign that a job is starting or ending.
	activityAt time.Time
}

// nextList is when to list the jobs again. The longer nothing has happened,
// the longer the pause, so a quiet site puts little load on its manager.
func (a *Agent) nextList() time.Time {
	const share = 4
	quiet := a.manager.listedAt.Sub(a.manager.activityAt)
	return a.manager.listedAt.Add(max(a.pace.ManagerPoll, min(quiet/share, a.pace.QuietPoll)))
}

func (a *Agent) noteJobActivity() { a.manager.activityAt = a.now }

// jobState is what the agent knows of a lease's job. A submission that is
// repeated can make that several jobs.
type jobState struct {
	// asked is the job as the agent describes it to the driver when it asks for a listing.
	asked       Job
	submitting  bool
	tries       int
	submitError string
	// listingsLeft counts down the listings in which a submitted job may yet appear.
	listingsLeft int
	// mayBeUnlisted says that there may be a job that the listings so far have missed.
	mayBeUnlisted bool
	// inListing says that the listing in progress asked about this job, and that its answer still applies.
	inListing bool

	// live holds the jobs that have not ended, and status the one that ranks highest by [statusRank].
	live   []agent.JobStatus
	status agent.JobStatus
	seen   bool
	// workerGone says that the job which took the claim has ended.
	workerGone bool
	// output is the tail of what it printed.
	output string

	// leaveBy is when a started lease's job is cancelled, once it is expected to leave.
	leaveBy   time.Time
	toCancel  []agent.JobStatus
	cancelled bool
	// nextCancel keeps jobs that are slow to go from using up the calls to the manager.
	nextCancel time.Time
}

func (j *jobState) mayExist() bool {
	return j.submitting || j.listingsLeft > 0 || j.mayBeUnlisted || len(j.live) > 0
}

// callManager makes the most urgent call to the driver, if that is free.
func (a *Agent) callManager() {
	if a.manager.busy {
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
	if a.due(a.manager.nextDescribe) {
		return Describe{}
	}
	hasJob := func(l *lease) bool { return l.job.mayExist() }
	if slices.ContainsFunc(a.leases, hasJob) && a.due(a.nextList()) {
		return a.listing()
	}
	for _, l := range a.leases {
		if job := &l.job; len(job.toCancel) > 0 {
			cancel := Cancel{Job: job.toCancel[0]}
			job.toCancel, job.cancelled = job.toCancel[1:], true
			return cancel
		}
	}
	return a.nextSubmission()
}

func (a *Agent) listing() List {
	list := List{Jobs: make([]Job, 0, len(a.leases))}
	for _, l := range a.leases {
		l.job.inListing = l.job.mayExist()
		if l.job.inListing {
			if l.job.asked.Tag == "" || !l.job.seen {
				l.job.asked = a.jobOf(l)
			}
			list.Jobs = append(list.Jobs, l.job.asked)
		}
	}
	return list
}

func (a *Agent) jobOf(l *lease) Job {
	terms, shape := &l.contract.Terms, &l.contract.Terms.Program.Shape
	cluster, _ := a.cluster(terms.Cluster)
	capacity, taken := a.catalogue.capacities[terms.Cluster], a.resourcesPerNode(*terms)
	idle := taken.Cores - terms.Slots*shape.Resources.Cores
	// Where the site caps a node's cores, the rest of the node is not on sale.
	fillsNode := idle > 0 && taken.Cores == capacity.NodeSize.Cores && cluster.CoresPerNode == 0
	return Job{
		Tag: l.tag, Cluster: terms.Cluster, Resources: taken, Nodes: shape.Nodes, IdleCores: idle,
		Threshold: shape.Threshold, Exclusive: shape.Exclusive || fillsNode, Walltime: terms.Limit() + margin(capacity),
		Class: terms.Class, Start: l.contract.Start,
	}
}

// cancelled ends a call to cancel a job. The listings show whether it worked.
func (a *Agent) cancelled(l *lease, err error) {
	a.manager.busy = false
	if err == nil {
		if l.job.nextCancel.IsZero() {
			a.noteJobActivity()
		}
		l.job.nextCancel = a.now.Add(a.pace.Linger)
	}
}

func (a *Agent) listed(statuses []agent.JobStatus) {
	byTag := make(map[wire.Tag][]agent.JobStatus, len(statuses))
	for i, status := range statuses {
		if tag := wire.Tag(status.Tag); byTag[tag] == nil {
			byTag[tag] = statuses[i : i+1 : i+1]
		} else {
			byTag[tag] = append(byTag[tag], status)
		}
	}
	for _, l := range a.leases {
		if !l.job.inListing {
			continue
		}
		before := l.job.status.State
		l.job.update(byTag[l.tag])
		if l.job.status.State != before {
			a.noteJobActivity()
		}
		// A job that waits is a second copy, or was requeued; it holds no worker.
		if l.claim == claimedByWorker && !slices.ContainsFunc(l.job.live, mayRun) {
			l.job.workerGone = true
		}
		if a.overstays(l) && !a.now.Before(l.job.nextCancel) {
			l.job.toCancel = l.job.live
		}
	}
	a.listingEnded()
}

func (a *Agent) listingEnded() {
	a.manager.busy, a.manager.listedAt = false, a.now
}

// overstays reports whether any job that the lease has should be gone by now.
func (a *Agent) overstays(l *lease) bool {
	if l.claim != claimedByWorker {
		return l.claim != claimOpen
	}
	late := !l.job.leaveBy.IsZero() && !a.now.Before(l.job.leaveBy)
	return late || l.job.workerGone || l.fault != nil
}

func (j *jobState) update(statuses []agent.JobStatus) {
	j.mayBeUnlisted, j.live, j.toCancel = false, nil, nil
	j.listingsLeft = max(j.listingsLeft-1, 0)
	// The reason for a state that has passed explains nothing.
	if !ended(j.status) {
		j.status.Reason, j.status.Suspended, j.status.Reserved = "", false, false
	}
	if len(statuses) == 0 {
		return
	}
	if len(statuses) >= j.tries {
		j.listingsLeft = 0
	}
	j.seen = true
	j.status = slices.MaxFunc(statuses, func(a, b agent.JobStatus) int { return statusRank(a) - statusRank(b) })
	j.live = slices.DeleteFunc(statuses, ended)
}

func ended(job agent.JobStatus) bool {
	return job.State == agent.JobEnded || job.State == agent.JobLost
}

func mayRun(job agent.JobStatus) bool { return job.State != agent.JobQueued }

// statusRank ranks the jobs of one lease by how much each tells about it.
func statusRank(job agent.JobStatus) int {
	switch job.State {
	case agent.JobEnded:
		return 0
	case agent.JobLost:
		return 1
	case agent.JobRunning:
		return 3
	}
	return 2
}
