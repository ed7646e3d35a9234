package agentcore

import (
	"fmt"
	"slices"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// refusal says why the site will not run a lease on these terms, if it will not.
func (a *Agent) refusal(terms wire.Terms, leastPrice units.Credits) string {
	cluster, known := a.cluster(terms.Cluster)
	shape, limits := terms.Program.Shape, a.site.Limits
	switch {
	case !a.site.Admits(terms.Account) && a.confinement.Lack != "":
		return wire.ServesOneAccount(a.confinement.Lack)
	case !a.site.Admits(terms.Account):
		return fmt.Sprintf("the account %.80q is not on the site's allow list", terms.Account)
	case terms.Program.Interactive && a.site.NoShells:
		return "the site forbids shells"
	case terms.Program.Workdir.Path != "" && len(a.site.WorkdirsOf(terms.Account)) == 0:
		return fmt.Sprintf("the site has no workdirs for the account %.80q", terms.Account)
	case !known:
		return fmt.Sprintf("the site has no cluster %.80q", terms.Cluster)
	case !inRange(terms):
		return "its slots, resources or paid time are out of range"
	case terms.Price < leastPrice:
		return fmt.Sprintf("its price of %v is under the cluster's %v credits per core-hour", terms.Price, leastPrice)
	case limits.Cores > 0 && a.cores(terms) > limits.Cores:
		return fmt.Sprintf("it is larger than the site's limit of %d cores", limits.Cores)
	case cluster.Nodes > 0 && shape.Nodes > cluster.Nodes:
		return fmt.Sprintf("it needs %d nodes, and the site sells %d of %s", shape.Nodes, cluster.Nodes, cluster.Name)
	}
	for _, set := range terms.Program.Data {
		if a.site.Data[set] == "" {
			return fmt.Sprintf("the site has no data set %.64q", set)
		}
	}
	capacity, described := a.catalogue.capacities[cluster.Name]
	switch node, longest := capacity.NodeSize, a.maxPaid(capacity); {
	case longest > 0 && terms.Limit() > longest:
		return fmt.Sprintf("its paid time of %s is past the site's limit of %s", units.FormatDuration(terms.Limit()), units.FormatDuration(longest))
	case !described:
	case !(market.Offer{Classes: capacity.Classes}).Sells(terms.Class):
		return fmt.Sprintf("the manager of %s cannot enforce the class %.40q", cluster.Name, terms.Class)
	case terms.Reserved > 0 && !capacity.Reserves:
		return fmt.Sprintf("the manager of %s takes no reservations", cluster.Name)
	case node.GPUs < terms.Slots*shape.Resources.GPUs:
		return fmt.Sprintf("it needs %d GPUs of a node, and one of %s has %d", terms.Slots*shape.Resources.GPUs, cluster.Name, node.GPUs)
	case node.Count(shape.Resources) < terms.Slots:
		return fmt.Sprintf("it is larger than a node of %s, which has %d cores, %v of memory and %v of disk", cluster.Name, node.Cores, node.Memory, node.Disk)
	case node.CountWithin(shape.Resources, shape.Threshold) < terms.Slots:
		return fmt.Sprintf("it draws %v from memory, and a node of %s gives %v within its threshold of %v",
			a.resourcesPerNode(terms).Bandwidth, cluster.Name, node.Bandwidth.Allows(shape.Threshold), shape.Threshold)
	case capacity.MaxNodes > 0 && shape.Nodes > capacity.MaxNodes:
		return fmt.Sprintf("it needs %d nodes, and the queue of %s gives a job at most %d", shape.Nodes, cluster.Name, capacity.MaxNodes)
	case shape.Exclusive && shape.Resources.Cores < node.Cores:
		return fmt.Sprintf("it takes whole nodes of %d cores, and pays for %d", node.Cores, shape.Resources.Cores)
	}
	return ""
}

// inRange reports whether terms make sense, and can be multiplied with no overflow.
func inRange(terms wire.Terms) bool {
	const most, mostOfANode = 1 << 20, 1 << 56
	shape := terms.Program.Shape
	switch {
	case min(terms.Slots, shape.Resources.Cores) < 1 || min(shape.Nodes, shape.Ranks, shape.Threads) < 0 || shape.Resources.Negative():
		return false
	case max(terms.Slots, shape.Resources.Cores, shape.Resources.GPUs, shape.Nodes) > most || terms.Paid <= 0 || terms.Limit() > units.MaxDuration:
		return false
	case shape.Threshold.Check() != nil || max(int64(shape.Resources.Memory), int64(shape.Resources.Disk), int64(shape.Resources.Bandwidth)) > mostOfANode/int64(terms.Slots):
		return false
	}
	alone := shape.Nodes > 1 || shape.Exclusive
	return shape.Ranks <= max(shape.Nodes, 1)*shape.Resources.Cores && (terms.Slots == 1 || !alone)
}

// resourcesPerNode is what a lease takes of each node, with the cores that guard its memory bandwidth.
func (a *Agent) resourcesPerNode(terms wire.Terms) units.Resources {
	return a.billingTerms(terms.Cluster).Takes(terms.Program.Resources.Times(terms.Slots), terms.Program.Threshold)
}

// cores is what a lease takes on all its nodes together.
func (a *Agent) cores(terms wire.Terms) int {
	return max(terms.Program.Nodes, 1) * a.resourcesPerNode(terms).Cores
}

// admit lets leases through to the local manager, oldest first, as far as the
// site's limits have room.
func (a *Agent) admit() {
	for _, l := range a.unsteady {
		l.admitted = l.admitted && l.wanted()
	}
	var taken load
	if slices.ContainsFunc(a.unsteady, a.ready) {
		taken = a.takenNow()
	}
	for _, l := range a.unsteady {
		// The broker planned them in this order, which a race of writes must not undo.
		if l.wanted() && !l.folder.created && len(l.inputs.missing) == 0 {
			return
		}
		l.blockedBy = ""
		if !a.ready(l) {
			continue
		}
		l.blockedBy = a.blockingLimit(taken, l)
		if l.blockedBy == "" {
			l.admitted = true
			a.count(&taken, l)
		}
	}
}

// ready reports whether the lease lacks nothing but room. One from an earlier
// incarnation waits for the broker's order, since it may have been settled meanwhile.
func (a *Agent) ready(l *lease) bool {
	if !l.wanted() || l.admitted || l.job.mayExist() {
		return false
	}
	_, described := a.catalogue.capacities[l.contract.Terms.Cluster]
	return described && l.ordered && l.folder.created && l.hasFirstInputs()
}

func (a *Agent) blockingLimit(taken load, l *lease) string {
	limits, jobs := a.site.Limits, a.maxJobs()
	switch {
	case limits.Cores > 0 && taken.cores+a.cores(l.contract.Terms) > limits.Cores:
		return fmt.Sprintf("other leases leave no room under the site's limit on cores (%d)", limits.Cores)
	case jobs > 0 && taken.jobs >= jobs:
		return fmt.Sprintf("the site's limit on jobs (%d) is reached", jobs)
	case limits.QueuedLeases > 0 && taken.queued >= limits.QueuedLeases:
		return fmt.Sprintf("the site's limit on queued leases (%d) is reached", limits.QueuedLeases)
	}
	return ""
}

// maxJobs is the site's limit on jobs, or the manager's if that is lower. Clusters may have limits of their own, so the highest stands for all.
func (a *Agent) maxJobs() (most int) {
	own := a.site.MaxJobs()
	for _, capacity := range a.catalogue.capacities {
		if capacity.MaxJobs == 0 {
			return own
		}
		most = max(most, capacity.MaxJobs)
	}
	if most == 0 || own > 0 && own < most {
		return own
	}
	return most
}

// load is what counts against the site's limits.
type load struct{ cores, jobs, queued int }

func (a *Agent) takenNow() (taken load) {
	for _, l := range a.leases {
		if l.admitted || l.job.mayExist() {
			a.count(&taken, l)
		}
	}
	return taken
}

func (a *Agent) count(taken *load, l *lease) {
	taken.jobs++
	if a.site.Limits.Cores > 0 {
		taken.cores += a.cores(l.contract.Terms)
	}
	runs := func(job agent.JobStatus) bool { return job.State == agent.JobRunning }
	if l.claim != claimedByWorker && !slices.ContainsFunc(l.job.live, runs) {
		taken.queued++
	}
}

// waitReason says in plain words why a lease has not started, or cannot end.
func (a *Agent) waitReason(l *lease) string {
	switch {
	case l.over() && l.job.mayExist() && a.manager.listError != "" && a.hasRules():
		return "the manager has not confirmed that its job has ended: " + a.manager.listError
	case !l.wanted():
		return ""
	case l.blockedBy != "":
		return l.blockedBy
	case len(l.job.live) > 0:
		return jobWaitReason(l.job.status)
	}
	switch held := a.holds[l.contract.Terms.Cluster].reason; {
	case held != "" && (l.admitted || l.job.submitting || l.job.listingsLeft > 0 && l.job.tries == l.job.excused):
		return "the site takes no new job for now: " + held
	case l.job.mayExist() && a.manager.listError != "":
		return "its job cannot be listed: " + a.manager.listError
	case l.job.submitError != "" && (l.admitted || l.job.mayExist()):
		// The manager's words come once, with the lease's end.
		return "its submission failed; the agent looks for its job, and tries again"
	case l.admitted || l.job.mayExist():
		return "it is on its way to the local manager"
	case !l.hasFirstInputs():
		return explain("its inputs are on their way to the site", l.inputs.lastError)
	case l.ordered && l.folder.created:
		return "the local manager has not described its cluster"
	}
	return "it is on its way to the local manager"
}

func jobWaitReason(job agent.JobStatus) string {
	switch {
	case job.State == agent.JobRunning:
		return "its worker is starting"
	case job.State != agent.JobQueued:
		return explain("its job is in a state that the agent does not know", job.Reason)
	case job.Reason != "":
		return job.Reason
	}
	return "its job is in the local manager's queue"
}
