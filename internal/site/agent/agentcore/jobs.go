package agentcore

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// listingsToAppear is how many listings must show nothing of a submitted job
// before it is taken not to exist.
const listingsToAppear = 3

// jobState is what the agent knows of a lease's job. A submission that is
// repeated can make that several jobs.
type jobState struct {
	// asked is the job as the agent describes it to the driver when it asks for a listing.
	asked       Job
	submitting  bool
	submittedAt time.Time
	// tries counts the submissions that may have made a job, and excused those of them that met a passing fault.
	tries, excused int
	// submitError is the error of the latest of the others. The last sameErrors of them failed with those words.
	submitError string
	sameErrors  int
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
		Class: terms.Class, Start: l.contract.Start, Notice: terms.Program.Checkpoint.NoticeWithin(terms.Limit()),
	}
}

// cancelled ends a call to cancel a job. The listings show whether it worked.
func (a *Agent) cancelled(l *lease, err error) {
	a.callEnded()
	if err == nil {
		if l.job.nextCancel.IsZero() {
			a.noteJobActivity()
		}
		l.job.nextCancel = a.now.Add(a.pace.Linger)
	}
}

func (a *Agent) listed(statuses []agent.JobStatus) {
	byTag := make(map[wire.Tag][]agent.JobStatus, len(statuses))
	for i := range statuses {
		tag := wire.Tag(statuses[i].Tag)
		if earlier := byTag[tag]; earlier == nil {
			byTag[tag] = statuses[i : i+1 : i+1]
		} else {
			byTag[tag] = append(earlier, statuses[i])
		}
	}
	for _, l := range a.leases {
		if !l.job.inListing {
			continue
		}
		before, jobs := l.job.status.State, len(l.job.live)
		waited, own := l.onlyWaits(), byTag[l.tag]
		l.bill.update(own)
		l.job.update(own)
		if waited && len(l.job.live) == 0 {
			// Its worker may have come and gone. The journal is read before the next listing, and tells.
			l.job.listingsLeft = max(l.job.listingsLeft, 1)
		}
		if l.job.status.State != before {
			a.noteJobActivity()
		}
		if len(l.job.live) < jobs {
			a.liftHolds()
		}
		// A job that waits is a second copy, or was requeued; it holds no worker.
		if l.claim == claimedByWorker && !slices.ContainsFunc(l.job.live, mayRun) {
			l.job.workerGone = true
		}
		if a.overstays(l) && !a.now.Before(l.job.nextCancel) {
			l.job.toCancel = l.job.live
		}
		l.steady = l.isSteady()
	}
	a.listingEnded(nil)
}

func (a *Agent) listingEnded(err error) {
	a.callEnded()
	a.manager.listedAt, a.manager.listError = a.now, ""
	if err != nil {
		a.manager.listError = err.Error()
	}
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
