package agentcore

import (
	"math"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// billingHistory is what the manager's records have shown of one cluster, beyond its settings.
type billingHistory struct {
	// wholeNodes says that a job got a whole node, though it asked for less.
	wholeNodes bool
	// corrections has the latest sizes of lease, the oldest first.
	corrections []market.Correction
	// overhead follows the time that jobs were billed beyond their workers' clocks.
	overhead time.Duration
}

// leaseBill is the manager's record of a lease.
type leaseBill struct {
	// jobs has the latest status of each of the lease's jobs that the manager has billed.
	jobs []agent.JobStatus
	// rateNoted and overheadNoted say what has gone into the cluster's billingHistory.
	rateNoted, overheadNoted bool
}

func (b *leaseBill) update(statuses []agent.JobStatus) {
	for _, status := range statuses {
		if status.Usage != nil {
			b.jobs = append(slices.DeleteFunc(b.jobs, func(old agent.JobStatus) bool { return old.ID == status.ID }), status)
		}
	}
}

// elapsed adds up the jobs' times, and reports whether all were seen to end.
func (b *leaseBill) elapsed() (sum time.Duration, final bool) {
	final = true
	for _, job := range b.jobs {
		sum, final = sum+job.Usage.Elapsed, final && ended(job)
	}
	return sum, final
}

// billingTerms gives the part of a cluster's offer that says what a lease takes, and what it is billed for.
func (a *Agent) billingTerms(name string) market.Offer {
	cluster, _ := a.site.Cluster(name)
	capacity, history := a.catalogue.capacities[name], a.billing[name]
	offer := market.Offer{
		NodeSize: capacity.NodeSize, CoresOnly: capacity.CoresOnly, CoreMemory: capacity.CoreMemory, TiedGPUs: capacity.TiedGPUs,
		WholeNodes: cluster.WholeNodes || capacity.WholeNodes || history.wholeNodes, CoreStep: capacity.CoreStep, Corrections: history.corrections,
	}
	// A written gpu_price would be paid on top of the manager's own weight for GPUs.
	if w := capacity.Weights; w != nil && cluster.DefaultPrice && (cluster.GPUPrice == 0 || w.GPU == 0) {
		offer.Weights = w
	}
	// The leases of a co-allocation are planned as one, with no room for each site's overhead.
	if !capacity.Reserves {
		offer.Overhead = max(capacity.Overhead, history.overhead)
	}
	return offer
}

// record gives the manager's record of a lease, or nil if there is none.
func (a *Agent) record(l *lease) *wire.Record {
	terms := &l.contract.Terms
	if _, described := a.catalogue.capacities[terms.Cluster]; !described || len(l.bill.jobs) == 0 {
		return nil
	}
	offer, usage, nodes := a.billingTerms(terms.Cluster), l.bill.jobs[0].Usage, max(terms.Program.Nodes, 1)
	offer.Corrections = nil
	record := &wire.Record{Billed: offer.Billed(a.resourcesPerNode(*terms), nodes)}
	switch {
	case offer.Weights == nil:
		record.Billed = max(record.Billed, float64(usage.Cores))
	case usage.Units > 0:
		record.Billed = usage.Units
	}
	record.Billed = min(record.Billed, market.MaxBilled)
	record.Elapsed, record.Final = l.bill.elapsed()
	return record
}

// learnBilling makes later offers agree with the manager's record of a lease.
func (a *Agent) learnBilling(l *lease) {
	if len(l.bill.jobs) == 0 || l.bill.overheadNoted {
		return
	}
	record, name := a.record(l), l.contract.Terms.Cluster
	if record == nil {
		return
	}
	if !l.bill.rateNoted {
		l.bill.rateNoted = true
		a.learnRate(l)
	}
	if record.Final && l.workerEnd != nil {
		l.bill.overheadNoted = true
		// The manager counts whole seconds. One slow start, as of a node that had to boot, is forgotten by degrees.
		history, before := a.billing[name], a.billingTerms(name).Overhead
		history.overhead = min(max(record.Elapsed-l.elapsed+time.Second, history.overhead*3/4), units.MaxDuration)
		a.billing[name] = history
		a.catalogue.mustSend = a.catalogue.mustSend || a.billingTerms(name).Overhead != before
	}
}

func (a *Agent) learnRate(l *lease) {
	terms := &l.contract.Terms
	name, nodes := terms.Cluster, max(terms.Program.Nodes, 1)
	history, node := a.billing[name], a.catalogue.capacities[name].NodeSize
	changed := l.bill.jobs[0].Usage.Cores >= nodes*node.Cores && a.resourcesPerNode(*terms).Cores < node.Cores
	if changed {
		history.wholeNodes, history.corrections = true, nil
		a.billing[name] = history
	}
	seen := market.Correction{Use: a.resourcesPerNode(*terms), Nodes: nodes, Billed: a.record(l).Billed}
	if math.Abs(a.billingTerms(name).Billed(seen.Use, nodes)-seen.Billed) > 1e-6 {
		others := slices.DeleteFunc(slices.Clone(history.corrections), func(c market.Correction) bool { return c.Use == seen.Use && c.Nodes == nodes })
		history.corrections = append(others[max(len(others)+1-market.MaxCorrections, 0):], seen)
		a.billing[name], changed = history, true
	}
	if changed {
		a.catalogue.mustSend, a.link.reportNow = true, true
	}
}
